---
# Command lines with every option of the catalogue. Each has the CPUs on which it is booted, under every kernel, and
# what holds in a kernel that took it (see kernel_truth.py). `~` is for a line that leaves no trace.
# Options share a line only if they are independent, and all kernels or none take them.
mitigations=off: [skylake zen5, "!PTI & !RETPOLINE & !KERNEL_IBRS & !EIBRS & !VERW & !RETHUNK"]
mitigations=auto: [skylake, PTI & VERW & KERNEL_IBRS]
mitigations=auto,nosmt: [skylake, "!SMT"]
mitigations=auto,no_user_kernel: [skylake, "!PTI & !FENCE_SWAPGS"]
mitigations=auto,no_user_user: [neoverse-n1, "/attack vectors: user_kernel, guest_host/"]
mitigations=auto,no_guest_host: [zen3, "/attack vectors: user_kernel, user_user, guest_guest/"]
mitigations=auto,no_guest_guest: [skylake, "/attack vectors: user_kernel, user_user, guest_host, SMT/"]
mitigations=auto,nosmt,no_cross_thread: [skylake, "/SMT mitigations: off/"]
mitigations=off mds=full: [skylake, VERW]
nosmt: [skylake neoverse-n1, "!SMT"]

# Intel
? nopti nospectre_v1 spectre_v2=off nospec_store_bypass_disable l1tf=off srbds=off
: [skylake, "!PTI & !FENCE_SWAPGS & !KERNEL_IBRS & !RETPOLINE & !IBPB_CONDITIONAL & !/Store Bypass: Mitigation/"]
? pti=auto spectre_v2_user=prctl,ibpb spec_store_bypass_disable=on l1tf=flush mds=full kvm.nx_huge_pages=auto
: [skylake, PTI & IBPB_ALWAYS & SSBD_ON & VERW]
? spectre_v2_user=seccomp spec_store_bypass_disable=seccomp l1tf=flush,nowarn tsx_async_abort=full
: [skylake, "IBPB_CONDITIONAL & /Store Bypass: Mitigation.*seccomp$/ & VERW"]
? pti=off retbleed=off l1tf=flush,nosmt kvm_intel.vmentry_l1d_flush=cond
: [skylake, "!PTI & !KERNEL_IBRS & RETPOLINE & !SMT"]
l1tf=full gather_data_sampling=force kvm_intel.vmentry_l1d_flush=always: [skylake, "!SMT & !AVX"]
l1tf=full,force kvm_intel.vmentry_l1d_flush=never: [skylake, "!SMT & /SMT: Force disabled/"]
mds=full,nosmt: [skylake, "VERW & !SMT"]
tsx_async_abort=full,nosmt: [skylake, "VERW & !SMT"]
mds=off: [skylake, "!VERW"]
mds=off tsx_async_abort=off mmio_stale_data=off: [skylake, "!VERW"]
l1d_flush=on: [skylake zen3, L1D_FLUSH]
kvm.nx_huge_pages=off: [skylake, ~]
kvm.nx_huge_pages=force: [skylake, ~]
kvm.nx_huge_pages=never: [skylake, ~]
tsx=off: [skylake, "!RTM"]
tsx=auto: [skylake, "!RTM"]
tsx=on: [zen3, "!taa"]
spectre_v2=eibrs: [skylake zen4, "EIBRS & !RETPOLINE"]
indirect_target_selection=force: [skylake, its & RETHUNK]

