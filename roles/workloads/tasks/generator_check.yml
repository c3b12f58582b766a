---
- name: generator_check | Check that the load generator can run the load
  sidelab.fleet.survey:
    workloads: "{{ __workloads_found['workloads'] }}"
    load_of: "{{ __workloads_load['name'] }}"
  delegate_to: "{{ __workloads_load['host'] }}"
  register: __workloads_generator

- name: generator_check | Check that packages can be installed on it
  sidelab.fleet.packages:
  check_mode: true
  changed_when: false
  become: "{{ __workloads_generator['install']['needs_become'] }}"
  delegate_to: "{{ __workloads_load['host'] }}"
  when: __workloads_generator['install']['packages'] is not none

- name: generator_check | Note what it must be given
  ansible.builtin.set_fact:
    __workloads_installs: >-
      {{ __workloads_installs | default({}) | combine({__workloads_load['name']: __workloads_generator['install']}) }}
  when: __workloads_generator['install']['packages'] is not none
