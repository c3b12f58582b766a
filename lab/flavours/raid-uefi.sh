# shellcheck shell=bash disable=SC2034,SC2154 # build-flavour and first-boot share these variables
# As Hetzner installs two disks under UEFI: the ESP is on RAID 1 too, with metadata 1.0 so that the firmware can read it.
disks=2 firmware=uefi root_on=raid initrd=yes
kernels=(linux-image-cloud-amd64) packages=(grub-efi-amd64-bin dosfstools e2fsprogs)

install_loader() {
    mirror 3 1.2
    separate_boot /dev/md3
    mirror 2 1.0
    mkfs.vfat -F 32 /dev/md2
    keep_mounted /dev/md2 /boot/efi vfat
    grub-install --target=x86_64-efi --removable --no-nvram
    update-grub
}
