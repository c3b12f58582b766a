# shellcheck shell=bash disable=SC2034,SC2154 # build-flavour and first-boot share these variables
# As Hetzner installs two disks under BIOS: an MBR, no ESP, and swap, /boot and the root each on RAID 1.
disks=2 partition_table=dos root_on=raid initrd=yes
kernels=(linux-image-cloud-amd64) packages=(e2fsprogs)

install_loader() {
    mirror 2 1.2
    mkswap /dev/md2
    mirror 3 1.2
    separate_boot /dev/md3
    grub-install /dev/nvme0n1
    grub-install /dev/nvme1n1
    update-grub
}
