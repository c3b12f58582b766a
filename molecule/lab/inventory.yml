---
containers:
  hosts:
    bastion:
guests:
  hosts:
    direct:
      sidelab_rounds: 2
      sidelab_matrix:
        - {name: No mitigations, cmdline: mitigations=off}
        - {name: Stock}
    guarded:
      jump: -J bastion
      ansible_user: tester
      ansible_become_password: lab-sudo-password
      sidelab_rounds: 1
      sidelab_matrix:
        - {name: No SMT, cmdline: nosmt}
        - {name: Panics, cmdline: root=/dev/nvme9n9 panic=1}
fleet:
  hosts:
    nowhere:
  children:
    guests:
  vars:
    sidelab_run: lab
    sidelab_reboot_ok: true
    sidelab_workloads: [syscall]
