---
# Who might attack a host, in the kernel's own terms: its five attack vectors.
# Which vectors reach a vulnerability follows from `attack_vectors` in catalogue.yml.
vectors: [user_kernel, user_user, guest_host, guest_guest, cross_thread]

models:
  trusted_single_tenant:
    title: Trusted single tenant
    vectors: []
  untrusted_users:
    title: Untrusted users
    vectors: [user_kernel, user_user, cross_thread]
  untrusted_guests:
    title: Untrusted guests
    vectors: [guest_host, guest_guest, cross_thread]
  untrusted_users_and_guests:
    title: Untrusted users and guests
    vectors: [user_kernel, user_user, guest_host, guest_guest, cross_thread]

# Vulnerabilities that the kernel's controls do not cover. Any other one counts under every vector.
reach:
  itlb_multihit: [guest_host]
  ghostwrite: [user_kernel]

# CPU features that close a vector by themselves.
immunities:
  spec_rstack_overflow: {srso_user_kernel_no: user_kernel}

# The CVE numbers of parts that have their own.
cves:
  BHI: [CVE-2022-0001, CVE-2024-2201]
  BHB: [CVE-2022-23960]
  PBRSB: [CVE-2022-26373]

# CVE numbers that fit only some of a vulnerability's lines, each with a regular expression for those lines.
line_cves:
  spectre_v1: {CVE-2019-1125: swapgs}
  spectre_v2: {CVE-2022-0001: eIBRS.* eBPF, CVE-2022-23960: Unprivileged eBPF enabled}
  l1tf: {CVE-2018-3615: PTE Inversion|^Vulnerable$} # SGX, so not POWER's lines

# What a line that begins with Mitigation can still leave open.
# of:      the vulnerability; all of them if left out
# line:    a regular expression, searched in the status line. lscpu drops the colons, hence ":?"
# vectors: an attacker needs one of these
# smt:     and a sibling thread as well
# cmdline: only with this on the command line, as the same words are the default on CPUs that need no more
# when:    that condition in words, for `sidelab state`, which does not see the command line
# beside:  only where another vulnerability's line has this
# narrows: the line begins with Vulnerable, and yet only this part is open
# unsure:  the kernel cannot know, or does not say yet
# within:  a wider part, under which the kernel does not mention this one
parts:
  - {of: l1tf, line: SMT vulnerable, title: SMT, vectors: [guest_host], smt: true, within: guests}
  - {of: l1tf, line: "VMX:? vulnerable", title: guests, vectors: [guest_host]}
  - of: l1tf
    line: PTE Inversion$ # the rest appears only once KVM is loaded
    cmdline: (l1tf|mitigations)=off|vmentry_l1d_flush=never|no_user_kernel\S*no_guest_host|no_guest_host\S*no_user_kernel
    when: if the command line turns the L1D flush off
    title: guests
    vectors: [guest_host]
    unsure: true
  - of: l1tf
    line: PTE Inversion$
    beside: {itlb_multihit: VMX disabled} # it can run guests
    title: SMT
    vectors: [guest_host]
    smt: true
    within: guests
  - {of: spectre_v2, line: "BHI:? Vulnerable, KVM:? SW loop", title: BHI, vectors: [user_kernel]}
  - {of: spectre_v2, line: "BHI:? Vulnerable", title: BHI, vectors: [user_kernel, guest_host]}
  - {of: spectre_v2, line: "PBRSB-eIBRS:? Vulnerable", title: PBRSB, vectors: [guest_host]}
  - {of: spectre_v2, line: but not BHB, title: BHB, vectors: [user_kernel, guest_host]}
  - {of: spectre_v2, line: vulnerable module loaded, title: a module, vectors: [user_kernel, guest_host]}
  - {of: spectre_v2, line: "IBPB:? disabled", title: IBPB, vectors: [user_user, guest_guest]}
  - {of: spectre_v2, line: "STIBP:? disabled", title: STIBP, vectors: [user_user, guest_guest], smt: true}
  - {of: indirect_target_selection, line: "Vulnerable, KVM:? Not affected", title: users, vectors: [user_kernel]}
  - {of: tsa, line: user/kernel boundary, title: guests, vectors: [guest_host, guest_guest]}
  - {of: tsa, line: "buffers:? VM", title: users, vectors: [user_kernel, user_user]}
  - of: spec_rstack_overflow
    line: IBPB on VMEXIT only|Reduced Speculation
    cmdline: ibpb-vmexit|no_user_kernel
    when: unless the CPU itself is safe from them, as Zen 5 is
    title: users
    vectors: [user_kernel]
  - of: spec_rstack_overflow
    line: Microcode, no safe RET # the microcode makes IBPB work between processes and between guests
    beside: {spectre_v2: "IBPB:? (conditional|always-on)"}
    narrows: true
    title: ""
    vectors: [user_kernel, guest_host]
  - {line: SMT vulnerable, title: SMT, smt: true}
  - {line: SMT Host state unknown, title: SMT, smt: true, unsure: true}

# Parts that a line names only where kernel and microcode know of them.
newer_parts:
  spectre_v2: [BHI, BHB, PBRSB, IBPB]
