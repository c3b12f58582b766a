---
- name: surround | Set the governor and turbo
  sidelab.fleet.tuning:
    governor: "{{ __workloads_provided['tuning']['governor'] | default(omit) }}"
    turbo: "{{ __workloads_provided['tuning']['turbo'] | default(omit) }}"
  become: "{{ __workloads_needs_become }}"
  when: __workloads_provided['tuning'] | default(false) is truthy

- name: surround | Run each load that comes from another host
  ansible.builtin.include_tasks: load.yml
  loop: "{{ range(__workloads_loads | length) | list }}"
  loop_control:
    loop_var: __workloads_nth
