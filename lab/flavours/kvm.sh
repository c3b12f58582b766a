# shellcheck shell=bash disable=SC2034,SC2154 # build-flavour and first-boot share these variables
# A hypervisor. Its emulated CPU, in kvm.json, has AMD's SVM. So KVM works inside it, without this machine's own KVM.
packages=(qemu-system-x86 e2fsprogs)

install_loader() {
    grub-install /dev/nvme0n1
    update-grub
    # The lab has no udev to load it.
    cat >/etc/systemd/system/lab-kvm.service <<-END
		[Unit]
		Before=ssh.service
		[Service]
		Type=oneshot
		RemainAfterExit=yes
		ExecStart=/sbin/modprobe kvm_amd
	END
    ln -s ../lab-kvm.service /etc/systemd/system/lab.target.wants/
}
