"""The boot files of each family of hosts, running the older of two kernels."""

from pathlib import Path

from support.loaders import NEW, OLD, block, kernels, mounted, partition, variable
from support.project import CHECKOUT

RED_HAT_CONFIG = (CHECKOUT / "lab/flavours/files/red-hat.cfg").read_text()
SUSE_CONFIG = (CHECKOUT / "tests/fixtures/suse.cfg").read_text()
ROOT_FS = ("/", "ext4", "sda4")
ESP_FS = ("/boot/efi", "vfat", "sda2")
TWO_ESPS = (("/one", "vfat", "sda2"), ("/two", "vfat", "sda3"))


def debian_config(prefix):
    entries = "".join(
        f"menuentry '{release}' {{\nlinux {prefix}/vmlinuz-{release} root=/dev/x {options}\n"
        f"initrd {prefix}/intel-ucode.img {prefix}/initrd.img-{release}\n}}\n"
        for release, options in ((OLD, "ro"), (NEW, "single"))
    )
    return f"load_env\nsave_env next_entry\n{entries}source $prefix/custom.cfg\n"


def grub_files(folder, prefix):
    return {
        f"{folder}/grub/grub.cfg": debian_config(prefix),
        f"{folder}/grub/grubenv": block(),
        f"{folder}/intel-ucode.img": "",
        **kernels(folder),
    }


def running(line):
    return {"proc/cmdline": line, "proc/sys/kernel/osrelease": OLD}


def bls_entry(release):
    return (
        f"title Red Hat {release}\nlinux /vmlinuz-{release}\ninitrd /initramfs-{release}.img $tuned_initrd\n"
        "options $kernelopts $tuned_params\ngrub_users $grub_users\ngrub_arg --unrestricted\n"
    )


def systemd_entry(release):
    return f"options root=/dev/x\noptions ro\nlinux /k/vmlinuz-{release}\ninitrd /k/initrd.img-{release}\n"


DEBIAN = {
    **grub_files("boot", "/boot"),
    **running(f"BOOT_IMAGE=/boot/vmlinuz-{OLD} root=/dev/x ro"),
    **mounted(ROOT_FS),
}
BOOT_ON_LVM = {
    **DEBIAN,
    **partition(2),
    **partition(4, "lvm"),
    "sys/class/block/dm-0/dm/uuid": "LVM-1",
    "sys/class/block/dm-0/slaves/sda4": Path("../../../../block/sda/sda4"),
    **mounted(("/", "ext4", "dm-0"), ESP_FS),
    "boot/efi/EFI/proxmox/grub.cfg": "set prefix=($root)'/boot/grub'\nconfigfile $prefix/grub.cfg",
}
PROXMOX_GRUB = {
    **DEBIAN,
    **grub_files("one", ""),
    **grub_files("two", ""),
    **partition(2),
    **partition(3),
    "etc/kernel/proxmox-boot-uuids": "AAAA-0002\nDEAD-0000\nAAAA-0003\n",
    **running(f"BOOT_IMAGE=/vmlinuz-{OLD} root=/dev/x ro"),
    **mounted(("/", "zfs", "rpool"), *TWO_ESPS),
}
RED_HAT_ENVIRONMENT = (f"saved_entry=id-{OLD}", "kernelopts=root=/dev/x ro")
RED_HAT = {
    "boot/grub2/grub.cfg": RED_HAT_CONFIG,
    "boot/grub2/grubenv": block(*RED_HAT_ENVIRONMENT),
    **kernels("boot", "initramfs-{}.img"),
    **{f"boot/loader/entries/id-{release}.conf": bls_entry(release) for release in (OLD, NEW, "0-rescue")},
    **running(f"BOOT_IMAGE=(hd0,gpt3)/vmlinuz-{OLD} root=/dev/x ro skew_tick=1 nospectre_v1"),
    **mounted(ROOT_FS, ("/boot", "xfs", "sda3"), ESP_FS),
}
RED_HAT_8_UEFI = {
    **RED_HAT,
    "boot/efi/EFI/redhat/grub.cfg": RED_HAT_CONFIG,
    "boot/efi/EFI/redhat/grubenv": block(*RED_HAT_ENVIRONMENT),
    "boot/grub2/grubenv": Path("../efi/EFI/redhat/grubenv"),
    "sys/firmware/efi/fw_platform_size": "64",
}
SUSE = {
    "boot/grub2/grub.cfg": SUSE_CONFIG,
    "boot/grub2/grubenv": block("env_block=512+1"),
    **kernels("boot", "initrd-{}"),
    **running(f"BOOT_IMAGE=/boot/vmlinuz-{OLD} root=/dev/x ro"),
    **mounted(("/", "btrfs", "sda4")),
}
SYSTEMD_BOOT = {
    # What an earlier GRUB left.
    **DEBIAN,
    **partition(2),
    **kernels("boot/efi/k"),
    "boot/efi/loader/loader.conf": "default *-6.1.*",
    **{f"boot/efi/loader/entries/id-{release}.conf": systemd_entry(release) for release in (OLD, NEW)},
    **variable("LoaderInfo", "systemd-boot 252.39"),
    **variable("LoaderDevicePartUUID", "PART-2"),
    **running(f"initrd=\\k\\initrd.img-{OLD} root=/dev/x ro"),
    **mounted(ROOT_FS, ESP_FS),
}
