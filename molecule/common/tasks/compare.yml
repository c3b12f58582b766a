---
- name: Look at the guest again
  ansible.builtin.import_tasks: take_fingerprint.yml

- name: Check that /boot, the ESPs, the EFI variables and the command line are as they were
  ansible.builtin.assert:
    that: fingerprint['stdout'] | trim == before
