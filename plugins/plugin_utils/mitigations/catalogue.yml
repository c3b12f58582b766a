---
# What Sidelab knows about Linux's vulnerability files and the options behind them.
# Patterns are regular expressions, searched in the status line. lscpu drops the colons, hence ":?".

# title:      the name that people know
# switch_off: the option that turns off this mitigation
# attempted:  the line says Vulnerable, yet the mitigation's code runs and costs time
# free:       the line says Mitigation, yet nothing runs that an option could stop
# locked:     the mitigation runs, and its own option cannot stop it
# volatile:   a part that changes within one boot, as KVM is loaded and used
vulnerabilities:
  meltdown:
    title: Meltdown
    switch_off: pti=off
  spectre_v1:
    title: Spectre v1
    switch_off: nospectre_v1
    free: "^Mitigation: (Load fences, )?__user pointer sanitization$|Load fences"
  spectre_v2:
    title: Spectre v2
    switch_off: spectre_v2=off
    attempted: "^Vulnerable: (LFENCE|eIBRS|Minimal|Retpoline|Unprivileged eBPF)"
    free: "^Mitigation: CSV2(, but not BHB)?$"
    volatile: " - vulnerable module loaded"
  spec_store_bypass:
    title: Speculative store bypass
    switch_off: spec_store_bypass_disable=off
  l1tf:
    title: L1TF (Foreshadow)
    switch_off: l1tf=off
    free: "PTE Inversion($|; VMX:? (vulnerable|EPT disabled|flush not necessary))"
    volatile: "; VMX.*"
  mds:
    title: MDS (ZombieLoad)
    switch_off: mds=off
    attempted: attempted
  tsx_async_abort:
    title: TSX asynchronous abort
    switch_off: tsx_async_abort=off
    attempted: attempted
    free: TSX disabled
  itlb_multihit:
    title: iTLB multihit
    free: VMX (disabled|unsupported)
    volatile: "^KVM: .*"
  srbds:
    title: SRBDS (CrossTalk)
    switch_off: srbds=off
    free: TSX disabled
  mmio_stale_data:
    title: MMIO stale data
    switch_off: mmio_stale_data=off
    attempted: attempted
  retbleed:
    title: Retbleed
    switch_off: retbleed=off
    attempted: non-AMD
    locked: Enhanced IBRS
  spec_rstack_overflow:
    title: SRSO (Inception)
    switch_off: spec_rstack_overflow=off
    attempted: Safe RET, no microcode
    free: "^Mitigation: SMT disabled"
  gather_data_sampling:
    title: GDS (Downfall)
    switch_off: gather_data_sampling=off
    locked: \(locked\)
  reg_file_data_sampling:
    title: RFDS
    switch_off: reg_file_data_sampling=off
  ghostwrite:
    title: GhostWrite
  indirect_target_selection:
    title: Indirect target selection
    switch_off: indirect_target_selection=off
  old_microcode:
    title: Old microcode
  tsa:
    title: Transient scheduler attacks
    switch_off: tsa=off
  vmscape:
    title: VMSCAPE
    switch_off: vmscape=off

# Parts of a Mitigation line that leave something open.
open_parts: "[Vv]ulnerable|but not BHB"
# Lines under which a `,nosmt` suffix leaves SMT on.
smt_is_safe: TSX disabled|SMT mitigated
# What mitigations=off leaves running, by architecture: KVM's module options and KASLR decide these.
survives_off:
  x86_64: {itlb_multihit: Split huge pages, l1tf: cache flushes}
  aarch64: {meltdown: PTI}

# Mitigations that share a mechanism. With `revives`, one that is left on brings back the others.
couplings:
  - mechanism: clearing CPU buffers (VERW)
    members: [mds, tsx_async_abort, mmio_stale_data, reg_file_data_sampling]
    revives: true
  - mechanism: controlling branch prediction
    members: [spectre_v2, retbleed, indirect_target_selection, spec_rstack_overflow, vmscape]
    revives: false

