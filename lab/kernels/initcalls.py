"""The kernel's initcalls that a boot skips, to save time. None has to do with mitigations.

To find more, boot with `initcall_debug`. A kernel ignores the names that it does not have.
"""

_SLOW = """
    ftrace_check_for_weak_functions trace_eval_init tracer_init_tracefs init_kprobe_trace cubictcp_register
    inet6_init crypto_kdf108_init load_system_certificate_list slab_sysfs_init slab_late_init
    param_sysfs_builtin_init vga_arb_device_init cmos_init init_ima sha1_mod_init sha256_mod_init crc32_mod_init
    crc_t10dif_mod_init blake2s_mod_init aes_mod_init gf128hash_mod_init damon_stat_init damon_va_initcall
    crypto_algapi_init ksm_init hugetlb_init nvme_core_init jent_mod_init init_encrypted crypto_hkdf_module_init
    crc64_rocksoft_mod_init tcp_congestion_default
"""
# The first of these to run parses all of the kernel's BPF type information, so nothing is saved unless all are skipped.
_PARSING_BTF = """
    bpf_tcp_ca_kfunc_init bpf_rstat_kfunc_init bpf_key_sig_kfuncs_init bpf_dummy_struct_ops_init bpf_qdisc_kfunc_init
    bpf_kfunc_init bpf_prog_test_run_init bpf_fs_kfuncs_init bpf_kprobe_multi_kfuncs_init bpf_mptcp_kfunc_init
    bpf_ksock_kfunc_init bpf_trace_kfuncs_init bpf_memcontrol_init kfunc_init cpumask_kfunc_init crypto_kfunc_init
    rqspinlock_register_kfuncs io_uring_bpf_init scx_init wakeup_sources_init init_subsystem fsverity_init
    xdp_metadata_init
"""
# Since 6.12, IPv4 parses it too. `newest` keeps IPv4 all the same: a new initcall that needs it would panic.
_IPV4 = "inet_init inet_blackhole_dev_init"
_SERIES_WITHOUT_IPV4 = ("6.12", "6.17")


def list_skipped_initcalls(series: str) -> list[str]:
    return f"{_SLOW} {_PARSING_BTF} {_IPV4 if series in _SERIES_WITHOUT_IPV4 else ''}".split()
