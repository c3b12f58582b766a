"""Check that encrypted disks will open at the next boot with nobody at the console."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from .. import cmdline
from ..files import ROOT, read
from . import commands, luks_tokens, state, storage
from .luks_tokens import CLEVIS, EVERY_PCR, SYSTEMD, Run, Token

if TYPE_CHECKING:
    from ..records.survey import Hazard

# GRUB measures its commands and the command line into 8 and its files into 9; systemd's loaders use 12.
PCRS_OF_THE_ENTRY = {8, 9, 12}
# The firmware measures each program that it starts, the kernel included. A unified kernel image measures its parts into
# 11, and its system extensions into 13.
PCRS_OF_THE_KERNEL = {4, 11, 13}
# The firmware measures its settings and the SMBIOS tables into 1, its own code into 0 and its drivers into 2 and 3.
PCRS_OF_THE_BIOS = {"settings": {1}, "version": {0, 1, 2, 3}}
SILENT_KEYSCRIPTS = ("decrypt_derived", "passdev")
_TAGS = {"UUID": "by-uuid", "PARTUUID": "by-partuuid", "LABEL": "by-label", "PARTLABEL": "by-partlabel"}
_TRY_IT = "update the initramfs, and reboot once at the console to see that it opens by itself"


class Volume(NamedTuple):
    name: str
    device: str
    key_file: str | None
    options: dict[str, str]


def hazards(root: Path = ROOT, run: Run = commands.read_output, other_kernel: bool = False) -> list[Hazard]:
    """List why disks might not open.

    sidelab_unlocks_itself overrules the kind `passphrase`. So a TPM key that a trial would break has another kind.
    """
    changing = PCRS_OF_THE_ENTRY | PCRS_OF_THE_KERNEL if other_kernel else PCRS_OF_THE_ENTRY
    found = [_find_hazard(volume, changing, "another boot entry", root, run) for volume in _list_boot_volumes(root)]
    found.append(_find_zfs_prompt(root, run))
    return [hazard for hazard in found if hazard]


def find_keys_sealed_to_bios(root: Path = ROOT, run: Run = commands.read_output) -> dict[str, str]:
    """Say why other BIOS `settings`, or another BIOS `version`, would keep a disk from opening."""
    found = {}
    for what, changing in PCRS_OF_THE_BIOS.items():
        for volume in _list_boot_volumes(root):
            hazard = _find_hazard(volume, changing, f"a change of the BIOS {what}", root, run)
            if hazard and hazard["kind"] == "sealed_key":
                found[what] = hazard["message"]
    return found


def _list_boot_volumes(root: Path) -> Iterator[Volume]:
    """Yield each volume that the boot opens, once. The initrd may open a volume that no table lists."""
    named = list(_read_cmdline_volumes(root))
    mounted = [Volume(name, device, None, {}) for name, device in _list_system_volumes(root)]
    seen: set[object] = set()
    for volume in [*_read_crypttabs(root), *named, *mounted]:
        marks = {volume.name, _resolve(volume.device, root)}
        if not marks & seen:
            yield volume._replace(options=_read_cmdline_options(volume, root) | volume.options)
        seen |= marks


def _read_crypttabs(root: Path) -> Iterator[Volume]:
    for table in ("etc/crypttab", "etc/crypttab.initramfs"):
        for fields in map(str.split, (read(root / table) or "").splitlines()):
            if len(fields) < 2 or fields[0].startswith("#"):
                continue
            name, device, key, options = [*fields, "-", ""][:4] if len(fields) == 2 else [*fields, ""][:4]
            # Debian's initramfs opens a volume that is marked for it, even with noauto.
            if "noauto" not in options.split(",") or "initramfs" in options.split(","):
                yield Volume(
                    name, _make_device_path(device), None if key in ("none", "-") else key, _parse_options(options)
                )


def _read_luks_values(name: str, root: Path) -> list[str]:
    tokens = [token for token in state.running_tokens(root) if cmdline.parse_name(token) in (name, f"rd.{name}")]
    return [(cmdline.parse_value(token) or "").removeprefix("luks-") for token in tokens]


def _read_cmdline_volumes(root: Path) -> Iterator[Volume]:
    for value in [*_read_luks_values("luks.name", root), *_read_luks_values("luks.uuid", root)]:
        uuid, _, name = value.partition("=")
        # dracut also accepts the start of a UUID, and skips a disk that is gone.
        if (root / "dev/disk/by-uuid" / uuid).exists():
            yield Volume(name or f"luks-{uuid}", _make_device_path(f"UUID={uuid}"), None, {})


def _read_cmdline_options(volume: Volume, root: Path) -> dict[str, str]:
    options = {}
    for value in _read_luks_values("luks.options", root):
        found = re.fullmatch(r"(?:([0-9a-fA-F-]{36})=)?(.*)", value)
        if found and (
            not found[1] or _resolve(_make_device_path(f"UUID={found[1]}"), root) == _resolve(volume.device, root)
        ):
            options.update(_parse_options(found[2]))
    return options


def _list_system_volumes(root: Path) -> Iterator[tuple[str, str]]:
    for mount in filter(None, (storage.find_mount(path, root) for path in ("/", "/usr", "/var"))):
        yield from _list_crypt_devices(storage.find_device(mount, root))


def _list_crypt_devices(device: Path) -> Iterator[tuple[str, str]]:
    below = sorted(device.glob("slaves/*"))
    if below and re.match("CRYPT-(LUKS|PLAIN)", read(device / "dm/uuid") or ""):
        yield read(device / "dm/name") or device.name, f"/dev/{below[0].name}"
    for lower in below:
        yield from _list_crypt_devices(lower)


def _make_device_path(device: str) -> str:
    tag, equals, value = device.partition("=")
    return f"/dev/disk/{_TAGS[tag]}/{value.strip(chr(34))}" if equals and tag in _TAGS else device


def _resolve(device: str, root: Path) -> Path:
    return (root / device.lstrip("/")).resolve()


def _parse_options(text: str) -> dict[str, str]:
    return {name: value for name, _, value in (option.partition("=") for option in text.split(","))}


def _find_hazard(volume: Volume, changing: set[int], cause: str, root: Path, run: Run) -> Hazard | None:
    name, keyscript, asks_tpm = volume.name, volume.options.get("keyscript"), "tpm2-device" in volume.options
    if keyscript and keyscript.endswith(SILENT_KEYSCRIPTS):
        return None
    has_key_file = bool(volume.key_file and not keyscript)
    if has_key_file and asks_tpm:
        # The file is then a sealed key, and the header's tokens are not used.
        typed = volume.options.get("tpm2-pcrs", "7")
        pcrs = EVERY_PCR if re.search("[a-z]{4}", typed) else frozenset(map(int, re.findall(r"\d+", typed)))
        return _describe_sealed_key(name, pcrs, changing, cause) if pcrs & changing else None
    if has_key_file and (root / str(volume.key_file).lstrip("/")).exists():
        return None
    tokens = luks_tokens.read_tokens(volume.options.get("header") or volume.device, changing, root, run)
    if tokens is None and asks_tpm:
        message = f"the header of the encrypted volume {name} cannot be read, so its TPM key cannot be checked"
        return {"kind": "sealed_key", "message": f"{message}. Connect its disk, or correct its line in /etc/crypttab"}
    lost = [token for token in tokens or [] if token.pcrs & changing]
    kept = [token for token in tokens or [] if not token.pcrs & changing and not token.needs_pin]
    if not keyscript and any(_is_surely_used(token, volume, lost, root) for token in kept):
        return None
    # systemd tries a token even where nothing names the TPM, so any of them may be what opens the volume today.
    for token in lost:
        if all(other.opener != token.opener for other in kept):
            return _describe_sealed_key(name, token.pcrs, changing, cause)
    if keyscript:
        return _describe_passphrase(f"the encrypted volume {name} is opened by a script that may ask for a passphrase")
    if has_key_file:
        return None
    if kept:
        return _describe_passphrase(
            f"the encrypted volume {name} has a TPM key, but its initramfs may ask for a passphrase"
        )
    return _describe_passphrase(f"the encrypted volume {name} asks for a passphrase at boot")


def _is_surely_used(token: Token, volume: Volume, lost: list[Token], root: Path) -> bool:
    if token.opener == CLEVIS:
        return luks_tokens.has_clevis(root) or all(other.opener == CLEVIS for other in lost)
    # Debian's own initramfs ignores the option.
    has_dracut = (root / "usr/bin/dracut").exists()
    uses_initramfs_tools = (root / "usr/share/initramfs-tools/hooks/cryptroot").exists() and not has_dracut
    in_initramfs = "initramfs" in volume.options or volume.name in dict(_list_system_volumes(root))
    return token.opener == SYSTEMD and "tpm2-device" in volume.options and not (uses_initramfs_tools and in_initramfs)


def _describe_sealed_key(name: str, pcrs: frozenset[int], changing: set[int], cause: str) -> Hazard:
    registers = ", ".join(map(str, sorted(pcrs & changing)))
    return {
        "kind": "sealed_key",
        "message": f"the key of the encrypted volume {name} {'may be' if pcrs == EVERY_PCR else 'is'} sealed to TPM "
        f"register {registers}, which {cause} alters, so the boot would stop at a passphrase. With the same tool, "
        f"enrol a key that is bound to register 7 alone. Then {_TRY_IT}",
    }


def _describe_passphrase(cause: str) -> Hazard:
    fix = (
        f"Give it a key file or a TPM key that is bound to register 7 alone, {_TRY_IT}. If it does, and no key of it "
        "is sealed to the boot entry, set sidelab_unlocks_itself: true"
    )
    return {"kind": "passphrase", "message": f"{cause}. {fix}"}


def _find_zfs_prompt(root: Path, run: Run) -> Hazard | None:
    mount = storage.find_mount("/", root)
    if mount is None or mount.filesystem != "zfs":
        return None
    owner = run("zfs", "get", "-Ho", "value", "encryptionroot", mount.source).strip()
    if owner != "-" and run("zfs", "get", "-Ho", "value", "keylocation", owner).strip() == "prompt":
        return _describe_passphrase(f"the ZFS dataset {owner} asks for a passphrase at boot")
    return None
