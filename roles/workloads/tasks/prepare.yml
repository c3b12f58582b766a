---
- name: prepare | Work out what the workloads need, if there is no plan
  ansible.builtin.include_tasks: find_needs.yml
  when: workloads_provisions is falsy

- name: prepare | Install the packages that are missing
  sidelab.fleet.packages:
    names: "{{ __workloads_provided['packages'] }}"
  become: "{{ __workloads_needs_become }}"
  when: __workloads_provided['packages'] is not none

- name: prepare | Send the workloads' files, and prepare them
  sidelab.fleet._workspace:
    run: "{{ workloads_run }}"
    workloads: "{{ __workloads_stored }}"
    login_uid: "{{ survey_login['uid'] if __workloads_elevated else omit }}"
  become: "{{ __workloads_elevated or omit }}"

- name: prepare | Install the built-in servers' clients on their load generators
  sidelab.fleet.packages:
    names: "{{ __workloads_install['packages'] }}"
  become: "{{ __workloads_install['needs_become'] }}"
  delegate_to: "{{ __workloads_install['host'] }}"
  loop: "{{ (__workloads_installs | default({})).values() | list }}"
  loop_control:
    loop_var: __workloads_install

- name: prepare | Send each load generator its files
  sidelab.fleet._workspace:
    run: "{{ workloads_run }}"
    workloads: "{{ __workloads_stored }}"
    load_of: "{{ __workloads_load['name'] }}"
  delegate_to: "{{ __workloads_load['host'] }}"
  loop: "{{ __workloads_loads }}"
  loop_control:
    loop_var: __workloads_load
