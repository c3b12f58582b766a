# shellcheck shell=bash disable=SC2034,SC2154 # build-flavour and first-boot share these variables
# /boot on RAID 1 under UEFI, and two plain ESPs with one UUID. The host mounts the one that GRUB finds last.
disks=2 firmware=uefi root_on=raid initrd=yes
kernels=(linux-image-cloud-amd64) packages=(grub-efi-amd64-bin dosfstools e2fsprogs)

install_loader() {
    local esp
    mirror 3 1.2
    separate_boot /dev/md3
    for esp in /dev/nvme{0,1}n1p2; do
        mkfs.vfat -F 32 -i 51DE1AB0 "$esp"
        mount "$esp" /mnt
        grub-install --target=x86_64-efi --efi-directory=/mnt --removable --no-nvram
        umount /mnt
    done
    keep_mounted /dev/nvme1n1p2 /boot/efi vfat
    update-grub
}
