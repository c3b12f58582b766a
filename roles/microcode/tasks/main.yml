---
- name: Prepare the microcode
  ansible.builtin.import_tasks: prepare.yml

- name: Arm an entry with it
  ansible.builtin.include_role:
    name: sidelab.fleet.kernel_cmdline
  vars:
    kernel_cmdline_microcode: "{{ microcode_result }}"
    kernel_cmdline_trial: "{{ microcode_trial }}"
  when: microcode_arm | bool
