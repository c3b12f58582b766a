# shellcheck shell=bash disable=SC2034,SC2154 # the builder shares these variables
# Root on LUKS 2, which dracut's systemd opens with a key that is sealed to TPM register 7. GRUB measures into 8 and 9.
builder=build-uefi-flavour
passphrase=lab

make_tree() {
    unpack_base
    mkdir -p "$tree/etc/dracut.conf.d" "$tree/boot/grub"
    echo "root UUID=$luks_uuid none luks,tpm2-device=auto,try-empty-password" >"$tree/etc/crypttab"
    cat >"$tree/etc/dracut.conf.d/lab.conf" <<-END
		hostonly=no
		dracutmodules+=" bash base systemd systemd-initrd dracut-systemd udev-rules rootfs-block fs-lib crypt tpm2-tss "
		add_drivers+=" aesni-intel "
		install_items+=" /etc/crypttab "
		compress="zstd -1"
	END
    # The initrd needs the links and generators that the lean system lacks.
    apt_get install --reinstall systemd udev dracut cryptsetup tpm2-tools zstd grub-efi-amd64-bin efibootmgr libtss2-rc0
    apt_get install linux-image-cloud-amd64
    make_lean
    install -t "$tree/usr/local/sbin" "$here/flavours/files/seal-key"
    install -m 644 -t "$tree/etc/systemd/system" "$here/flavours/files/lab-tpm.service"
    in_tree systemctl add-wants lab.target lab-tpm.service
}

install_loader() {
    grub-install --target=x86_64-efi --bootloader-id=debian --modules=tpm && update-grub
}
