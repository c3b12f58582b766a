---
- name: Check that Secure Boot is on
  ansible.builtin.raw: od -An -j4 -tu1 /sys/firmware/efi/efivars/SecureBoot-* | grep -w 1
  changed_when: false
