# shellcheck shell=bash disable=SC2034,SC2154 # build-flavour and first-boot share these variables
# As Ubuntu's cloud images boot: first without an initrd, and with one after a panic. GRUB itself is Debian's.
initrd=yes kernels=(linux-image-cloud-amd64)
# On a virtio disk, this guest needs its initrd.
initrd_modules=(virtio_pci virtio_blk)

install_loader() {
    local image
    image=$(echo /boot/vmlinuz-*)
    grub-install /dev/nvme0n1
    sed -e "s/@RELEASE@/${image#*-}/" -e "s/@PARTUUID@/$(blkid -p -o value -s PART_ENTRY_UUID /dev/nvme0n1p4)/" \
        -e "s/@OPTIONS@/${options#* }/" /usr/local/lib/lab/ubuntu.cfg >/boot/grub/grub.cfg
    # Ubuntu has two units for this. They tell GRUB that the boot went well.
    cat >/etc/systemd/system/grub-initrd-fallback.service <<-END
		[Unit]
		Before=ssh.service
		[Service]
		Type=oneshot
		RemainAfterExit=yes
		ExecStart=/usr/bin/grub-editenv /boot/grub/grubenv unset initrdfail prev_entry recordfail
	END
    ln -s ../grub-initrd-fallback.service /etc/systemd/system/lab.target.wants/
}
