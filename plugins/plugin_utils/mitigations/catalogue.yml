---
# What Sidelab knows about Linux's vulnerability files and the options behind them.
# Patterns are regular expressions, searched in the status line once wordings.yml has put it into today's words.
# lscpu drops the colons, hence ":?".

# title:      the name that people know
# cves:       its CVE numbers. threats.yml has those of parts, such as BHI
# switch_off: the option that turns off this mitigation
# attempted:  the line says Vulnerable, yet the mitigation's code runs and costs time
# free:       the line says Mitigation, yet nothing runs that an option could stop
# locked:     the mitigation runs, and its own option cannot stop it
# volatile:   a part that changes within one boot, as KVM is loaded and used
vulnerabilities:
  meltdown:
    title: Meltdown
    cves: [CVE-2017-5754]
    switch_off: pti=off
  spectre_v1:
    title: Spectre v1
    cves: [CVE-2017-5753, CVE-2019-1125]
    switch_off: nospectre_v1
    free: "^Mitigation: (Load fences, )?__user pointer sanitization$|Load fences"
  spectre_v2:
    title: Spectre v2
    cves: [CVE-2017-5715]
    switch_off: spectre_v2=off
    attempted: "^Vulnerable: (LFENCE|eIBRS|Minimal|Retpoline|Unprivileged eBPF)"
    free: "^Mitigation: CSV2(, but not BHB)?$"
    # The firmware's choice on POWER, and the hardware's on s390.
    locked: "^Mitigation: (Indirect branch (serialisation .kernel only.|cache disabled)(, )?|etokens)+$"
    volatile: " - vulnerable module loaded"
  spec_store_bypass:
    title: Speculative store bypass
    cves: [CVE-2018-3639]
    switch_off: spec_store_bypass_disable=off
  l1tf:
    title: L1TF (Foreshadow)
    cves: [CVE-2018-3620, CVE-2018-3646]
    switch_off: l1tf=off
    free: "PTE Inversion($|; VMX:? (vulnerable|EPT disabled|flush not necessary))"
    volatile: "; VMX.*"
  mds:
    title: MDS (ZombieLoad)
    cves: [CVE-2018-12126, CVE-2018-12127, CVE-2018-12130, CVE-2019-11091]
    switch_off: mds=off
    attempted: attempted
  tsx_async_abort:
    title: TSX asynchronous abort
    cves: [CVE-2019-11135]
    switch_off: tsx_async_abort=off
    attempted: attempted
    free: TSX disabled
  itlb_multihit:
    title: iTLB multihit
    cves: [CVE-2018-12207]
    free: VMX (disabled|unsupported)
    volatile: "^KVM: .*"
  srbds:
    title: SRBDS (CrossTalk)
    cves: [CVE-2020-0543]
    switch_off: srbds=off
    free: TSX disabled
  mmio_stale_data:
    title: MMIO stale data
    cves: [CVE-2022-21123, CVE-2022-21125, CVE-2022-21166]
    switch_off: mmio_stale_data=off
    attempted: attempted
  retbleed:
    title: Retbleed
    cves: [CVE-2022-29900, CVE-2022-29901]
    switch_off: retbleed=off
    attempted: non-AMD|Stuffing on AMD
    locked: Enhanced IBRS
  spec_rstack_overflow:
    title: SRSO (Inception)
    cves: [CVE-2023-20569]
    switch_off: spec_rstack_overflow=off
    attempted: Safe RET, no microcode
    free: "^Mitigation: SMT disabled"
  gather_data_sampling:
    title: GDS (Downfall)
    cves: [CVE-2022-40982]
    switch_off: gather_data_sampling=off
    locked: \(locked\)
  reg_file_data_sampling:
    title: RFDS
    cves: [CVE-2023-28746]
    switch_off: reg_file_data_sampling=off
  ghostwrite:
    title: GhostWrite
    cves: [CVE-2024-44067]
  indirect_target_selection:
    title: Indirect target selection
    cves: [CVE-2024-28956]
    switch_off: indirect_target_selection=off
  old_microcode:
    title: Old microcode
  tsa:
    title: Transient scheduler attacks
    cves: [CVE-2024-36350, CVE-2024-36357]
    switch_off: tsa=off
  vmscape:
    title: VMSCAPE
    cves: [CVE-2025-40300]
    switch_off: vmscape=off
    locked: IBPB on VMEXIT # the barrier is SRSO's or Retbleed's

