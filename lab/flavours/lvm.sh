# shellcheck shell=bash disable=SC2034,SC2154 # build-flavour and first-boot share these variables
# As Proxmox installs on ext4: /boot on LVM, where GRUB cannot write, and an ESP that a BIOS host never mounts.
root_on=lvm initrd=yes
packages=(dosfstools)

install_loader() {
    mkfs.vfat -F 32 /dev/nvme0n1p2
    grub-install /dev/nvme0n1
    update-grub
}
