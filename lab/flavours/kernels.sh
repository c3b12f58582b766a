# shellcheck shell=bash disable=SC2034,SC2154 # build-flavour and first-boot share these variables
# The base image's layout, with two kernels. As on any Debian, the newer is the default.

install_loader() {
    grub-install /dev/nvme0n1
    update-grub
}
