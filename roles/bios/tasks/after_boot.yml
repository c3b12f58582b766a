---
- name: after_boot | Read the BIOS that this boot has
  ansible.builtin.import_tasks: ../../bios/tasks/read.yml
  vars:
    bios_config: "{{ trials_trial['config']['bios'] }}"