# Parts of a Mitigation line that leave something open.
open_parts: "vulnerable|but not BHB|un(protected|mitigated)|not (protected|mitigated)"
# Lines under which a `,nosmt` suffix leaves SMT on.
smt_is_safe: TSX disabled|SMT mitigated
# What mitigations=off leaves running, by architecture: KVM's module options and KASLR decide these.
survives_off:
  x86_64: {itlb_multihit: Split huge pages, l1tf: cache flushes}
  aarch64: {meltdown: PTI|Not affected}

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
# forces:        the CPU must count as affected, whether or not it is
# about:         the vulnerability that it belongs to, where none of the above names one
# flags:         CPU flags that must be present or absent. On arm64 the kernel's log shows `pti`
# offers:        CPU flags that it turns on, on a CPU that has them
# needs:         CPU features without which the kernel ignores it silently
# kvm:           patterns for KVM's module parameters
# since, until:  the first Linux that has it, and the first that no longer does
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
    "on": {starts: [spectre_v2], hides: {spectre_v2: "IBPB:? (conditional|disabled)"}}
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
    auto: {about: [spectre_v2]}
    prctl: {shows: {spectre_v2: conditional}}
    prctl,ibpb: {shows: {spectre_v2: "IBPB:? always-on"}}
    seccomp: {shows: {spectre_v2: conditional}, unseen: true}
    seccomp,ibpb: {shows: {spectre_v2: "IBPB:? always-on"}, unseen: true}
  spectre_bhi:
    "off": {hides: {spectre_v2: "BHI:? (BHI_DIS_S|SW loop)"}}
    "on": {shows: {spectre_v2: "BHI:? (BHI_DIS_S|SW loop|Retpoline|Not affected)"}}
    vmexit: {shows: {spectre_v2: "BHI:? (BHI_DIS_S|Vulnerable, KVM|Retpoline|Not affected)"}, since: "6.11"}
    # Only in the first BHI patches, of April 2024.
    auto: {shows: {spectre_v2: "BHI:? (BHI_DIS_S|Vulnerable, KVM|Retpoline|Not affected)"}, until: "6.9"}
  nospec_store_bypass_disable:
    "": {stops: [spec_store_bypass]}
  spec_store_bypass_disable:
    "off": {stops: [spec_store_bypass]}
    "on": {starts: [spec_store_bypass], shows: {spec_store_bypass: disabled$}}
    auto: {about: [spec_store_bypass]}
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
    "on": {offers: [rtm]}
    auto: {hides: {tsx_async_abort: "Clear CPU buffers|^Vulnerable"}}
  kvm.nx_huge_pages:
    "off": {hides: {itlb_multihit: Split huge pages}, kvm: {nx_huge_pages: N|never}, unseen: true}
    force: {hides: {itlb_multihit: "KVM: Vulnerable"}, kvm: {nx_huge_pages: "Y"}, about: [itlb_multihit], unseen: true}
    auto: {about: [itlb_multihit]}
    never: {hides: {itlb_multihit: Split huge pages}, kvm: {nx_huge_pages: N|never}, unseen: true}
  kvm_intel.vmentry_l1d_flush:
    never: {kvm: {vmentry_l1d_flush: never|EPT disabled|not required}, unseen: true}
    cond: {kvm: {vmentry_l1d_flush: cond|EPT disabled|not required}, about: [l1tf], unseen: true}
    always: {kvm: {vmentry_l1d_flush: always|EPT disabled|not required}, about: [l1tf], unseen: true}
  l1d_flush:
    "on": {needs: [flush_l1d], since: "5.15", unseen: true}
  srbds:
    "off": {stops: [srbds]}
  mmio_stale_data:
    "off": {stops: [mmio_stale_data]}
    full: {starts: [mmio_stale_data]}
    full,nosmt: {starts: [mmio_stale_data], smt_off: [mmio_stale_data]}
  retbleed:
    "off": {stops: [retbleed]}
    auto: {about: [retbleed]}
    unret: {starts: [retbleed], shows: {retbleed: untrained return thunk}}
    ibpb: {starts: [retbleed], shows: {retbleed: IBPB}}
    stuff: {starts: [retbleed], shows: {retbleed: Stuffing}, since: "6.2"}
    force: {forces: [retbleed], since: "6.2"}
    nosmt: {about: [retbleed], smt_off: []}
  spec_rstack_overflow:
    "off": {stops: [spec_rstack_overflow]}
    microcode: {shows: {spec_rstack_overflow: "no safe RET|IBPB on context switch|SMT disabled"}}
    safe-ret: {starts: [spec_rstack_overflow], shows: {spec_rstack_overflow: Safe RET|SMT disabled}}
    ibpb: {shows: {spec_rstack_overflow: IBPB$|SMT disabled}}
    ibpb-vmexit: {shows: {spec_rstack_overflow: IBPB on VMEXIT only$|Reduced Speculation|SMT disabled}}
  gather_data_sampling:
    "off": {stops: [gather_data_sampling]}
    force: {starts: [gather_data_sampling]}
  reg_file_data_sampling:
    "off": {stops: [reg_file_data_sampling]}
    "on": {starts: [reg_file_data_sampling]}
  indirect_target_selection:
    "off": {stops: [indirect_target_selection]}
    "on": {starts: [indirect_target_selection]}
    force: {starts: [indirect_target_selection], forces: [indirect_target_selection]}
    vmexit: {starts: [indirect_target_selection]}
    stuff: {starts: [indirect_target_selection], shows: {indirect_target_selection: Stuffing}, since: "6.2"}
  tsa:
    "off": {stops: [tsa]}
    "on": {starts: [tsa]}
    user: {starts: [tsa], shows: {tsa: user/kernel}}
    vm: {starts: [tsa], shows: {tsa: VM}}
  vmscape:
    "off": {stops: [vmscape]}
    ibpb: {starts: [vmscape]}
    force: {starts: [vmscape], forces: [vmscape]}
  # arm64
  kpti:
    # KASLR turns it on where the line says Not affected.
    "0": {stops: [meltdown], flags: {pti: false}, unseen: true}
    "1": {starts: [meltdown], flags: {pti: true}, unseen: true}
  nospectre_bhb:
    "": {hides: {spectre_v2: ", BHB"}, since: "6.1"}
  ssbd:
    force-off: {stops: [spec_store_bypass]}
    force-on: {starts: [spec_store_bypass], unseen: true}
    kernel: {about: [spec_store_bypass]}
  # ppc64
  no_rfi_flush:
    "": {hides: {meltdown: RFI Flush}}
  no_entry_flush:
    "": {unseen: true}
  no_uaccess_flush:
    "": {unseen: true}
  no_stf_barrier:
    "": {stops: [spec_store_bypass]}
  # s390: threads per core
  smt:
    "1": {smt_off: true}
    "2": {}

