# shellcheck shell=bash disable=SC2034,SC2154 # build-flavour and first-boot share these variables
# The Red Hat family's layout, read by GRUB 2.14's blscfg: Debian 12's GRUB has none.
newer_grub=yes
packages=(e2fsprogs)

install_loader() {
    local grub=/usr/local/lib/lab/newer-grub modules=/opt/grub/usr/lib/grub/i386-pc image release
    separate_boot
    # An earlier loader's files, which would boot another kernel.
    update-grub
    mkdir -p /boot/grub2 /boot/loader/entries
    cp -r "$modules" /boot/grub2
    cp /usr/local/lib/lab/red-hat.cfg /boot/grub2/grub.cfg
    touch -d yesterday /boot/grub/grub.cfg
    $grub bin/grub-mkimage -d "$modules" -O i386-pc -p '(,gpt3)/grub2' -o /boot/grub2/i386-pc/core.img biosdisk part_gpt ext2
    $grub lib/grub/i386-pc/grub-bios-setup -d /boot/grub2/i386-pc /dev/nvme0n1
    printf '#!/bin/sh\nexec %s bin/grub-editenv "$@"\n' "$grub" >/usr/bin/grub2-editenv
    chmod +x /usr/bin/grub2-editenv
    rm /usr/bin/grub-editenv
    for image in /boot/vmlinuz-*; do
        release=${image#*-}
        cat >"/boot/loader/entries/$(cat /etc/machine-id)-$release.conf" <<-END
			title Lab ($release)
			version $release
			linux /vmlinuz-$release
			options \$kernelopts \$tuned_params
			grub_arg --unrestricted
		END
    done
    # The older kernel, so that the default is not the first entry. By title: this GRUB has other ids than Red Hat's.
    image=$(echo /boot/vmlinuz-6.1.*)
    grub2-editenv /boot/grub2/grubenv set "saved_entry=Lab (${image#*-})" "kernelopts=$options"
}