# Each option's values ("" for none), and what each must be seen to do:
# stops, starts: mitigations that must not run, or must run where the CPU is affected
# shows, hides:  patterns that an affected CPU's line must or must not have
# flags:         x86 CPU flags that must be present or absent
# smt_off:       SMT must be off: always (true), or where one of the listed flaws calls for it
# unseen:        the kernel reports nothing by which to check it
options:
  mitigations:
    "off": {}
    auto: {}
    auto,nosmt: {smt_off: [l1tf, mds, tsx_async_abort, mmio_stale_data]}
  nosmt:
    "": {smt_off: true}
    force: {smt_off: true}
  nopti:
    "": {stops: [meltdown], flags: {pti: false}}
  pti:
    "off": {stops: [meltdown], flags: {pti: false}}
    "on": {starts: [meltdown], flags: {pti: true}}
    auto: {starts: [meltdown]}
  nospectre_v1:
    "": {stops: [spectre_v1]}
  nospectre_v2:
    "": {stops: [spectre_v2]}
  spectre_v2:
    "off": {stops: [spectre_v2]}
    "on": {starts: [spectre_v2]}
    auto: {starts: [spectre_v2]}
    retpoline: {starts: [spectre_v2], shows: {spectre_v2: "^[^;,+]*([Rr]etpoline|LFENCE)"}}
    retpoline,generic: {starts: [spectre_v2], shows: {spectre_v2: "^[^;,+]*(Retpolines|generic)"}}
    retpoline,lfence: {starts: [spectre_v2], shows: {spectre_v2: "^[^;,+]*(LFENCE|AMD retpoline)"}}
    retpoline,amd: {starts: [spectre_v2], shows: {spectre_v2: "^[^;,+]*(LFENCE|AMD retpoline)"}}
    ibrs: {starts: [spectre_v2], shows: {spectre_v2: "^Mitigation: IBRS"}}
    eibrs: {starts: [spectre_v2], shows: {spectre_v2: "^[^;,+]*(Enhanced[^;,+]*|eIBRS[^;,+]*)($|[;,])"}}
    eibrs,retpoline: {starts: [spectre_v2], shows: {spectre_v2: 'IBRS \+ Retpolines'}}
    eibrs,lfence: {starts: [spectre_v2], shows: {spectre_v2: 'IBRS ?\+ ?LFENCE'}}
  spectre_v2_user:
    "off": {hides: {spectre_v2: "(IBPB|STIBP):? (conditional|forced)|IBPB:? always-on"}}
    "on": {shows: {spectre_v2: "IBPB:? always-on|STIBP:? forced"}}
    auto: {}
    prctl: {shows: {spectre_v2: conditional}}
    prctl,ibpb: {shows: {spectre_v2: "IBPB:? always-on"}}
    seccomp: {shows: {spectre_v2: conditional}, unseen: true}
    seccomp,ibpb: {shows: {spectre_v2: "IBPB:? always-on"}, unseen: true}
  spectre_bhi:
    "off": {hides: {spectre_v2: "BHI:? (BHI_DIS_S|SW loop)"}}
    "on": {shows: {spectre_v2: "BHI:? (BHI_DIS_S|SW loop|Retpoline|Not affected)"}}
    vmexit: {shows: {spectre_v2: "BHI:? (BHI_DIS_S|Vulnerable, KVM|Retpoline|Not affected)"}}
  nospec_store_bypass_disable:
    "": {stops: [spec_store_bypass]}
  spec_store_bypass_disable:
    "off": {stops: [spec_store_bypass]}
    "on": {starts: [spec_store_bypass], shows: {spec_store_bypass: disabled$}}
    auto: {}
    prctl: {starts: [spec_store_bypass], shows: {spec_store_bypass: via prctl$}}
    seccomp: {starts: [spec_store_bypass], shows: {spec_store_bypass: and seccomp}}
  l1tf:
    "off": {stops: [l1tf]}
    flush: {starts: [l1tf], hides: {l1tf: "VMX:? vulnerable"}}
    flush,nowarn: {starts: [l1tf], hides: {l1tf: "VMX:? vulnerable"}}
    flush,nosmt: {starts: [l1tf], hides: {l1tf: "VMX:? vulnerable"}, smt_off: [l1tf]}
    full: {starts: [l1tf], hides: {l1tf: "VMX:? (vulnerable|conditional)"}, smt_off: [l1tf]}
    full,force: {starts: [l1tf], hides: {l1tf: "VMX:? (vulnerable|conditional)"}, smt_off: [l1tf]}
  mds:
    "off": {stops: [mds]}
    full: {starts: [mds]}
    full,nosmt: {starts: [mds], smt_off: [mds]}
  tsx_async_abort:
    "off": {stops: [tsx_async_abort]}
    full: {starts: [tsx_async_abort]}
    full,nosmt: {starts: [tsx_async_abort], smt_off: [tsx_async_abort]}
  tsx:
    "off": {flags: {rtm: false}}
    "on": {flags: {rtm: true}}
    auto: {}
  kvm.nx_huge_pages:
    "off": {hides: {itlb_multihit: Split huge pages}, unseen: true}
    force: {hides: {itlb_multihit: "KVM: Vulnerable"}, unseen: true}
    auto: {}
    never: {hides: {itlb_multihit: Split huge pages}, unseen: true}
  kvm_intel.vmentry_l1d_flush:
    never: {unseen: true}
    cond: {unseen: true}
    always: {unseen: true}
  l1d_flush:
    "on": {unseen: true}
  srbds:
    "off": {stops: [srbds]}
  mmio_stale_data:
    "off": {stops: [mmio_stale_data]}
    full: {starts: [mmio_stale_data]}
    full,nosmt: {starts: [mmio_stale_data], smt_off: [mmio_stale_data]}
  retbleed:
    "off": {stops: [retbleed]}
    auto: {}
    force: {starts: [retbleed]}
    unret: {starts: [retbleed], shows: {retbleed: untrained return thunk}}
    ibpb: {starts: [retbleed], shows: {retbleed: IBPB}}
    stuff: {starts: [retbleed], shows: {retbleed: Stuffing}}
    nosmt: {smt_off: []}
    auto,nosmt: {smt_off: []}
    unret,nosmt: {starts: [retbleed], shows: {retbleed: untrained return thunk}, smt_off: []}
    ibpb,nosmt: {starts: [retbleed], shows: {retbleed: IBPB}, smt_off: []}
  spec_rstack_overflow:
    "off": {stops: [spec_rstack_overflow]}
    microcode: {shows: {spec_rstack_overflow: "[Mm]icrocode|SMT disabled"}}
    safe-ret: {shows: {spec_rstack_overflow: "^[^,]*[Ss]afe RET|SMT disabled"}}
    ibpb: {shows: {spec_rstack_overflow: IBPB$|SMT disabled}}
    ibpb-vmexit: {shows: {spec_rstack_overflow: IBPB on VMEXIT|Reduced Speculation|SMT disabled}}
  gather_data_sampling:
    "off": {stops: [gather_data_sampling]}
    force: {starts: [gather_data_sampling]}
  reg_file_data_sampling:
    "off": {stops: [reg_file_data_sampling]}
    "on": {starts: [reg_file_data_sampling]}
  indirect_target_selection:
    "off": {stops: [indirect_target_selection]}
    "on": {starts: [indirect_target_selection]}
    force: {starts: [indirect_target_selection]}
    vmexit: {starts: [indirect_target_selection]}
    stuff: {starts: [indirect_target_selection], shows: {indirect_target_selection: Stuffing}}
  tsa:
    "off": {stops: [tsa]}
    "on": {starts: [tsa]}
    user: {starts: [tsa], shows: {tsa: user/kernel}}
    vm: {starts: [tsa], shows: {tsa: VM}}
  vmscape:
    "off": {stops: [vmscape]}
    ibpb: {starts: [vmscape]}
    force: {starts: [vmscape]}
  # arm64
  kpti:
    "0": {stops: [meltdown], unseen: true} # KASLR turns it on where the line says Not affected
    "off": {stops: [meltdown], unseen: true}
    "1": {starts: [meltdown], unseen: true}
    "on": {starts: [meltdown], unseen: true}
  nospectre_bhb:
    "": {hides: {spectre_v2: ", BHB"}}
  ssbd:
    force-off: {stops: [spec_store_bypass]}
    force-on: {starts: [spec_store_bypass], unseen: true}
    kernel: {}
  # ppc64
  no_rfi_flush:
    "": {hides: {meltdown: RFI Flush}}
  no_entry_flush:
    "": {unseen: true}
  no_uaccess_flush:
    "": {unseen: true}
  no_stf_barrier:
    "": {stops: [spec_store_bypass]}