# Intel with Enhanced IBRS
? nospectre_v2 tsx=on gather_data_sampling=off reg_file_data_sampling=off
: [cascadelake, "!EIBRS & !RETPOLINE & RTM & !GDS_MICROCODE"]
? spectre_v2=on tsx=off mmio_stale_data=full reg_file_data_sampling=on
: [cascadelake, "EIBRS & IBPB_ALWAYS & !RTM & /MMIO Stale Data: Mitigation/"]
spectre_v2=auto tsx=auto mmio_stale_data=full,nosmt: [cascadelake, "EIBRS & !RTM & !SMT"]
spectre_v2=retpoline mmio_stale_data=off: [cascadelake, "RETPOLINE & !EIBRS & !/MMIO Stale Data: Mitigation/"]
spectre_v2=ibrs: [cascadelake zen3, KERNEL_IBRS]
spectre_v2=eibrs,retpoline: [cascadelake, "EIBRS & RETPOLINE & !LFENCE"]
spectre_v2=eibrs,lfence: [cascadelake, EIBRS & LFENCE]
spectre_bhi=off indirect_target_selection=off: [cascadelake, "!BHB_LOOP & !BHB_VMEXIT & !RETHUNK"]
spectre_bhi=on indirect_target_selection=on: [cascadelake, BHB_LOOP & RETHUNK]
spectre_bhi=vmexit: [cascadelake, "BHB_VMEXIT & !BHB_LOOP"]
spectre_bhi=auto: [cascadelake, "BHB_VMEXIT & !BHB_LOOP"]
indirect_target_selection=vmexit: [cascadelake, RETHUNK]
indirect_target_selection=stuff: [cascadelake, CALL_DEPTH]
indirect_target_selection=stuff spectre_v2=retpoline: [cascadelake, CALL_DEPTH]
retbleed=stuff: [skylake cascadelake zen2, CALL_DEPTH]
retbleed=stuff,nosmt spectre_v2=retpoline: [cascadelake, CALL_DEPTH]

# AMD
? pti=on spectre_v2=retpoline,generic spectre_v2_user=on spec_store_bypass_disable=off
: [zen4, "PTI & RETPOLINE & !LFENCE & !EIBRS & IBPB_ALWAYS & !/Store Bypass: Mitigation/"]
? spectre_v2=retpoline,lfence spec_store_bypass_disable=prctl retbleed=auto
: [zen2, "LFENCE & /Store Bypass: Mitigation.*prctl$/ & /RETBleed: Mitigation: untrained/"]
spectre_v2_user=prctl: [zen2, IBPB_CONDITIONAL]
? spectre_v2=retpoline,amd spectre_v2_user=auto spec_store_bypass_disable=auto retbleed=nosmt
: [zen2, "LFENCE & IBPB_CONDITIONAL & /Store Bypass: Mitigation/ & /RETBleed: Mitigation/"]
spectre_v2_user=off retbleed=unret: [zen2, "!IBPB_CONDITIONAL & /RETBleed: Mitigation: untrained/"]
spectre_v2_user=seccomp,ibpb retbleed=ibpb: [zen2, IBPB_ALWAYS & ENTRY_IBPB]
retbleed=unret: [skylake, "/RETBleed: Mitigation: untrained/"]
retbleed=force,ibpb: [zen3, retbleed & ENTRY_IBPB]
retbleed=force: [zen3, retbleed]
nosmt=force: [zen2, "!SMT"]
spec_rstack_overflow=off tsa=off vmscape=off: [zen3, "!SRSO_ALIAS & !VERW & !IBPB_EXIT_TO_USER"]
spec_rstack_overflow=microcode: [zen3 zen3-guest, "IBPB_BRTYPE & !SRSO_ALIAS"]
spec_rstack_overflow=safe-ret: [zen3-guest zen5, "SRSO | SRSO_ALIAS | !srso"]
spec_rstack_overflow=ibpb: [zen3 zen3-guest, ENTRY_IBPB]
spec_rstack_overflow=ibpb-vmexit: [zen3, "IBPB_ON_VMEXIT & !ENTRY_IBPB"]
tsa=on: [zen3-guest zen4, VERW & VERW_VM]
tsa=user: [zen3 zen3-guest, "VERW & !VERW_VM"]
tsa=vm vmscape=ibpb: [zen3, "VERW_VM & !VERW & IBPB_EXIT_TO_USER"]
vmscape=off: [zen5, "!IBPB_EXIT_TO_USER"]
vmscape=force: [zen3-guest, IBPB_EXIT_TO_USER]

# arm64
kpti=0 ssbd=force-off: [neoverse-n1, "!PTI & /spectre-v4 mitigation disabled/"]
kpti=1 ssbd=force-on: [neoverse-n1, "PTI & !/spectre-v4 mitigation disabled/"]
ssbd=kernel: [neoverse-n1, "!/spectre-v4 mitigation disabled/"]
nospectre_bhb: [neoverse-n1, /spectre-bhb mitigation disabled/]
nospectre_v2: [neoverse-n1, /spectre-bhb mitigation disabled/]

# Options of other architectures
pti=off: [neoverse-n1, "!PTI"]
kpti=1: [zen3, PTI]
no_rfi_flush no_entry_flush no_uaccess_flush no_stf_barrier smt=2: [zen3, "!/Store Bypass: Mitigation/"]
smt=1: [zen3, "!SMT"]
