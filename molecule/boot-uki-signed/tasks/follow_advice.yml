---
- name: Give the firmware its keys, which turns Secure Boot on
  ansible.builtin.raw: for name in db KEK PK; do efi-updatevar -f /root/keys/$name.auth $name || exit; done
  changed_when: true

- name: Reboot
  ansible.builtin.include_role:
    name: sidelab.fleet.reboot

- name: Plan a run on the image whose options are signed
  ansible.builtin.include_tasks: "{{ project }}/molecule/common/layout/tasks/expect_refusal.yml"
  vars:
    layout_reason: with its options signed into it

- name: Make a signed image without options the default, as the refusal advises
  ansible.builtin.raw: >-
    cp /root/open.efi /boot/efi/EFI/ && echo default open.conf >/boot/efi/loader/loader.conf &&
    printf 'efi /EFI/open.efi\noptions %s\n' "$(cat /root/options)" >/boot/efi/loader/entries/open.conf
  changed_when: true

- name: Reboot into that image
  ansible.builtin.include_role:
    name: sidelab.fleet.reboot

- name: Check the firmware
  ansible.builtin.include_tasks: "{{ project }}/molecule/common/layout/tasks/secure_boot.yml"
