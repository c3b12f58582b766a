---
- name: measure | Set the governor and turbo, and run the loads that come from other hosts
  ansible.builtin.include_tasks: surround.yml
  when: __workloads_provided['tuning'] | default(false) is truthy or __workloads_loads is truthy

- name: measure | Run the workloads and collect their output
  sidelab.fleet._measure:
    run: "{{ workloads_run }}"
    workloads: "{{ __workloads_stored }}"
    trial: "{{ __workloads_served['trial'] if __workloads_loads else workloads_trial }}"
    per_process: "{{ workloads_per_process }}"
    after_boot: "{{ workloads_after_boot }}"
    boot_id: "{{ workloads_boot_id }}"
    login_uid: "{{ survey_login['uid'] if __workloads_elevated else omit }}"
    loads: "{{ workloads_generated if __workloads_loads else omit }}"
  become: "{{ __workloads_elevated or omit }}"
  register: workloads_result
