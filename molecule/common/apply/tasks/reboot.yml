---
- name: Reboot
  ansible.builtin.include_role:
    name: sidelab.fleet.reboot

- name: Check that SMT is off, under the kernel {{ release }}
  ansible.builtin.raw: uname -r | grep '^{{ release }}\.' && grep -w nosmt /proc/cmdline && grep -x 0 /sys/devices/system/cpu/smt/active
  changed_when: false
