"""Find the host's boot loader, and use it for one boot."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from .. import cmdline
from ..errors import HostError
from ..files import ROOT, read
from ..journal import Journal
from ..observe import encryption, machine, state
from . import grub, grub_checks, grub_script

LOADER_INFO = "sys/firmware/efi/efivars/LoaderInfo-4a67b082-0a4c-41cf-b6c7-440b29bb8c4f"
UNSUPPORTED_LAYOUTS = {
    "etc/kernel/proxmox-boot-uuids": "proxmox-boot-tool",
    "boot/grub2": "GRUB in the Red Hat or SUSE layout",
}
PANIC_REBOOT = "panic=10"
# Left alone, dracut waits for a missing disk for ever, and then opens a shell.
DRACUT_REBOOT = ("rd.shell=0", "rd.emergency=reboot", "rd.timeout=300")


def loader_name(root: Path = ROOT) -> str:
    if "systemd-boot" in (read(root / LOADER_INFO) or "").replace("\0", ""):
        return "systemd-boot"
    for path, name in UNSUPPORTED_LAYOUTS.items():
        if os.path.exists(root / path):
            return name
    return grub.Grub.name if os.path.exists(root / "boot/grub/grub.cfg") else "unknown"


def inspect(root: Path = ROOT) -> dict[str, Any]:
    """Everything that the plan must know before it lets this host reboot. Needs root."""
    running = state.running_tokens(root)
    found: dict[str, Any] = {"hazards": [], "not_default": None, "leftovers": leftovers(root)}
    try:
        loader = _loader(root)
        found["hazards"] = hazards(loader)
        found["not_default"] = grub_checks.difference_from_default(loader, running)
    except HostError as error:
        found["hazards"].append({"kind": "loader", "message": str(error)})
    found["fallback_options"] = fallback_options(running, root)
    return found


def hazards(loader: grub.Grub) -> list[dict[str, str]]:
    root = loader.root
    messages = list(grub_checks.hazards(loader))
    if "LOAD_KEXEC=true" in (read(root / "etc/default/kexec") or "").replace('"', "").split():
        messages.append("a reboot would kexec past GRUB. Set LOAD_KEXEC=false in /etc/default/kexec")
    if read(root / "sys/kernel/kexec_loaded") == "1":
        messages.append("a kexec kernel is loaded, so a reboot could skip GRUB. Run: kexec -u")
    return [{"kind": "loader", "message": message} for message in messages] + encryption.hazards(root)


def touched(root: Path = ROOT) -> bool:
    """Whether there is anything to restore. Needs no root."""
    in_trial = cmdline.last_value(state.running_tokens(root), cmdline.TRIAL_OPTION) is not None
    return in_trial or os.path.exists(Journal(root).path.parent)


def leftovers(root: Path = ROOT) -> list[str]:
    try:
        found = grub.Grub(root).leftovers()
    except PermissionError:
        found = []
    return [*found, "/var/lib/sidelab/journal.json"] if Journal(root).path.exists() else found


def fallback_options(tokens: Sequence[str], root: Path) -> list[str]:
    """What makes a failed boot reset the machine, where the host's own options do not."""
    wanted = [] if cmdline.last_value(tokens, "panic") not in (None, "0") else [PANIC_REBOOT]
    return [*wanted, *DRACUT_REBOOT] if (root / "usr/bin/dracut").exists() else wanted


def arm(remove: Collection[str], add: Sequence[str], unlocks_itself: bool, dry_run: bool, root: Path = ROOT) -> bool:
    loader = _loader(root)
    blocking = [h["message"] for h in hazards(loader) if not (unlocks_itself and h["kind"] == "passphrase")]
    # A container sees its host's command line, which says nothing of its own /boot.
    if not blocking and not machine.in_container(root):
        blocking += filter(None, [grub_checks.other_kernel(loader, state.running_tokens(root))])
    if blocking:
        raise HostError("; ".join(blocking))
    stock = [grub_script.meaning(word) for word in loader.default_entry().linux_commands()[0][2:]]
    add = [*add, *fallback_options(cmdline.edit(stock, remove, add), root)]
    return loader.arm(remove, add, Journal(root), dry_run)


def restore(dry_run: bool, root: Path = ROOT) -> bool:
    """Undo whatever the journal lists, last change first."""
    journal = Journal(root)
    steps = journal.steps()
    if steps and not dry_run:
        for step in reversed(steps):
            grub.undo(step["action"], Path(step["path"]))
        os.sync()
    if not dry_run:
        journal.close()
    return bool(steps)


def _loader(root: Path) -> grub.Grub:
    name = loader_name(root)
    if name != grub.Grub.name:
        raise HostError(
            f"its boot loader is {name}, and only GRUB in Debian's and Ubuntu's layout is supported. "
            "The per_process preset needs no boot loader"
        )
    return grub.Grub(root)
