---
# Every status line that Sidelab knows, from the source of Linux 5.10 to 7.3 and from older and vendors' kernels.
# A line is one of a vulnerability's `states`, then any of its `fields`. Each field starts with its separator.
# A line with other case or punctuation is known too. It is respelt as it stands here before any rule reads it.
# `renamed` turns an old wording (a regular expression) into today's for the same state.

any:
  states:
    - Not affected
    - Vulnerable
    - "Vulnerable: No microcode"
    - "Unknown: Dependent on hypervisor status"
    # Sidelab's own words for Windows' reports.
    - "Vulnerable: Mitigation not active"
    - "Vulnerable: Microcode present but mitigation not active"
    - "Vulnerable: this Windows lacks the update"
    - "Unknown: this Windows lacks the update"
    - "Unknown: the output does not say"

meltdown:
  states:
    - "Mitigation: PTI"
    - Unknown (XEN PV detected, hypervisor mitigation required)
    - "Mitigation: RFI Flush" # POWER
    - "Vulnerable: L1D private per thread"
    - "Mitigation: L1D private per thread"
    - "Mitigation: KVA shadow" # Windows
    - "Unknown: the CPU claims no immunity, yet Windows sees no need for KVA shadow"
  fields: [", L1D private per thread", " with PCID", " without PCID"]
  renamed:
    "^Mitigation: L1D private": "Vulnerable: L1D private"

spectre_v1:
  states:
    - "Mitigation: usercopy/swapgs barriers and __user pointer sanitization"
    - "Mitigation: __user pointer sanitization"
    - "Vulnerable: __user pointer sanitization and usercopy barriers only; no swapgs barriers"
    # Red Hat
    - "Mitigation: Load fences"
    - "Vulnerable: Load fences, __user pointer sanitization and usercopy barriers only; no swapgs barriers"
    # Ubuntu
    - "Mitigation: OSB (observable speculation barrier, Intel v6)"
  fields:
    - ", __user pointer sanitization"
    - ", usercopy/swapgs barriers and __user pointer sanitization"
    - ", ori31 speculation barrier enabled"

spectre_v2:
  states:
    - "Mitigation: Retpolines"
    - "Mitigation: IBRS"
    - "Mitigation: Enhanced IBRS"
    - "Mitigation: Enhanced / Automatic IBRS"
    - "Mitigation: LFENCE"
    - "Vulnerable: LFENCE"
    - "Vulnerable: eIBRS with unprivileged eBPF"
    - "Vulnerable: eIBRS+LFENCE with unprivileged eBPF and SMT"
    # Before 5.17
    - "Mitigation: Full generic retpoline"
    - "Mitigation: Full AMD retpoline"
    - "Vulnerable: Minimal generic ASM retpoline"
    - "Vulnerable: Minimal AMD ASM retpoline"
    # Red Hat
    - "Mitigation: Full retpoline"
    - "Mitigation: IBRS (kernel)"
    - "Mitigation: IBRS (kernel and user space)"
    - "Mitigation: Full retpoline and IBRS (user space)"
    - "Mitigation: IBP disabled"
    - "Vulnerable: Minimal ASM retpoline"
    - "Vulnerable: Retpoline without IBPB"
    - "Vulnerable: Retpoline on Skylake+"
    - "Vulnerable: Retpoline with unsafe module(s)"
    # arm64
    - "Mitigation: CSV2"
    - "Mitigation: Branch predictor hardening"
    - "Vulnerable: Unprivileged eBPF enabled"
    # POWER
    - "Mitigation: Indirect branch serialisation (kernel only)"
    - "Mitigation: Indirect branch cache disabled"
    - "Mitigation: Software count cache flush"
    - "Mitigation: Branch predictor state flush"
    # s390
    - "Mitigation: etokens"
    - "Mitigation: execute trampolines"
    - "Mitigation: limited branch prediction"
    # Windows
    - "Mitigation: Retpoline"
    - "Mitigation: Branch prediction barriers"
  fields:
    - " + Retpolines"
    - " + LFENCE"
    - "; IBPB"
    - "; IBPB (Intel v4)" # Ubuntu
    - "; IBPB: always-on"
    - "; IBPB: conditional"
    - "; IBPB: disabled"
    - "; IBRS_FW"
    - "; STIBP"
    - "; STIBP: forced"
    - "; STIBP: always-on"
    - "; STIBP: conditional"
    - "; STIBP: disabled"
    - "; RSB filling"
    - "; PBRSB-eIBRS: SW sequence"
    - "; PBRSB-eIBRS: Vulnerable"
    - "; PBRSB-eIBRS: Not affected"
    - "; BHI: Not affected"
    - "; BHI: BHI_DIS_S"
    - "; BHI: SW loop"
    - "; BHI: Retpoline"
    - "; BHI: Vulnerable"
    - "; BHI: Syscall hardening"
    - " (Syscall hardening enabled)"
    - ", KVM: SW loop"
    - " - vulnerable module loaded"
    - ", BHB"
    - ", but not BHB"
    - ", Indirect branch cache disabled"
    - ", Software link stack flush"
    - " (hardware accelerated)"
    # Windows
    - " + Enhanced IBRS"
    - "; user to kernel: on"
    - "; user to kernel: off"
    - "; BHI: on"
    - " (disabled by system policy)"
  renamed:
    "^Mitigation: (LFENCE|Full AMD retpoline)": "Vulnerable: LFENCE"
    "BHI(:?) Syscall hardening": 'BHI\1 Vulnerable'

