---
- name: Fall back when the first disk dies between arming and booting
  ansible.builtin.include_tasks: "{{ project }}/molecule/common/layout/tasks/panic_once.yml"
  vars:
    layout_disks: [disk2]

- name: Check that the flag is erased from the disk that is left
  ansible.builtin.raw: cmp -n 4096 /dev/nvme0n1p2 /dev/zero && ! test -e /boot/grub/custom.cfg
  changed_when: false

- name: Plan a run while the array is degraded
  ansible.builtin.include_tasks: "{{ project }}/molecule/common/layout/tasks/expect_refusal.yml"
  vars:
    layout_reason: md3 holds boot files and is degraded
