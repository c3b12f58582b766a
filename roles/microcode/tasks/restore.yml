---
- name: restore | Undo the host's journal, which lists the initrd too
  ansible.builtin.include_role:
    name: sidelab.fleet.kernel_cmdline
    tasks_from: restore
