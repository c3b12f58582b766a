# shellcheck shell=bash disable=SC2034,SC2154 # the builder shares these variables
# Unified kernel images under Debian 13's systemd-boot, with no default set, and an addon with one more option.
# The older kernel has Debian 12's stub, which loads no addons. All is signed, but the firmware has no keys yet:
# /root/keys has them, and /root/open.efi is the newer kernel without built-in options.
builder=build-uefi-flavour
code=OVMF_CODE_4M.secboot.fd

# sign FILE COPY
sign() {
    in_tree sbsign --key /root/keys/key --cert /root/keys/certificate --output "$2" "$1"
}

# make_image FILE OPTION...
make_image() {
    in_tree /opt/13/usr/bin/ukify build --output /tmp/unsigned.efi "${@:2}"
    sign /tmp/unsigned.efi "$1"
}

make_keys() {
    local name
    mkdir "$tree/root/keys"
    in_tree openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=Lab -days 36500 -keyout /root/keys/key -out /root/keys/certificate
    in_tree cert-to-efi-sig-list /root/keys/certificate /root/keys/list
    for name in db KEK PK; do
        in_tree sign-efi-sig-list -k /root/keys/key -c /root/keys/certificate $name /root/keys/list /root/keys/$name.auth
    done
}

make_tree() {
    local old new options stubs=usr/lib/systemd/boot/efi esp=/boot/efi
    unpack_base
    apt_get install linux-image{,-6.12}-cloud-amd64 zstd sbsigntool efitools python3-pefile
    unpack /opt/12 systemd-boot-efi
    echo "deb $mirror trixie main" >"$tree/etc/apt/sources.list.d/13.list"
    apt_get update
    unpack /opt/13 systemd-boot-efi/trixie systemd-ukify/trixie
    rm "$tree/etc/apt/sources.list.d/13.list"
    make_lean
    make_keys

    old=$(basename "$tree"/usr/lib/modules/6.1.*) new=$(basename "$tree"/usr/lib/modules/6.12.*)
    printf 'MODULES=list\nCOMPRESS=zstd\nCOMPRESSLEVEL=1\nRESUME=none\n' >"$tree/etc/initramfs-tools/conf.d/lab"
    in_tree mkinitramfs -o /tmp/old "$old"
    in_tree mkinitramfs -o /tmp/new "$new"
    # shellcheck source=/dev/null
    source "$tree/etc/default/grub.d/lab.cfg"
    options="root=/dev/nvme0n1p3 $GRUB_CMDLINE_LINUX $GRUB_CMDLINE_LINUX_DEFAULT"
    mkdir -p "$tree$esp"/{EFI/{BOOT,Linux},loader/{addons,entries}}
    sign "/opt/13/$stubs/systemd-bootx64.efi" $esp/EFI/BOOT/BOOTX64.EFI
    make_image "$esp/EFI/Linux/lab-$old.efi" --stub "/opt/12/$stubs/linuxx64.efi.stub" \
        --linux "/boot/vmlinuz-$old" --uname "$old" --initrd /tmp/old --cmdline "$options"
    set -- --stub "/opt/13/$stubs/linuxx64.efi.stub" --linux "/boot/vmlinuz-$new" --uname "$new" --initrd /tmp/new
    make_image "$esp/EFI/Linux/lab-$new.efi" "$@" --cmdline "$options"
    make_image /root/open.efi "$@"
    make_image $esp/loader/addons/lab.addon.efi --stub "/opt/13/$stubs/addonx64.efi.stub" --cmdline consoleblank=0
    echo "$options" >"$tree/root/options"
    rm "$tree"/tmp/{old,new,unsigned.efi}
}
