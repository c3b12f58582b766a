---
- name: load | Let the trial run until this workload's service is ready
  sidelab.fleet._measure:
    run: "{{ workloads_run }}"
    workloads: "{{ __workloads_stored }}"
    trial: "{{ __workloads_served['trial'] if __workloads_nth else workloads_trial }}"
    per_process: "{{ workloads_per_process }}"
    after_boot: "{{ workloads_after_boot }}"
    login_uid: "{{ survey_login['uid'] if __workloads_elevated else omit }}"
    until: "{{ __workloads_loads[__workloads_nth]['name'] }}"
  become: "{{ __workloads_elevated or omit }}"
  register: __workloads_served

# A failure on the generator counts against the workload, not against the measured host. Every second call goes to the
# measured host, to renew its lock while it waits for the load.
- name: load | Run the load on its generator
  sidelab.fleet._measure:
    run: "{{ workloads_run }}"
    workloads: "{{ __workloads_stored }}"
    load_of: "{{ __workloads_loads[__workloads_nth]['name'] }}"
    port: "{{ __workloads_served['port'] }}"
    trial: "{{ __workloads_served['trial'] }}"
    alone: true
    only_renew: "{{ __workloads_call is odd }}"
  delegate_to: "{{ omit if __workloads_call is odd else __workloads_loads[__workloads_nth]['host'] }}"
  loop: "{{ range(0 if __workloads_served['port'] is none else 10001) | list }}"
  loop_control:
    loop_var: __workloads_call
    break_when: __workloads_call is even and not __workloads_load_result['pending'] | default(false)
  failed_when: false
  register: __workloads_load_result

- name: load | Keep its result
  ansible.builtin.set_fact:
    workloads_generated: >-
      {{ workloads_generated | default({})
         | combine({__workloads_loads[__workloads_nth]['name']: ([{}] + __workloads_load_result['results']) | last}) }}
