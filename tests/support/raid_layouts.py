"""Hosts with two disks, as Hetzner installs them, and Ubuntu's cloud image."""

from pathlib import Path

from ansible_collections.sidelab.fleet.plugins.module_utils.bootloaders.disks import ESP

from support.layouts import DEBIAN, grub_files, running
from support.loaders import OLD, mounted, partition
from support.project import CHECKOUT

SUPERBLOCK = b"md's superblock, and the array's data"
ARRAYS = (("/", "ext4", "md3"), ("/boot", "ext3", "md2"))


def mirror(number, version="1.2", kind="0xfd"):
    """The array mdN, of both disks' partition N."""
    files = {f"sys/class/block/md{number}/md/degraded": "0"}
    for disk in ("sda", "sdb"):
        name = f"{disk}{number}"
        files |= partition(number, kind, disk) | {
            f"dev/{name}": bytes(4096) + SUPERBLOCK,
            f"probed/{name}": f"UUID=array-{number}\nUUID_SUB=member-{name}\nVERSION={version}\n"
            f"TYPE=linux_raid_member\nPART_ENTRY_TYPE={kind}\n",
            f"sys/block/{disk}/{name}/holders/md{number}": "",
            f"sys/class/block/md{number}/slaves/{name}": Path(f"../../../../block/{disk}/{name}"),
        }
    return files


RAID_BIOS = {
    **grub_files("boot", ""),
    **running(f"BOOT_IMAGE=/vmlinuz-{OLD} root=/dev/x ro"),
    **mirror(2),
    **mirror(3),
    **mounted(*ARRAYS),
}
FIRMWARE_FILE = {"boot/efi/EFI/BOOT/BOOTX64.EFI": ""}
RAID_UEFI = RAID_BIOS | FIRMWARE_FILE | mirror(1, "1.0", ESP[0]) | mounted(*ARRAYS, ("/boot/efi", "vfat", "md1"))
ALL_AT_THE_END = mirror(2, "1.0") | mirror(3, "0.90.0")
TWIN_ESPS = {
    **RAID_BIOS,
    **partition(1, disk="sda"),
    **partition(1, disk="sdb"),
    **mounted(*ARRAYS, ("/twin", "vfat", "sda1"), ("/boot/efi", "vfat", "sdb1")),
    "twin/EFI/BOOT/BOOTX64.EFI": "",
    **FIRMWARE_FILE,
}
UBUNTU_CONFIG = (CHECKOUT / "lab/flavours/files/ubuntu.cfg").read_text()
UBUNTU_LINE = f"BOOT_IMAGE=/boot/vmlinuz-{OLD} root=PARTUUID=1 ro"
UBUNTU = DEBIAN | {
    "boot/grub/grub.cfg": UBUNTU_CONFIG.replace("@RELEASE@", OLD).replace("@PARTUUID@", "1").replace("@OPTIONS@", "ro")
}
