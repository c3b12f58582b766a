---
# What the mitigations do to the CPU, and where a profile shows it. Several vulnerabilities can share one mechanism.
#
# lines:   by vulnerability, a pattern for the status lines that mean that it runs
# usual:   whether kernels choose it by default against those vulnerabilities
# process: the per-process control that turns it on
# symbols: the kernel functions that exist only for it
# paths:   the paths below in which it is inline, or `kernel` for anywhere in the kernel. Each has a rough cost in
#          nanoseconds for one pass. Those only rank hosts in the survey, and differ several times over between CPUs
mechanisms:
  PTI:
    lines: {meltdown: ""}
    usual: true
    symbols: [tramp_vectors, tramp_exit.*]
    paths: {entry: 150, switch: 50}
  IBRS:
    lines: {spectre_v2: "^Mitigation: IBRS"}
    paths: {entry: 400}
  buffer clearing:
    lines: {mds: Clear, tsx_async_abort: Clear, mmio_stale_data: Clear, reg_file_data_sampling: Clear, tsa: Clear}
    usual: true
    paths: {entry: 150}
  retpolines:
    lines: {spectre_v2: "^[^;]*[Rr]etpoline"}
    usual: true
    symbols: ["__x86_indirect_(call_|jump_)?thunk_.*"]
    paths: {kernel: 30}
  BHI clearing:
    lines: {spectre_v2: "BHI: SW loop|Mitigation: .*(?<!not )BHB"}
    symbols: [clear_bhb_loop, __bp_harden_el1_vectors]
    paths: {entry: 60}
  Retbleed's return thunk:
    lines: {retbleed: "^Mitigation: (untrained|Stuffing)"}
    usual: true
    symbols: [retbleed_return_thunk, retbleed_untrain_ret, zen_untrain_ret, call_depth_return_thunk]
    paths: {entry: 20, kernel: 80}
  SRSO's safe return:
    lines: {spec_rstack_overflow: Safe RET}
    usual: true
    symbols: ["srso_(alias_)?(safe_ret|return_thunk|untrain_ret)"]
    paths: {entry: 20, kernel: 100}
  Retbleed or SRSO:
    symbols: [entry_untrain_ret]
  ITS's thunks:
    lines: {indirect_target_selection: thunks}
    symbols: [its_return_thunk, __x86_indirect_its_thunk_.*]
    paths: {kernel: 20}
  IBPB on entry:
    lines: {retbleed: "^Mitigation: IBPB", spec_rstack_overflow: "^Mitigation: IBPB(?! on)"}
    paths: {entry: 2000}
  IBPB:
    lines: {spectre_v2: "IBPB: always-on", spec_rstack_overflow: IBPB on context switch}
    process: indirect_branch
    symbols: [entry_ibpb, write_ibpb, cond_mitigation]
    paths: {switch: 2000}
  RSB filling:
    lines: {spectre_v2: RSB filling}
    paths: {switch: 40}
  SSBD:
    lines: {spec_store_bypass: "Bypass disabled$"}
    process: store_bypass
    paths: {switch: 0}
  L1D flush:
    symbols: [vmx_l1d_flush]
  Spectre v2 for guests:
    symbols: [vmx_spec_ctrl_restore_host]
  NX huge pages:
    symbols: [kvm_recover_nx_lpages, kvm_recover_nx_huge_pages]

# These paths run with interrupts off, which a timer cannot sample. Its sample goes to the first function after them.
# So each list also has the functions that turn interrupts on again.
paths:
  entry:
    title: the kernel's entry and exit path
    symbols:
      - entry_SYS.*
      - syscall_return_via_sysret
      - error_(entry|return)
      - paranoid_(entry|exit)
      - swapgs_restore_regs_and_return_to_usermode
      - common_interrupt_return
      - native_irq_return_iret
      - asm_(exc|sysvec)_.*
      - el0(t_64)?_(svc|sync|da).*
      - ret_to_user
      - do_syscall_64
      - do_user_addr_fault
      - syscall_enter_from_user_mode.*
      - (syscall_|irqentry_)?exit_to_user_mode.*
      - \[return from a system call\]
  switch:
    title: the switch between processes
    symbols:
      - __switch_to(_asm|_xtra)?
      - switch_mm_irqs_off
      - _*speculation_ctrl_update.*
      - finish_task_switch
