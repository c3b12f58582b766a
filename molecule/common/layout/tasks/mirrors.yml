---
- name: Fall back when the firmware starts the other disk, which also swaps the disks' names
  ansible.builtin.include_tasks: "{{ project }}/molecule/common/layout/tasks/panic_once.yml"
  vars:
    layout_disks: [disk2, disk]

- name: Check that the arrays are whole, their mirrors equal, and no flag is left
  ansible.builtin.raw: "{{ lookup('ansible.builtin.file', playbook_dir ~ '/check-mirrors') }}"
  changed_when: false
  register: mirrors
  failed_when: mirrors['rc'] != 0 or 'md3 has equal mirrors' not in mirrors['stdout']
