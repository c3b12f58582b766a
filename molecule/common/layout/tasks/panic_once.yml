---
- name: Note where the console's log ends
  ansible.builtin.stat:
    path: "{{ site_dir }}/{{ inventory_hostname }}.console.log"
  delegate_to: localhost
  register: console

- name: Arm an entry that panics
  ansible.builtin.include_role:
    name: sidelab.fleet.kernel_cmdline
  vars:
    kernel_cmdline_options: init=/bin/false panic=1

- name: Boot it from these disks
  ansible.builtin.include_tasks: "{{ project }}/molecule/common/layout/tasks/reboot_with.yml"
  vars:
    layout_hardware: {disks: "{{ layout_disks }}"}

- name: Check that it panicked exactly once
  ansible.builtin.command: tail -c +{{ console['stat']['size'] }} {{ console['stat']['path'] }}
  delegate_to: localhost
  changed_when: false
  register: since
  failed_when: since['stdout'].count('Kernel panic - not syncing') != 1

- name: Check that the second disk came first, and that the guest is in its stock boot
  ansible.builtin.raw: grep -q lab2 /sys/class/nvme/nvme0/serial && ! grep sidelab /proc/cmdline
  changed_when: false

# On a whole system, mdadm's udev rules start a degraded array after 30 seconds.
- name: Mount /boot, if its array has lost a disk
  ansible.builtin.raw: mountpoint -q /boot || { mdadm --run /dev/md3 && mount /boot; }
  changed_when: true

- name: Remove the entry
  ansible.builtin.include_role:
    name: sidelab.fleet.kernel_cmdline
    tasks_from: restore
