"""Detect which loader booted the host. Its files alone are no proof, as those of an earlier loader often remain."""

from __future__ import annotations

import os
import re
from pathlib import Path

from .. import cmdline
from ..errors import HostError
from ..files import ROOT, read
from ..observe import machine, state
from . import efi, proxmox
from .disks import Disks
from .grub import Grub
from .loader import NO_BOOT_NEEDED, Loader
from .systemd_boot import SystemdBoot

GRUB, SYSTEMD_BOOT, UNKNOWN = "grub", "systemd-boot", "unknown"
GRUB_FOLDERS = ("boot/grub", "boot/grub2")


def loader_name(root: Path = ROOT) -> str:
    """Name the loader that booted the host. This needs no root."""
    announced = efi.read_text(efi.variable(root, "LoaderInfo")).partition(" ")[0]
    # GRUB always puts BOOT_IMAGE on the command line. A container sees its host's line, so skip that test there.
    named_kernel = cmdline.last_value(state.running_tokens(root), "BOOT_IMAGE") or machine.in_container(root)
    if announced == SYSTEMD_BOOT:
        return SYSTEMD_BOOT
    if named_kernel and any(os.path.exists(root / path) for path in (*GRUB_FOLDERS, proxmox.ESP_LIST)):
        return GRUB
    return announced or UNKNOWN


def loader(disks: Disks) -> Loader:
    """Return the loader that booted the host, or raise if it is not supported."""
    name = loader_name(disks.root)
    if (disks.root / "run/ostree-booted").exists():
        raise HostError(
            "it boots from an OSTree image, as bootc, CoreOS and RHEL's image mode do. That tool writes the boot "
            f"entries, and may replace them at any shutdown, so Sidelab does not reboot such hosts. {NO_BOOT_NEEDED}",
            code="unsupported-loader",
        )
    if name == SYSTEMD_BOOT:
        return SystemdBoot(disks)
    disks.require_mounted(disks.root / "boot")
    if name == GRUB and (candidates := _list_grubs(disks)):
        return next(filter(_lists_running_kernel, candidates), candidates[0])
    found = f"its boot loader is {name}"
    if name == GRUB:
        found = "its boot loader has no grub.cfg in /boot or on the EFI system partition"
    elif name == UNKNOWN and efi.variable(disks.root, "StubInfo").exists():
        found = "its firmware starts a unified kernel image with no boot loader"
    raise HostError(
        f"{found}, and only GRUB and systemd-boot are supported. {NO_BOOT_NEEDED}",
        code="unsupported-loader",
    )


def _list_grubs(disks: Disks) -> list[Grub | proxmox.MirroredGrub]:
    """List every set of GRUB's files, the likeliest first."""
    root = disks.root
    # Of two folders, prefer the newer one: kernel updates rewrite the one that is in use.
    in_boot = [root / folder for folder in GRUB_FOLDERS if _has_config(root / folder)]
    in_boot.sort(key=lambda folder: (folder / "grub.cfg").stat().st_mtime, reverse=True)
    on_esp = sorted(filter(_has_config, (root / "boot/efi/EFI").glob("*"))) if efi.is_uefi_boot(root) else []
    # If the firmware started GRUB from one of these folders, ignore the others.
    on_esp = [folder for folder in on_esp if folder.name.lower() == efi.find_started_folder(root)] or on_esp
    # RHEL 8 has the whole configuration there. Others have a few lines that lead to /boot.
    stubs = {folder: _find_stub_target(folder) for folder in on_esp}
    in_boot.sort(key=lambda folder: folder.name not in stubs.values())
    folders = [*(folder for folder, target in stubs.items() if target is None), *in_boot]
    mirrored = proxmox.find_mirrored_grub(disks)
    return [*filter(None, [mirrored]), *(Grub(disks, folder, root / "boot") for folder in folders)]


def _has_config(folder: Path) -> bool:
    try:
        (folder / "grub.cfg").stat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def _find_stub_target(folder: Path) -> str | None:
    """Return the name of the folder that a stub configuration loads, or None if it has a menu of its own."""
    text = read(folder / "grub.cfg") or ""
    if re.search(r"^\s*(menuentry|blscfg)\b", text, re.MULTILINE):
        return None
    return "grub2" if "/grub2" in text else "grub"


def _lists_running_kernel(grub: Grub | proxmox.MirroredGrub) -> bool:
    try:
        return grub.lists_running_kernel()
    except HostError:
        return False
