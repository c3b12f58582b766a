---
- name: measure | Set the governor and turbo
  sidelab.fleet.tuning:
    governor: "{{ __workloads_provided['tuning']['governor'] | default(omit) }}"
    turbo: "{{ __workloads_provided['tuning']['turbo'] | default(omit) }}"
  become: "{{ __workloads_needs_become }}"
  when: __workloads_provided['tuning'] | default(false) is truthy

- name: measure | Run each load that comes from another host
  ansible.builtin.include_tasks: load.yml
  loop: "{{ range(__workloads_loads | length) | list }}"
  loop_control:
    loop_var: __workloads_turn

- name: measure | Run the workloads and collect their output
  sidelab.fleet.measure:
    run: "{{ workloads_run }}"
    workloads: "{{ __workloads_stored }}"
    trial: "{{ __workloads_served['trial'] if __workloads_loads else workloads_trial }}"
    per_process: "{{ workloads_per_process }}"
    after_boot: "{{ workloads_after_boot }}"
    login_uid: "{{ survey_login['uid'] if __workloads_elevated else omit }}"
    loads: "{{ __workloads_generated if __workloads_loads else omit }}"
  become: "{{ __workloads_elevated or omit }}"
  register: workloads_result
