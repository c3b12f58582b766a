---
- name: Find the loader and its kernels
  sidelab.fleet.survey:
    boot: true
  register: found

- name: Make an early initrd
  ansible.builtin.command: "{{ ansible_playbook_python }} make_initrd.py {{ site_dir }}/{{ inventory_hostname }}.cpio"
  delegate_to: localhost
  changed_when: true

- name: Send it
  ansible.builtin.raw: >-
    echo {{ lookup('ansible.builtin.pipe', 'base64 -w0 ' ~ site_dir ~ '/' ~ inventory_hostname ~ '.cpio') }}
    | base64 -d >/var/tmp/early.cpio
  changed_when: true

- name: Choose the kernel that is not the default
  ansible.builtin.set_fact:
    other: "{{ found['survey']['boot']['kernels'] | reject('eq', found['survey']['state']['kernel']) | first }}"

- name: Arm an entry with both
  ansible.builtin.include_role:
    name: sidelab.fleet.kernel_cmdline
  vars:
    kernel_cmdline_kernel: "{{ other }}"
    kernel_cmdline_early_initrd: /var/tmp/early.cpio

- name: Boot it
  ansible.builtin.include_role:
    name: sidelab.fleet.reboot

- name: Check that it runs, and took the table from the early initrd
  ansible.builtin.raw: uname -r; grep -ac SIDELAB /sys/firmware/acpi/tables/SSDT*
  changed_when: false
  register: booted
  failed_when: booted['stdout'].split()[:2] != [other, '1'] or found['survey']['boot']['loader'] != loader

- name: Reset with the entry still there
  ansible.builtin.include_role:
    name: sidelab.fleet.reboot

- name: Check that the default is still the default
  ansible.builtin.raw: uname -r; cat /proc/cmdline; grep -as SIDELAB /sys/firmware/acpi/tables/SSDT*
  changed_when: false
  register: booted
  failed_when: found['survey']['state']['kernel'] not in booted['stdout_lines'] or 'sidelab' in booted['stdout'] | lower

- name: Remove the entry
  ansible.builtin.include_role:
    name: sidelab.fleet.kernel_cmdline
    tasks_from: restore
