---
- name: Reboot and wait for a new boot
  sidelab.fleet.reboot:
  become: "{{ survey_login['needs_become'] | default(true) }}"
  register: reboot_result
