---
description: >-
  A KVM guest: the cost of an exit, its boot time, and more workloads inside it. Skipped on a host without KVM.
# workloads/guests.py reads these, and gives the needs to each workload in the guest.
parameters:
  workloads:
    default: [syscall, context_switch, all_cpus]
    description: What else to run in the guest, written as in sidelab_workloads.
  image:
    type: file
    default: ""
    description: A disk image with cloud-init. Without one, the guest is built from the host's packages.
    otherwise_needs:
      programs: {modprobe: kmod}
  kernel: {default: "", description: The release of the host's kernel that a built guest boots. By default the newest.}
  cmdline: {default: "", description: More options for the kernel of a built guest.}
  cpus: {type: integer, least: 1, default: 2, description: The guest's CPUs. They are the same in every config.}
  memory_mib: {type: integer, least: 128, default: 2048, description: The guest's memory.}
  disk_mib: {type: integer, least: 256, default: 8192, description: The size of the disk with the workload's folder.}
  seconds: {default: 0.5, description: How long each kind of exit is timed.}
needs:
  space_mib: 500
  path: [/usr/libexec, /usr/sbin, /sbin]
  programs:
    qemu-system-x86_64|qemu-kvm: {debian: qemu-system-x86, redhat: qemu-kvm-core, suse: qemu-x86}
    mke2fs: e2fsprogs
optional: true
warmup: 0
repeats: 1
steps:
  linux:
    run: |
      echo "boot: $SIDELAB_BOOT_SECONDS s"
      exec "$SIDELAB_PYTHON" -BES exits.py "$PARAM_SECONDS"
metrics:
  - {name: exit to KVM, unit: ns, better: lower, pattern: '^exit to KVM: (\S+) ns$'}
  - {name: exit to QEMU, unit: ns, better: lower, pattern: '^exit to QEMU: (\S+) ns$'}
  - {name: boot time, unit: s, better: lower, pattern: '^boot: (\S+) s$'}
