---
containers:
  hosts:
    bastion:
guests:
  hosts:
    direct:
      sidelab_rounds: 1
      sidelab_bmc: "{{ lookup('ansible.builtin.file', site_dir ~ '/direct.bmc.json') | from_json }}"
      sidelab_matrix:
        - {name: No mitigations, cmdline: mitigations=off}
        - {name: Stock}
        - {name: No SMT in the BIOS, bios: {settings: {smt: false}}}
    guarded:
      jump: -J bastion
      ansible_user: tester
      ansible_become_password: lab-sudo-password
      sidelab_rounds: 1
      sidelab_matrix:
        - {name: No SMT, cmdline: nosmt}
        - {name: Panics, cmdline: root=/dev/nvme9n9 panic=1}
with_bmc:
  hosts:
    direct:
fleet:
  hosts:
    nowhere:
  children:
    guests:
  vars:
    sidelab_run: lab
    sidelab_reboot_ok: true
    sidelab_at_once: 2
    sidelab_settle: 10s
    sidelab_workloads: [syscall]
