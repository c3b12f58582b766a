---
# The parts that a host's mitigations can be taken apart into, in the order of the ladder.
# Mitigations that share a mechanism are one part: turning one off alone would change nothing, or the others too.
parts:
  PTI: [meltdown]
  Spectre v1: [spectre_v1]
  # On Intel, Retbleed's cover is the IBRS that spectre_v2= chooses, and ITS's thunks go when it goes.
  Spectre v2: [spectre_v2, retbleed, indirect_target_selection]
  Return protection: [spec_rstack_overflow]
  SSBD: [spec_store_bypass]
  Buffer clearing: [mds, tsx_async_abort, mmio_stale_data, reg_file_data_sampling, tsa]
  SRBDS microcode: [srbds]
  GDS microcode: [gather_data_sampling]
  L1D flush: [l1tf]
  NX huge pages: [itlb_multihit]
  VMSCAPE: [vmscape]

# On AMD, Retbleed shares its return thunk or IBPB with SRSO instead. So does VMSCAPE, where they flush at every
# exit from a guest.
amd_retbleed: untrained return thunk|IBPB

# The options that turn a mitigation off. On x86 these come on top of the catalogue's `switch_off`.
switches:
  x86_64:
    itlb_multihit: [kvm.nx_huge_pages=off]
  aarch64:
    meltdown: [kpti=0]
    spectre_v2: [nospectre_v2, nospectre_bhb]
    spec_store_bypass: [ssbd=force-off]

# Under mitigations=off: the lines of a mitigation that the kernel would run by default. x86's SSBD is not one.
dormant:
  x86_64: "^(KVM: )?Vulnerable(?!: No microcode)|VMX:? vulnerable"
  aarch64: "^Vulnerable|but not BHB"