spec_store_bypass:
  states:
    - "Mitigation: Speculative Store Bypass disabled"
    - "Mitigation: Kernel entry/exit barrier" # POWER
  fields: [" via prctl", " and seccomp", " (eieio)", " (hwsync)", " (fallback)", " system-wide"]

l1tf:
  states:
    - "Mitigation: PTE Inversion"
    - "Mitigation: Page Table Inversion" # the first patches
    # POWER
    - "Mitigation: RFI Flush"
    - "Vulnerable: L1D private per thread"
    - "Mitigation: L1D private per thread"
  fields:
    - "; VMX: vulnerable"
    - "; VMX: conditional cache flushes"
    - "; VMX: cache flushes"
    - "; VMX: EPT disabled"
    - "; VMX: flush not necessary"
    - ", SMT vulnerable"
    - ", SMT disabled"
    - ", L1D private per thread"
    # The first patches name SMT first.
    - "; VMX: SMT vulnerable"
    - "; VMX: SMT disabled"
    - ", L1D vulnerable"
    - ", L1D conditional cache flushes"
    - ", L1D cache flushes"
    - ", L1D EPT disabled"
  renamed:
    "^Mitigation: L1D private": "Vulnerable: L1D private"
    Page Table Inversion: PTE Inversion
    'VMX: SMT \w+, L1D EPT disabled': "VMX: EPT disabled"
    "VMX: SMT vulnerable, L1D vulnerable": "VMX: vulnerable"
    'VMX: (SMT \w+), L1D ([\w ]+)': 'VMX: \2, \1'

mds: &buffers
  states:
    - "Mitigation: Clear CPU buffers"
    - "Vulnerable: Clear CPU buffers attempted, no microcode"
    - "Mitigation: TSX disabled"
    - "Unknown: No mitigations"
  fields: ["; SMT vulnerable", "; SMT disabled", "; SMT mitigated", "; SMT Host state unknown"]
tsx_async_abort: *buffers
mmio_stale_data: *buffers

itlb_multihit:
  states:
    - "KVM: Mitigation: Split huge pages"
    - "KVM: Mitigation: VMX disabled"
    - "KVM: Mitigation: VMX unsupported"
    - "KVM: Vulnerable"
    - Processor vulnerable

srbds:
  states: ["Mitigation: Microcode", "Mitigation: TSX disabled"]

retbleed:
  states:
    - "Mitigation: untrained return thunk"
    - "Mitigation: IBPB"
    - "Mitigation: IBRS"
    - "Mitigation: Enhanced IBRS"
    - "Mitigation: Stuffing"
    - "Vulnerable: untrained return thunk / IBPB on non-AMD based uarch"
    - "Vulnerable: untrained return thunk on non-Zen uarch"
    - "Mitigation: Branch confusion mitigation" # Windows
  fields: ["; SMT vulnerable", "; SMT disabled", "; SMT enabled with STIBP protection", " (locked)"]
  renamed:
    on non-Zen uarch: / IBPB on non-AMD based uarch

spec_rstack_overflow:
  states:
    - "Mitigation: Safe RET"
    - "Mitigation: IBPB"
    - "Mitigation: IBPB on VMEXIT only"
    - "Mitigation: IBPB on context switch"
    - "Mitigation: Reduced Speculation"
    - "Mitigation: SMT disabled"
    - "Vulnerable: Safe RET, no microcode"
    - "Vulnerable: Microcode, no safe RET"
    # Before 6.7
    - Vulnerable, no microcode # with this punctuation, the mitigation was turned off
    - "Mitigation: safe RET, no microcode"
    - "Mitigation: microcode"
    - "Mitigation: microcode, no microcode"
    - "Mitigation: Return address mitigation" # Windows
  fields: [" (locked)"]
  renamed:
    "^Mitigation: safe RET, no microcode": "Vulnerable: Safe RET, no microcode"
    "^Mitigation: safe RET": "Mitigation: Safe RET"
    "^Mitigation: microcode, no microcode": "Vulnerable: No microcode"
    '^Mitigation: microcode(?=$| \(locked\))': "Vulnerable: Microcode, no safe RET"

gather_data_sampling:
  states: ["Mitigation: Microcode", "Mitigation: AVX disabled, no microcode"]
  fields: [" (locked)"]

reg_file_data_sampling:
  states: ["Mitigation: Clear Register File"]
  fields: [" (locked)"]

ghostwrite:
  states: ["Mitigation: xtheadvector disabled"]

indirect_target_selection:
  states:
    - "Mitigation: Aligned branch/return thunks"
    - "Mitigation: Retpolines, Stuffing RSB"
    - "Mitigation: Vulnerable, KVM: Not affected"

old_microcode:
  states: ["Unknown: running under hypervisor"]

tsa:
  states: ["Mitigation: Clear CPU buffers", "Vulnerable: Clear CPU buffers attempted, no microcode"]
  fields: [": user/kernel boundary", ": VM"]

vmscape:
  states: ["Mitigation: IBPB before exit to userspace", "Mitigation: IBPB on VMEXIT"]
