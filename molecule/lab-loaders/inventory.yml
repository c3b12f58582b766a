---
guests:
  hosts:
    uefi: {loader: grub}
    bls: {loader: grub}
    systemd-boot: {loader: systemd-boot}
    lvm: {loader: grub}
    mirrored: {loader: grub}
  vars:
    lab_flavour: "{{ inventory_hostname }}"
    ansible_python_interpreter: /usr/bin/python3
fleet:
  children:
    guests:
  vars:
    sidelab_run: lab
    sidelab_reboot_ok: true
    sidelab_at_once: 2
    sidelab_rounds: 1
    sidelab_settle: 0
    sidelab_workloads: [syscall]
    sidelab_matrix:
      - {name: Full, cmdline: "mitigations=auto,nosmt"}
      # With an initrd or without, the kernel panics when process 1 ends.
      - {name: Panics, cmdline: init=/bin/false panic=1}
