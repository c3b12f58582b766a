---
- name: Check that the TPM's key opened the disk, as the empty passphrase is gone
  ansible.builtin.raw: >-
    cryptsetup luksDump /dev/nvme0n1p3 | grep systemd-tpm2 &&
    ! printf '' | cryptsetup open --test-passphrase --disable-external-tokens --key-file - /dev/nvme0n1p3
  changed_when: false

- name: Read the registers that each boot has printed
  ansible.builtin.command: grep -ao 'Register . is [0-9A-F]*' {{ site_dir }}/{{ inventory_hostname }}.console.log
  delegate_to: localhost
  changed_when: false
  register: printed

- name: Check that a trial leaves register 7 alone, and alters 8 and 9
  ansible.builtin.assert:
    that:
      - printed['stdout_lines'] | select('search', ' 7 ') | unique | length == 1
      - printed['stdout_lines'] | select('search', ' 8 ') | unique | length > 1
      - printed['stdout_lines'] | select('search', ' 9 ') | unique | length > 1

- name: Seal the key to those registers, with and without tpm2-device
  ansible.builtin.include_tasks: "{{ project }}/molecule/boot-tpm/tasks/seal.yml"
  loop: "{{ [8, 9] | product(['luks,tpm2-device=auto', 'luks']) }}"
