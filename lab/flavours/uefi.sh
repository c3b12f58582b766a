# shellcheck shell=bash disable=SC2034,SC2154 # build-flavour and first-boot share these variables
# Debian's GRUB under UEFI, a separate /boot, and root on LVM.
firmware=uefi root_on=lvm initrd=yes
packages=(grub-efi-amd64-bin efibootmgr dosfstools e2fsprogs)

install_loader() {
    separate_boot
    mkfs.vfat -F 32 /dev/nvme0n1p2
    keep_mounted /dev/nvme0n1p2 /boot/efi vfat
    grub-install --target=x86_64-efi --bootloader-id=debian
    update-grub
}
