---
# What still starts in a weakened boot: the base system, and whatever is needed to reach and protect the host.
# A name matches the service, socket, timer and path of that name, their instances, an init script and a program.
# A * at its end matches any ending.
linux:
  system:
    - [systemd-*, systemd, init, dbus, dbus-broker, dbus-daemon, polkit, udev, eudev, kmod, kmod-static-nodes, modprobe]
    - [rc, rcS, openrc, sulogin, mingetty, runsvdir, runsvdir-start, s6-svscan]
    - [initrd-*, dracut-*, emergency, rescue, plymouth, plymouth-*, ldconfig, procps, sysctl, binfmt-support, sudo]
    - [console-setup, console-setup.sh, keyboard-setup, setvtrgb, kbd, bootlogs, rmnologin, motd, stop-bootlogd]
    - [acpid, haveged, rngd, rng-tools, rng-tools-debian, jitterentropy, irqbalance, kdump, kdump-tools, finalrd]
    - [microcode, microcode_ctl, secureboot-db, grub-common, grub2-common, grub-initrd-fallback, grub-boot-success]
    - [ostree-*, watchdog, wd_keepalive, ipmi, openipmi, ipmievd, mcelog, rasdaemon, edac, sidelab-*]
  network:
    - [networking, network, net.*, NetworkManager, NetworkManager-*, network-manager, nm-cloud-setup, networkd-dispatcher]
    - [ifup, ifupdown-*, ifupdown2, ifupdown2-*, netplan-*, wicked, wickedd, wickedd-*, connman, connmand, resolvconf]
    - [dhclient, dhcpcd, udhcpc, wpa_supplicant, iwd, ModemManager, ppp, pppd, teamd, rdnssd, lldpad, lldpd, nscd]
    - [openvswitch, openvswitch-switch, ovs-vswitchd, ovsdb-server, ovs-configuration, frr, bird, bird6, pvenetcommit]
    - [rdma, rdma-*, openibd, opensm]
  vpn:
    - [wg-quick, openvpn, openvpn-client, strongswan, strongswan-starter, charon, charon-systemd, ipsec, pluto]
    - [tailscaled, tailscale, zerotier-one, nebula, netbird, tinc, tincd, twingate, warp-svc, autossh]
  firewall:
    - [nftables, iptables, ip6tables, ipset, ebtables, arptables, netfilter-persistent, firewalld, ufw, ferm]
    - [shorewall, shorewall6, shorewall-init, csf, lfd, pve-firewall, proxmox-firewall, fail2ban, fail2ban-server]
    - [sshguard, crowdsec, crowdsec-firewall-bouncer, apparmor, selinux-*, restorecond, fapolicyd, usbguard]
  logins:
    - [ssh, sshd, sshd-*, ssh-*, dropbear, teleport, getty, getty-static, serial-getty, console-getty, container-getty]
    - [autovt, agetty, agetty-*, user, user-runtime-dir, elogind, seatd, sssd, sssd-*, nslcd, winbind, ypbind, oddjobd]
    - [nis-domainname, gssproxy, google-oslogin-cache, pcscd]
    # Proxmox keeps root's SSH keys in the file system that this one serves.
    - [pve-cluster]
    # A desktop's login screen, with its keyboard and mouse.
    - [display-manager, gdm, gdm3, sddm, lightdm, accounts-daemon, upower, rtkit-daemon, bluetooth, gpu-manager]
  storage:
    - [lvm2-*, lvm2, lvm, lvm-*, dm-event, blk-availability, mdadm, mdadm-*, mdmon, mdmonitor, multipathd, multipath-tools]
    - [iscsi, iscsid, iscsiuio, iscsi-*, open-iscsi, nvmf-autoconnect, nvmefc-boot-connections, fcoe, rbdmap]
    - [zfs-import-*, zfs-import, zfs-mount, zfs-load-*, zfs-volume-wait, zfs-zed, stratisd, vdo, clevis-*, autofs]
    - [rpcbind, rpc-statd, rpc.statd, rpc-statd-notify, rpc-gssd, auth-rpcgss-module, nfs-common, nfs-utils, quotaon]
  time:
    - [chrony, chronyd, chrony-wait, ntp, ntpd, ntpsec, openntpd, ptp4l, phc2sys, timemaster, hwclock.sh, fake-hwclock]
  logging:
    - [syslog, rsyslog, rsyslogd, syslog-ng, sysklogd, syslogd, klogd, auditd, audit-rules]
  cloud agents:
    - [cloud-init, cloud-init-*, cloud-config, cloud-final, coreos-metadata, afterburn-*, qemu-guest-agent]
    - [amazon-ssm-agent, snap.amazon-ssm-agent.*, ec2-instance-connect*, ec2net-*, policy-routes, refresh-policy-routes]
    - [waagent, walinuxagent, hv-kvp-daemon, hypervkvpd, hv-vss-daemon, hypervvssd, google-guest-agent, google-guest-agent-*]
    - [open-vm-tools, vmtoolsd, vgauth, vgauthd, xe-daemon, xe-linux-distribution, hc-net-*, droplet-agent, ocid]
  cpu tuning:
    - [tuned, tuned-ppd, cpupower, cpufrequtils, loadcpufreq, ondemand, power-profiles-daemon, tlp, thermald, numad]
    - [sysfsutils, x86_energy_perf_policy, fancontrol, lm-sensors, lm_sensors, zramswap]

# These match a rule in this file, but they serve clients, so they are not part of the base system.
linux_exceptions:
  - [systemd-nspawn, systemd-machined, systemd-importd, systemd-portabled, systemd-journal-remote]
  - [systemd-journal-gatewayd, systemd-sysupdate, systemd-sysupdate-*, systemd-tmpfiles-clean]
  # These ask to start before the network is up.
  - [glusterd, docker, containerd, crio, podman, libvirtd, lxd, incus, snapd, rc-local]

# A unit that must have started before one of these is part of the base system too, whatever its name, unless it
# listens on the network. That finds a site's own scripts for its network, disks and keys.
needed_before:
  - [sysinit.target, local-fs-pre.target, local-fs.target, cryptsetup-pre.target, cryptsetup.target, swap.target]
  - [network-pre.target, network.target, network-online.target, nss-user-lookup.target, ssh.service, sshd.service]

# Windows' own services, whose programs are in its system folders, are its base system. So are these.
windows:
  - [sshd, ssh-agent, WinDefend, WdNisSvc, MDCoreSvc, Sense, edgeupdate, cloudbase-init, QEMU-GA, VMTools, VGAuthService]
  - [AmazonSSMAgent, Amazon EC2Launch, AWSLiteAgent, WindowsAzureGuestAgent, RdAgent, GCEAgent]
  - [Tailscale, WireGuardManager, WireGuardTunnel$*, OpenVPNService, OpenVPNServiceInteractive, ZeroTierOneService]

# These are in the system folders, but they serve clients, so they are not part of the base system.
windows_exceptions:
  - [W3SVC, WAS, IISADMIN, ftpsvc, WMSVC, SMTPSVC, DNS, DHCPServer, NTDS, Kdc, ADWS, DFSR, Dfs, CertSvc, adfssrv]
  - [vmms, vmcompute, ClusSvc, MSMQ, NfsService, WinTarget, WDSServer, WsusService, TSGateway, Tssdis, TermServLicensing]
  - [NetTcpActivator, NetTcpPortSharing, IAS, SNMP, WINS, MSSQL$*]
