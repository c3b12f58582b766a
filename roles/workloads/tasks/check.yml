---
- name: check | Work out what the host must be given
  sidelab.fleet._plan_provisions:
    workloads: "{{ workloads_planned }}"
    survey: "{{ survey_result['survey'] }}"
  register: __workloads_found

- name: check | Check that packages can be installed
  sidelab.fleet.packages:
  check_mode: true
  changed_when: false
  become: "{{ __workloads_needs_become }}"
  when: __workloads_found['packages'] is not none

- name: check | Check that the governor and turbo can be set
  sidelab.fleet.tuning:
  check_mode: true
  become: "{{ __workloads_needs_become }}"
  when: __workloads_found['tuning'] is truthy

- name: check | Check each load generator
  ansible.builtin.include_tasks: generator_check.yml
  loop: "{{ __workloads_found['loads'] }}"
  loop_control:
    loop_var: __workloads_load
