---
description: The cost of leaving a KVM guest, from kvm-unit-tests. Skipped on a host without KVM.
parameters:
  flat: {type: file, default: "", description: x86/vmexit.flat from a build of kvm-unit-tests.}
needs:
  path: [/usr/libexec]
  programs:
    qemu-system-x86_64|qemu-kvm: {debian: qemu-system-x86, redhat: qemu-kvm-core, suse: qemu-x86}
optional: true
warmup: 0
repeats: 3
steps:
  linux:
    check: |
      refuse() { echo "$1" >&2; exit 1; }
      [ "$(uname -m)" = x86_64 ] || refuse "it is for x86-64 hosts only"
      [ -c /dev/kvm ] || refuse "this host has no KVM"
      [ -r /dev/kvm ] && [ -w /dev/kvm ] || refuse "$(id -un) may not use /dev/kvm. Add that user to the group kvm"
      [ -n "$PARAM_FLAT" ] || refuse "it needs kvm-unit-tests' x86/vmexit.flat. Build it, and name it in flat"
    # The guest ends QEMU through the debug device, which turns its 0 into a 1.
    run: |
      status=0
      "$(command -v qemu-system-x86_64 || command -v qemu-kvm)" -machine accel=kvm -cpu host -nodefaults -no-reboot \
        -display none -serial stdio -device pc-testdev -device isa-debug-exit,iobase=0xf4,iosize=0x4 \
        -kernel "$PARAM_FLAT" -append 'cpuid vmcall inl_from_kernel inl_from_qemu' >console || status=$?
      tr -d '\r' <console
      [ "$status" = 1 ] && [ -s console ]
metrics:
  - {name: cpuid, unit: cycles, better: lower, pattern: '^cpuid (\d+)$'}
  - {name: vmcall, unit: cycles, better: lower, pattern: '^vmcall (\d+)$'}
  - {name: port read in the kernel, unit: cycles, better: lower, pattern: '^inl_from_kernel (\d+)$'}
  - {name: port read in QEMU, unit: cycles, better: lower, pattern: '^inl_from_qemu (\d+)$'}
