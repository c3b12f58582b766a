"""The kernel options whose values are known to hold no secret. The value of every other option is hidden.

Names are written with `_`, which the kernel does not tell from `-`. A name that ends in a dot stands for every
option of that module. Never list an option that can carry a URL, a login, a key or a command.
"""

from __future__ import annotations

_MITIGATIONS = """
    mitigations nosmt smt pti kpti spectre_v2 spectre_v2_user spectre_bhi spec_store_bypass_disable ssbd l1tf l1d_flush
    mds tsx tsx_async_abort srbds mmio_stale_data retbleed spec_rstack_overflow gather_data_sampling
    reg_file_data_sampling indirect_target_selection tsa vmscape
"""
_CPU = """
    maxcpus nr_cpus possible_cpus isolcpus nohz nohz_full rcu_nocbs irqaffinity kthread_cpus skew_tick preempt idle
    intel_pstate amd_pstate amd_prefcore clocksource tsc hpet highres clearcpuid setcpuid split_lock_detect mce
    nmi_watchdog softlockup_panic schedstats psi delayacct intel_idle. processor. cpuidle. cpufreq. rcupdate. rcutree.
    workqueue. microcode. kvm. kvm_intel. kvm_amd. kvm_arm.mode arm64. tuned.non_isolcpus
"""
_MEMORY = """
    transparent_hugepage transparent_hugepage_shmem thp_anon hugepages hugepagesz default_hugepagesz hugetlb_cma
    hugetlb_free_vmemmap numa numa_balancing mem memmap cma crashkernel swiotlb movablecore kernelcore
    memhp_default_state efi_fake_mem mem_encrypt init_on_alloc init_on_free page_poison page_alloc.shuffle slub_debug
    slab_debug debug_pagealloc swapaccount cgroup_enable cgroup_disable cgroup_no_v1 cgroup.memory zswap.
"""
_HARDENING = """
    selinux enforcing apparmor security lsm lockdown audit audit_backlog_limit fips vsyscall debugfs ibt cfi
    randomize_kstack_offset hardened_usercopy ia32_emulation module.sig_enforce random.trust_cpu
    random.trust_bootloader ima_policy ima_appraise ima_hash
"""
_DEVICES = """
    iommu iommu.passthrough iommu.strict intel_iommu amd_iommu intremap pci pcie_aspm pcie_ports pcie_acs_override acpi
    acpi_osi acpi_backlight acpi_enforce_resources efi reboot elevator raid net.ifnames net.naming_scheme biosdevname
    ipv6.disable initcall_blacklist module_blacklist modprobe.blacklist rd.driver.blacklist rd.driver.pre
    rd.blacklist mem_sleep_default libata. nvme. nvme_core. scsi_mod. usbcore. vfio_pci. i915. amdgpu. nouveau.
    nvidia_drm.
"""
_CONSOLE = """
    console earlycon earlyprintk loglevel log_buf_len consoleblank video vga fbcon splash vt. vconsole. printk.
    plymouth.enable rd.plymouth LANG udev.log_level rd.udev.log_level
"""
_BOOT = """
    panic oops rootfstype rootdelay rootwait resume_offset fsck.mode fsck.repair rd.lvm.lv rd.lvm.vg rd.md.uuid
    rd.luks.uuid rd.shell rd.emergency rd.timeout rd.retry rd.auto rd.lvm rd.md rd.dm rd.luks rd.neednet
    ignition.platform.id systemd.unified_cgroup_hierarchy systemd.show_status systemd.log_level systemd.log_target
"""
# The values of these options are words, numbers or lists of them.
PLAIN_NAMES = frozenset(f"{_MITIGATIONS}{_CPU}{_MEMORY}{_HARDENING}{_DEVICES}{_CONSOLE}{_BOOT}".split())
PLAIN_VALUE = r"[\w,.:/=+@$!^* -]*"

# These also have forms with a login, such as root=iscsi:user:password@host, so each lists its harmless forms.
_DISK = r"/dev/[\w/.:+=-]+|(PART)?(UUID|LABEL)=[\w/.=-]+|(ZFS=|zfs:)[\w/.-]+|[a-z0-9-]+"
# Hide a path that has a machine id, as systemd-boot's do. The id is part of the key for the digests.
_FILES = r"(?!.*[0-9a-f]{32})(\([\w,/-]+\))?[\w/\\.,+~@-]+"
_UNIT = r"[\w:.@\\-]+"
FORMS = {
    **dict.fromkeys(("root", "resume", "boot"), _DISK),
    **dict.fromkeys(("BOOT_IMAGE", "initrd", "init"), _FILES),
    **dict.fromkeys(("systemd.unit", "systemd.mask", "systemd.wants"), _UNIT),
    "rootflags": r"((subvol|subvolid|compress|data|errors)=[\w/@.:-]+(,|$)|[a-z_]+(,|$))*",
    "ip": r"dhcp6?|auto6|off|none",
}
