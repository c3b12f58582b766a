---
containers:
  hosts:
    bastion:
guests:
  hosts:
    guarded:
      jump: -J bastion
      ansible_user: tester
      ansible_become_password: lab-sudo-password
    awkward:
      sidelab_matrix:
        - on_off
        # This kernel is older than attack vectors, and carries on with its defaults.
        - {name: Ignored, cmdline: "mitigations=auto,no_user_kernel"}
fleet:
  children:
    guests:
  vars:
    sidelab_run: lab
    sidelab_reboot_ok: true
    sidelab_at_once: 2
    sidelab_rounds: 1
