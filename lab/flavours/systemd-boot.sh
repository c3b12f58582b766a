# shellcheck shell=bash disable=SC2034,SC2154 # build-flavour and first-boot share these variables
# systemd-boot with kernel-install's entries and no default set, beside the files of an earlier GRUB.
firmware=uefi initrd=yes
packages=(systemd-boot dosfstools)

install_loader() {
    local image
    update-grub
    mkfs.vfat -F 32 /dev/nvme0n1p2
    keep_mounted /dev/nvme0n1p2 /boot/efi vfat
    echo "$options" >/etc/kernel/cmdline
    bootctl install
    echo 'timeout 0' >/boot/efi/loader/loader.conf
    for image in /boot/vmlinuz-*; do
        kernel-install add "${image#*-}" "$image" "/boot/initrd.img-${image#*-}"
    done
    # As on Debian, whose kernel-install then copies /proc/cmdline.
    rm /etc/kernel/cmdline
}
