# shellcheck shell=bash disable=SC2034,SC2154 # build-flavour and first-boot share these variables
# As proxmox-boot-tool lays out GRUB: a copy of /boot on each of two unmounted ESPs. The BIOS starts the second.
packages=(dosfstools)

install_loader() {
    local esp
    # The copy in the root file system stays, as on Proxmox, and is never read.
    update-grub
    for esp in /dev/nvme0n1p2 /dev/nvme0n1p3; do
        mkfs.vfat -F 32 "$esp"
        blkid -p -o value -s UUID "$esp" >>/etc/kernel/proxmox-boot-uuids
        mount "$esp" /mnt
        cp /boot/vmlinuz-* /mnt
        mount --bind /mnt /boot
        grub-install /dev/nvme0n1
        update-grub
        umount /boot /mnt
    done
}
