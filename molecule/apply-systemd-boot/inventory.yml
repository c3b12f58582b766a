---
fleet:
  children:
    guests:
  vars:
    ansible_python_interpreter: /usr/bin/python3
    sidelab_reboot_ok: true
    sidelab_reboot_timeout: 6m
guests:
  hosts:
    systemd-boot:
      lab_flavour: systemd-boot
