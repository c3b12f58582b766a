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
    bls:
      lab_flavour: bls
      apply_prepare: apply-bls/as-red-hat
      apply_login: {ansible_user: tester, ansible_become_password: lab-sudo-password}