# tsx= decides what programs may use, so it stays on the line unless a config sets it.
inherited: [tsx]

# mitigations=auto must leave these running on an affected x86 CPU.
on_by_default: [meltdown, spectre_v2]

# mitigations=auto,no_user_kernel,...: a mitigation stops once all its vectors are off.
attack_vectors:
  - vectors: [no_user_kernel]
    stops: [meltdown, spectre_v1]
  - vectors: [no_user_kernel, no_guest_host]
    stops: [spectre_v2, retbleed, l1tf, indirect_target_selection]
  - vectors: [no_guest_host]
    stops: [vmscape]
  - vectors: [no_user_user]
    stops: [spec_store_bypass]
  - vectors: [no_user_kernel, no_user_user, no_guest_host, no_guest_guest]
    stops: [mds, tsx_async_abort, mmio_stale_data, reg_file_data_sampling, srbds, tsa, spec_rstack_overflow]
  - vectors: [no_user_kernel, no_user_user, no_guest_host, no_guest_guest, no_cross_thread]
    stops: [gather_data_sampling]

# What people type for an option. The kernel would ignore these without a word.
mistaken_for:
  meltdown: pti
  nomeltdown: nopti
  spectre_v1: nospectre_v1
  spec_store_bypass: spec_store_bypass_disable
  ssb: spec_store_bypass_disable
  taa: tsx_async_abort
  mmio: mmio_stale_data
  srso: spec_rstack_overflow
  gds: gather_data_sampling
  rfds: reg_file_data_sampling
  its: indirect_target_selection
  bhi: spectre_bhi
  itlb_multihit: kvm.nx_huge_pages
  smt: nosmt
  noht: nosmt
# Real options that are one letter away from ours.
not_misspelt: [nosmp, psi, tsc, pci, md, nopat, nopcid, nosmap, nosmep, tsx_ctrl]
# Tokens with which a host stops at its console.
strands: '^(single|S|s|1|emergency|rescue|_b|(rd\.)?break(=.*)?|(rd)?init=.*sh|(rd\.)?systemd\.unit=(rescue|emergency).*)$'