# Options that also take the kernel's words for false and true, and the values above that those mean.
booleans:
  kpti: ["0", "1"]
  kvm.nx_huge_pages: ["off", force]
# Values that go with any other value of their option, after a comma and in any order.
modifiers:
  retbleed: [force, nosmt]

# The options of other architectures, by the start of `uname -m`. x86 has all but those of `not_on_x86`.
architectures:
  aarch64: [mitigations, nosmt, kpti, nospectre_v2, nospectre_bhb, ssbd]
  ppc64:
    - mitigations
    - nosmt
    - nopti
    - nospectre_v1
    - nospectre_v2
    - spec_store_bypass_disable
    - nospec_store_bypass_disable
    - no_rfi_flush
    - no_entry_flush
    - no_uaccess_flush
    - no_stf_barrier
  s390: [mitigations, nosmt, smt, spectre_v2, nospectre_v2]
not_on_x86: [kpti, nospectre_bhb, ssbd, no_rfi_flush, no_entry_flush, no_uaccess_flush, no_stf_barrier, smt]
# Vendors' kernels that get options from much later releases.
backporting: '\.(el|amzn)\d|-\d{6}\.[\d.]+-'

# What the kernel logs when it rejects an option. module_utils/observe/kernel_log.py keeps these lines.
rejections:
  mitigations: Unsupported mitigations|Kernel compiled without mitigations
  spectre_v2: 'Spectre V2 : (unknown option|Ignoring unknown spectre_v2$|\S+ selected)'
  spectre_v2_user: "Spectre V2 : (Unknown user space|Ignoring unknown spectre_v2_user)"
  spectre_bhi: Ignoring unknown spectre_bhi
  spec_store_bypass_disable: "Speculative Store Bypass: "
  retbleed: "RETBleed: "
  indirect_target_selection: "ITS: "
  spec_rstack_overflow: "Speculative Return Stack Overflow: "
  tsa: "Transient Scheduler Attacks: "
  vmscape: "VMSCAPE: "
  tsx: "tsx: "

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

# What people type for an option. The kernel would ignore these silently.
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
not_misspelt: [nosmp, psi, tsc, pci, md, nopat, nopcid, nosmap, nosmep, tsx_ctrl, sti]
# Tokens with which a host stops at its console.
strands: '^(single|S|s|1|emergency|rescue|_b|(rd\.)?break(=.*)?|(rd)?init=.*sh|(rd\.)?systemd\.unit=(rescue|emergency).*)$'
