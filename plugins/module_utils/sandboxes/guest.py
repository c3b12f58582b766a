"""A KVM guest, built from the host's packages or booted from the user's disk image.

QEMU runs as the runner's child, without libvirt. Every disk is a snapshot, so each trial's guest starts the same.
"""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypedDict, cast

from ..errors import HostError
from ..observe import commands, machine
from ..runner.job import Job
from . import agent, initramfs, kit
from .sandbox import Agent, Sandbox, run_agent

KVM = Path("/dev/kvm")
PROGRAMS = ("qemu-system-x86_64", "qemu-kvm")
# While it boots, a guest holds its system twice. Its kernel and the agent need this much more.
SPARE_MIB = 128
_START = (
    f"mount -t ext4 -o noinit_itable {{disk}} {kit.MOUNT} && exec {' '.join(kit.build_agent_command())} {agent.GUEST}"
)
_IMAGE_ADVICE = ". The image must boot with a BIOS from a virtio disk, and run cloud-init with its NoCloud source"


class GuestSpec(TypedDict):
    # The image is sent once for all workloads of an entry. This has the key of the first, and the path from its folder.
    first_key: str
    image: str
    kernel: str
    cmdline: str
    cpus: int
    memory_mib: int
    disk_mib: int
    # What the workload needs inside.
    needs: dict[str, Any]


class Guest(Sandbox):
    kind = agent.GUEST

    def __init__(self, job: Job, folder: Path) -> None:
        super().__init__(job, folder)
        self._spec = cast(GuestSpec, job.sandbox)

    @property
    def image_file(self) -> str | None:
        return self._spec["image"]

    def survey(self) -> dict[str, Any]:
        if os.uname().machine != "x86_64":
            raise HostError("it is for x86-64 hosts only", code="no-kvm")
        if not KVM.is_char_device():
            raise HostError("this host has no KVM", code="no-kvm")
        if not os.access(KVM, os.R_OK | os.W_OK):
            raise HostError(
                f"its user may not use {KVM}. Add that user to the group kvm, or give the workload user: root",
                code="no-kvm",
            )
        total_mib = machine.read_memory_mib()
        if self._spec["memory_mib"] >= total_mib:
            raise HostError(f"the host has only {total_mib} MiB of memory. Lower memory_mib", code="guest-memory")
        image = self._spec["image"]
        if not image:
            initramfs.find_kernel(self._spec["kernel"])
        elif image.startswith("/") and not os.access(image, os.R_OK):
            raise HostError(f"{image} does not exist, or its user may not read it", code="missing-file")
        return {}

    def prepare(self) -> None:
        if self._spec["image"]:
            self._write_seed()
        else:
            self._build_system()
        # Older kernels do not know the newer kinds of checksum.
        options = ["-q", "-F", "-t", "ext4", "-O", "^has_journal,^metadata_csum,^metadata_csum_seed", "-L", "sidelab"]
        disk = str(self.home / "disk"), f"{self._spec['disk_mib']}M"
        commands.read_output("mke2fs", *options, "-d", str(kit.locate(self.folder)), *disk)
        shutil.rmtree(kit.locate(self.folder))
        # A guest that does not boot must show before the host's first reboot.
        if self.job.key == self._spec["first_key"]:
            with self.start():
                pass

    @contextlib.contextmanager
    def start(self) -> Iterator[Agent]:
        command, started = self._build_command(), time.perf_counter()
        # QEMU keeps the guest's writes in files without a name, in TMPDIR.
        with run_agent(self.kind, command, self.home, {"TMPDIR": str(self.home)}, patience_s=0) as running:
            running.await_start(self.start_within_s, _IMAGE_ADVICE if self._spec["image"] else "")
            running.boot_s = time.perf_counter() - started
            yield running

    def identify(self, state: Mapping[str, Any]) -> str:
        return f"guest kernel {state['kernel']}"

    def clean_up(self) -> None:
        """A guest has nothing outside the workload's folder, and QEMU dies with the runner."""

    def _build_system(self) -> None:
        kernel, system = initramfs.find_kernel(self._spec["kernel"]), self.home / "system"
        shutil.copyfile(kernel.image, self.home / "kernel")
        search_path = self.job.environment(self.folder)["PATH"]
        initramfs.build(system, kernel, self._spec["needs"], search_path, _START.format(disk="/dev/vda"))
        least_mib = 2 * (system.stat().st_size >> 20) + SPARE_MIB
        if self._spec["memory_mib"] < least_mib:
            raise HostError(
                f"has a guest whose system does not fit into its memory. Set memory_mib to {least_mib} or more",
                code="guest-memory",
            )

    def _write_seed(self) -> None:
        """Tell the image's cloud-init to start the agent once the guest has booted."""
        start = f"(mkdir -p {kit.MOUNT} && {_START.format(disk='LABEL=sidelab')}) >/dev/ttyS0 2>&1; poweroff -f"
        # Making an RSA key takes a random time, which would count as part of the boot.
        config = {"ssh_genkeytypes": ["ed25519"], "package_update": False, "package_upgrade": False, "runcmd": [start]}
        (self.home / "seed").mkdir()
        (self.home / "seed/user-data").write_text(f"#cloud-config\n{json.dumps(config)}\n")
        (self.home / "seed/meta-data").write_text("instance-id: sidelab\n")

    def _build_command(self) -> list[str]:
        spec, search_path = self._spec, self.job.environment(self.folder)["PATH"]
        options = [
            ("-name", "sidelab"),
            ("-machine", "q35,accel=kvm"),
            ("-cpu", "host"),
            ("-smp", f"{spec['cpus']},sockets=1,cores={spec['cpus']},threads=1"),
            ("-m", str(spec["memory_mib"])),
            ("-display", "none"),
            # With -no-reboot, QEMU then ends if there is nothing to boot.
            ("-boot", "strict=on,reboot-timeout=0"),
            ("-serial", "file:/dev/stderr"),
            ("-chardev", "stdio,id=agent,signal=off"),
            ("-serial", "chardev:agent"),
            *(self._list_image_options() if spec["image"] else self._list_system_options()),
            ("-drive", "file=disk,format=raw,snapshot=on,if=none,id=kit"),
            ("-device", "virtio-blk-pci,drive=kit"),
        ]
        program = next(filter(None, (shutil.which(name, path=search_path) for name in PROGRAMS)), PROGRAMS[0])
        return [program, "-nodefaults", "-no-user-config", "-no-reboot", *(word for each in options for word in each)]

    def _list_system_options(self) -> list[tuple[str, str]]:
        line = f"console=ttyS0 quiet panic=-1 {self._spec['cmdline']}"
        return [("-kernel", "kernel"), ("-initrd", "system"), ("-append", line)]

    def _list_image_options(self) -> list[tuple[str, str]]:
        image = str(self.folder.with_name(self._spec["first_key"]) / self._spec["image"]).replace(",", ",,")
        return [
            ("-drive", f"file={image},snapshot=on,if=none,id=image"),
            ("-device", "virtio-blk-pci,drive=image,bootindex=0"),
            ("-blockdev", "driver=vvfat,dir=seed,label=CIDATA,read-only=on,node-name=seed"),
            ("-device", "virtio-blk-pci,drive=seed"),
            # It gets an address, so that its boot does not wait for one. It can reach nothing, not even the host.
            ("-netdev", "user,id=net,restrict=on"),
            ("-device", "virtio-net-pci,netdev=net,romfile="),
            ("-device", "virtio-rng-pci"),
        ]
