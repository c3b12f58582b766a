---
- name: Fall back when the first disk dies between arming and booting
  ansible.builtin.include_tasks: "{{ project }}/molecule/common/layout/tasks/panic_once.yml"
  vars:
    layout_disks: [disk2]

- name: Check that the flag is erased from the disk that is left
  ansible.builtin.raw: cmp -n 4096 /dev/nvme0n1p2 /dev/zero && ! test -e /boot/grub/custom.cfg
  changed_when: false

- name: Check that a new run is refused while the array is degraded
  ansible.builtin.command: >-
    {{ run_playbook }} --inventory {{ playbook_dir }}/inventory.yml {{ project }}/run-matrix.yml --check -e sidelab_run=degraded
  delegate_to: localhost
  changed_when: false
  register: degraded
  failed_when: degraded['rc'] == 0 or 'md3 holds boot files and is degraded' not in degraded['stdout'].split() | join(' ')
