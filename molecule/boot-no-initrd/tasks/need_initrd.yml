---
- name: Move the disk to virtio, whose driver is only in the initrd
  ansible.builtin.include_tasks: "{{ project }}/molecule/common/layout/tasks/reboot_with.yml"
  vars:
    layout_hardware:
      disks: []
      options: [[-drive, "file={stem}.disk.qcow2,if=virtio,cache=unsafe"]]
