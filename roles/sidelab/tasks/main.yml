---
- name: Check the controller
  ansible.builtin.import_tasks: preflight.yml

- name: Parse each host's settings
  sidelab.fleet.check_settings:
  register: __sidelab_settings

- name: Open the run if all settings are sound
  sidelab.fleet.open_run:
    checked: __sidelab_settings
  register: __sidelab_run
  run_once: true
  any_errors_fatal: true
