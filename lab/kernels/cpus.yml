---
# The CPUs of the test bed, as QEMU's -cpu takes them. Each has one core, and on x86 two threads.
# x-force-features shows the kernel controls that QEMU does not emulate. The kernel then uses them as on real hardware.
# A guest differs in the hypervisor flag, and in the microcode that its hypervisor admits to.
bases:
  intel: >-
    IvyBridge,-x2apic,-tsc-deadline,-f16c,-erms,-hypervisor,x-force-features=on,model=85,
    +vmx,+md-clear,+spec-ctrl,+ssbd,+stibp,+flush-l1d,+rtm,+hle
  amd: >-
    EPYC,-hypervisor,-fxsr-opt,-misalignsse,-osvw,-3dnowprefetch,-rdseed,-sha-ni,-xsavec,-avx,-avx2,-fma,-f16c,-vme,
    -xsave,-xsaveopt,-xgetbv1,-xsaves,-perfctr-core,-svm,-npt,-nrip-save,
    topoext=on,x-force-features=on,xlevel=0x80000021,+ibpb,+amd-stibp,+amd-ssbd
  arm: neoverse-n1

cpus:
  # No Enhanced IBRS, and no microcode for GDS.
  skylake: {base: intel, more: "stepping=4,ucode-rev=0x0200700600000000"}
  # IA32_ARCH_CAPABILITIES: RDCL_NO, IBRS_ALL, SKIP_VMENTRY_L1DFLUSH, MDS_NO, TSX_CTRL, FB_CLEAR and GDS_CTRL.
  cascadelake: {base: intel, more: "stepping=7,+arch-capabilities,ucode-rev=0x05003901020200ab"}
  zen2: {base: amd, more: "family=23,model=49,stepping=0,ucode-rev=0x0830107c"}
  zen2-guest: {base: amd, more: "family=23,model=49,stepping=0", guest: true}
  zen3: {base: amd, more: "family=25,model=1,stepping=1,+ibrs,+stibp-always-on,ucode-rev=0x0a0011de"}
  zen3-guest: {base: amd, more: "family=25,model=1,stepping=1,+ibrs", guest: true}
  # No microcode for TSA.
  zen4:
    base: amd
    more: family=25,model=17,stepping=1,+ibrs,+stibp-always-on,+auto-ibrs,+sbpb,+ibpb-brtype,ucode-rev=0x0a101148
  zen4-guest:
    base: amd
    more: family=25,model=17,stepping=1,+ibrs,+stibp-always-on,+auto-ibrs,+sbpb,+ibpb-brtype
    guest: true
  zen5:
    base: amd
    more: &zen5 family=26,model=2,stepping=1,+ibrs,+stibp-always-on,+auto-ibrs,+sbpb,+ibpb-brtype,+srso-user-kernel-no
  zen5-guest: {base: amd, more: *zen5, guest: true}
  neoverse-n1: {base: arm}
