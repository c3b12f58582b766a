"""Whether encrypted disks will open at the next boot with nobody at the console."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ..errors import HostError
from ..files import ROOT, read
from . import commands, storage

# GRUB measures its commands and the command line into 8 and its files into 9; systemd's loaders use 12.
PCRS_OF_THE_ENTRY = {8, 9, 12}
# The firmware measures each program that it starts, the kernel included.
PCR_OF_THE_KERNEL = 4
SILENT_KEYSCRIPTS = ("decrypt_derived", "passdev")
_TAGS = {"UUID": "by-uuid", "PARTUUID": "by-partuuid", "LABEL": "by-label", "PARTLABEL": "by-partlabel"}

Run = Callable[..., str]


def hazards(root: Path = ROOT, run: Run = commands.output_of, other_kernel: bool = False) -> list[dict[str, str]]:
    changing = PCRS_OF_THE_ENTRY | {PCR_OF_THE_KERNEL} if other_kernel else PCRS_OF_THE_ENTRY
    found = [_judge(*volume, changing, run) for volume in _boot_volumes(root)]
    found.append(_zfs_prompt(root, run))
    return [hazard for hazard in found if hazard]


def _boot_volumes(root: Path) -> Iterator[tuple[str, str, str, list[str]]]:
    listed = set()
    for line in (read(root / "etc/crypttab") or "").splitlines():
        fields = line.split()
        if len(fields) < 2 or fields[0].startswith("#"):
            continue
        name, device, key, options = [*fields, "none", ""][:4] if len(fields) == 2 else [*fields, ""][:4]
        listed.add(name)
        if "noauto" not in options.split(","):
            tag, equals, value = device.partition("=")
            path = f"/dev/disk/{_TAGS[tag]}/{value.strip(chr(34))}" if equals and tag in _TAGS else device
            yield name, path, key, options.split(",")
    # The initrd may open the root volume from the command line alone.
    mount = storage.mount_of("/", root)
    if mount:
        for name, device in _crypt_devices_under(storage.device_of(mount, root)):
            if name not in listed:
                yield name, device, "none", []


def _crypt_devices_under(device: Path) -> Iterator[tuple[str, str]]:
    below = sorted(device.glob("slaves/*"))
    if below and re.match("CRYPT-(LUKS|PLAIN)", read(device / "dm/uuid") or ""):
        yield read(device / "dm/name") or device.name, f"/dev/{below[0].name}"
    for lower in below:
        yield from _crypt_devices_under(lower)


def _judge(name: str, device: str, key: str, options: list[str], changing: set[int], run: Run) -> dict[str, str] | None:
    keyscript = next((option for option in options if option.startswith("keyscript=")), None)
    if keyscript:
        if keyscript.endswith(SILENT_KEYSCRIPTS):
            return None
        return _passphrase(f"the encrypted volume {name} is opened by a script that may ask for a passphrase")
    if key not in ("none", "-"):
        return None
    unlockers = _unlockers(device, options, changing, run)
    if any(not pcrs & changing for pcrs in unlockers):
        return None
    if unlockers:
        sealed = ", ".join(map(str, sorted(unlockers[0] & changing)))
        return {
            "kind": "sealed_key",
            "message": f"the key of the encrypted volume {name} is sealed to TPM register {sealed}, which "
            "another boot entry changes, so the boot would stop at a passphrase. "
            "Enrol a key that is bound to register 7 alone",
        }
    return _passphrase(f"the encrypted volume {name} asks for a passphrase at boot")


def _passphrase(cause: str) -> dict[str, str]:
    fix = "Give it a key file or a TPM key, or set sidelab_unlocks_itself: true if it opens unattended"
    return {"kind": "passphrase", "message": f"{cause}. {fix}"}


def _unlockers(device: str, options: list[str], changing: set[int], run: Run) -> list[set[int]]:
    """For each LUKS token that needs no person, the TPM registers that it depends on."""
    try:
        tokens = json.loads(run("cryptsetup", "luksDump", "--dump-json-metadata", device))["tokens"].values()
        found = []
        for token in tokens:
            if token["type"] == "clevis":
                header = token["jwe"]["protected"]
                found.append(_clevis_pcrs(_decode(header), changing))
            elif token["type"] == "systemd-tpm2" and not token.get("tpm2-pin") and _asks_tpm(options):
                # A pcrlock policy covers whatever was measured, the entry included.
                found.append(PCRS_OF_THE_ENTRY if token.get("tpm2_pcrlock") else set(token["tpm2-pcrs"]))
    except (HostError, KeyError, ValueError):
        return []
    return found


def _asks_tpm(options: list[str]) -> bool:
    """Debian's own initramfs ignores TPM tokens; only systemd's, which this option addresses, uses them."""
    return any(option.startswith("tpm2-device=") for option in options)


def _decode(header: str) -> Any:
    return json.loads(base64.urlsafe_b64decode(header + "=" * (-len(header) % 4)))


def _clevis_pcrs(header: Any, changing: set[int]) -> set[int]:
    policy = header["clevis"]
    if policy["pin"] == "sss":
        shares = [_clevis_pcrs(_decode(share.partition(".")[0]), changing) for share in policy["sss"]["jwe"]]
        safe = sum(not share & changing for share in shares)
        return set() if safe >= policy["sss"]["t"] else set().union(*shares)
    return {int(pcr) for pcr in re.findall(r"\d+", str(policy.get("tpm2", {}).get("pcr_ids", "")))}


def _zfs_prompt(root: Path, run: Run) -> dict[str, str] | None:
    mount = storage.mount_of("/", root)
    if mount is None or mount.filesystem != "zfs":
        return None
    owner = run("zfs", "get", "-Ho", "value", "encryptionroot", mount.source).strip()
    if owner != "-" and run("zfs", "get", "-Ho", "value", "keylocation", owner).strip() == "prompt":
        return _passphrase(f"the ZFS dataset {owner} asks for a passphrase at boot")
    return None
