---
- name: after_boot | Set the trial's switches
  ansible.builtin.import_tasks: ../../sysfs/tasks/main.yml
  vars:
    sysfs_switches: "{{ trials_trial['config']['sysfs'] }}"
