---
- name: Check the controller
  ansible.builtin.import_tasks: preflight.yml

- name: Parse each host's settings
  sidelab.fleet._check_settings:
  register: __sidelab_settings

- name: Open the run if all settings are valid
  sidelab.fleet._open_run:
    checked: __sidelab_settings
  register: __sidelab_run
  run_once: true
  any_errors_fatal: true

# Parse the hooks now. Ansible ends the whole play at a file that it cannot parse, even while hosts are in trials.
- name: Read the hooks, and run none of their tasks
  ansible.builtin.include_tasks:
    file: "{{ __sidelab_hook }}"
    apply:
      when: false
      tags: [never]
  loop: "{{ __sidelab_run['hooks'] }}"
  loop_control:
    loop_var: __sidelab_hook
  run_once: true
