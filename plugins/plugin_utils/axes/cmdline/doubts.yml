---
# Options that a kernel has, and will still not obey on some hosts. The plan names them before any reboot.
# option: a regular expression for the whole option
# lines:  patterns that the host's status lines must all have. lscpu drops the colons, hence ":?"
# has, lacks: CPU features or flags that the host must have, or lack
# beside: another option of the config that stands in its way
# unless: another option of the config that makes it work
- option: spectre_v2=eibrs.*
  lacks: ibrs_enhanced
  why: needs a CPU with Enhanced IBRS
- option: spectre_v2=ibrs
  lacks: intel
  why: works only on Intel's CPUs
- option: spectre_v2=ibrs
  lacks: ibrs
  why: needs microcode with IBRS
- option: spectre_v2_user=(on|prctl|seccomp).*|retbleed=.*ibpb.*|vmscape=(ibpb|force)
  lacks: ibpb
  why: needs microcode with IBPB
- option: spec_store_bypass_disable=(on|prctl|seccomp)
  lines: {spec_store_bypass: ^Vulnerable}
  lacks: ssbd
  why: needs microcode with SSBD
- option: &fields spectre_v2_user=(on|prctl|seccomp).*|spectre_bhi=(on|vmexit)
  lines: {spectre_v2: eBPF|LFENCE$}
  why: cannot be seen in this host's short spectre_v2 line
- option: *fields
  beside: spectre_v2=retpoline,(lfence|amd)
  why: cannot be seen beside LFENCE, for which older kernels print a short spectre_v2 line
- option: spectre_bhi=auto
  lines: {spectre_v2: "^(?!.*Syscall hardening)"}
  why: is known only to kernels of April 2024
- option: retbleed=.*(unret|ibpb).*
  lines: {retbleed: "^(?!Not affected)"}
  has: intel
  why: is for AMD's CPUs, and the kernel reports IBRS instead
- option: retbleed=.*stuff.*
  lines: {retbleed: "^(?!Not affected)"}
  has: amd
  why: is for Intel's CPUs
- option: retbleed=.*stuff.*|indirect_target_selection=stuff
  has: ibrs_enhanced
  unless: spectre_v2=(eibrs,)?retpoline(,generic)?
  why: needs retpolines. Add spectre_v2=retpoline
- option: spec_rstack_overflow=(microcode|ibpb.*)
  lines: {spec_rstack_overflow: "[Nn]o microcode"}
  why: needs newer microcode
- option: spec_rstack_overflow=safe-ret
  lines: {spec_rstack_overflow: VMEXIT|Reduced Speculation}
  has: srso_user_kernel_no
  why: is not used on this CPU, whose kernel needs no protection from processes
- option: tsa=(user|vm)
  lines: {tsa: "[Nn]o microcode"}
  why: needs newer microcode
- option: tsa=on
  lines: {tsa: No microcode}
  why: needs newer microcode
- option: tsa=on
  lines: {tsa: attempted}
  lacks: hypervisor
  why: needs newer microcode
- option: reg_file_data_sampling=on
  lines: {reg_file_data_sampling: No microcode}
  why: needs newer microcode
- option: gather_data_sampling=force
  lines: {gather_data_sampling: ^Unknown}
  why: does nothing in a virtual machine
- option: tsx=(off|auto)
  lines: {mds: "^(?!Not affected)"}
  has: rtm
  why: needs a switch that CPUs with the MDS flaw do not have
- option: l1d_flush=on
  lacks: flush_l1d
  why: needs a CPU that can flush its L1 data cache
- option: nospectre_v2
  lines: {spectre_v2: "CSV2, BHB"}
  unless: nospectre_bhb|mitigations=off
  why: leaves BHB's mitigation on. Add nospectre_bhb, or use mitigations=off
