---
- name: restore | Put the governor and turbo back
  sidelab.fleet.tuning:
    state: absent
  become: "{{ __workloads_needs_become }}"
  when: __workloads_provided['tuning'] | default(false) is truthy

- name: restore | Remove the workloads' files
  sidelab.fleet._workspace:
    state: absent
    run: "{{ workloads_run }}"

- name: restore | Remove the files that belong to root
  sidelab.fleet._workspace:
    state: absent
    run: "{{ workloads_run }}"
  become: true
  when: __workloads_elevated

# An unreachable generator must not fail the measured host's restore.
- name: restore | Remove each load generator's files
  sidelab.fleet._workspace:
    state: absent
    run: "{{ workloads_run }}"
    workloads: "{{ __workloads_stored }}"
    load_of: "{{ __workloads_load['name'] }}"
  delegate_to: "{{ __workloads_load['host'] }}"
  loop: "{{ __workloads_loads }}"
  loop_control:
    loop_var: __workloads_load
  register: __workloads_removed
  failed_when: __workloads_removed is failed and 'lost' not in __workloads_removed
