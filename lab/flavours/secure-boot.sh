# shellcheck shell=bash disable=SC2034,SC2154 # the builder shares these variables
# An ordinary Debian 13 server, with nothing taken out: Microsoft's keys, shim, signed GRUB and the generic kernel.
builder=build-uefi-flavour
code=OVMF_CODE_4M.secboot.fd variables=OVMF_VARS_4M.ms.fd

make_tree() {
    local packages=linux-image-amd64,shim-signed,grub-efi-amd64,grub-efi-amd64-signed,efibootmgr,mokutil,zstd,busybox
    packages+=,openssh-server,python3,sudo,dbus,libpam-systemd,systemd-timesyncd,apparmor,dhcpcd-base,dosfstools,e2fsprogs
    mmdebstrap --quiet --variant=important --architectures=amd64 --include="$packages" --dpkgopt=force-unsafe-io \
        --aptopt='Acquire::Check-Date false' trixie "$tree" "$mirror"
    apt_get update
    tar -C "$tree" -xf "$base/tree.tar" ./etc/hostname ./etc/hosts ./root/.ssh ./etc/ssh/ssh_host_ed25519_key{,.pub}
    in_tree systemd-machine-id-setup
    printf '%s\n' 'allow-hotplug enp0s2' 'iface enp0s2 inet dhcp' >"$tree/etc/network/interfaces.d/lab"
    mkdir -p "$tree/etc/default/grub.d"
    printf '%s\n' GRUB_TIMEOUT=1 'GRUB_CMDLINE_LINUX="console=ttyS0 cryptomgr.notests no_timer_check"' >"$tree/etc/default/grub.d/lab.cfg"
}

install_loader() {
    grub-install --target=x86_64-efi --uefi-secure-boot && update-grub
}
