"""The keys in a LUKS header that open it without a passphrase, and the TPM registers that each is sealed to."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import HostError

SYSTEMD, CLEVIS, OTHER = "systemd", "clevis", "other"
EVERY_PCR = frozenset(range(24))
_BINARY_HEADER_BYTES, _MAX_HEADER_BYTES = 4096, 4 << 20

Run = Callable[..., str]


class Token(NamedTuple):
    opener: str
    # Every register, if its policy cannot be read.
    pcrs: frozenset[int]
    needs_pin: bool = False


def read_tokens(device: str, changing: set[int], root: Path, run: Run) -> list[Token] | None:
    """Read the tokens, or return None if the header cannot be read.

    A key that is split into shares counts as sealed only if too few shares survive a change of `changing`.
    """
    try:
        stored = _read_metadata(device, root, run)
        if stored is None:
            return _read_luks1_tokens(device, changing, run) if has_clevis(root) else []
        tokens = stored["tokens"].values()
    except (HostError, OSError, KeyError, ValueError):
        return None
    # A token whose key slot has been wiped opens nothing.
    return [found for token in tokens if token.get("keyslots") != [] and (found := _parse_token(token, changing))]


def has_clevis(root: Path) -> bool:
    return (root / "usr/bin/clevis").exists()


def _read_metadata(device: str, root: Path, run: Run) -> Any:
    """Read the JSON metadata of a LUKS2 header. Return None for any other header."""
    try:
        return json.loads(run("cryptsetup", "luksDump", "--dump-json-metadata", device))
    except HostError:
        # Read the disk directly: cryptsetup may be absent, and before 2.4 it lacks that option.
        with (root / device.lstrip("/")).open("rb") as disk:
            header = disk.read(_BINARY_HEADER_BYTES)
            if not header.startswith(b"LUKS\xba\xbe\x00\x02"):
                return None
            size = min(int.from_bytes(header[8:16], "big"), _MAX_HEADER_BYTES)
            return json.loads(disk.read(max(size - _BINARY_HEADER_BYTES, 0)).partition(b"\0")[0])


def _parse_token(token: dict[str, Any], changing: set[int]) -> Token | None:
    kind = str(token.get("type"))
    try:
        if kind == CLEVIS:
            return Token(CLEVIS, _parse_jwe_pcrs(token["jwe"]["protected"], changing))
        if kind == "systemd-tpm2":
            # A pcrlock policy covers whatever was measured. A signed one covers only values that somebody has signed.
            pcrs = EVERY_PCR if token.get("tpm2_pcrlock") else [*token["tpm2-pcrs"], *token.get("tpm2_pubkey_pcrs", [])]
            return Token(SYSTEMD, frozenset(map(int, pcrs)), bool(token.get("tpm2-pin")))
    except (KeyError, TypeError, ValueError):
        return Token(OTHER, EVERY_PCR)
    return Token(OTHER, EVERY_PCR) if "tpm" in kind.lower() else None


def _parse_jwe_pcrs(jwe: str, changing: set[int]) -> frozenset[int]:
    header = jwe.partition(".")[0]
    policy = json.loads(base64.urlsafe_b64decode(header + "=" * (-len(header) % 4)))["clevis"]
    pin, config = policy["pin"], policy.get(policy["pin"], {})
    if pin == "sss":
        return _combine_shares([_parse_jwe_pcrs(share, changing) for share in config["jwe"]], config["t"], changing)
    return _parse_config_pcrs(pin, config, changing)


def _read_luks1_tokens(device: str, changing: set[int], run: Run) -> list[Token]:
    """Ask Clevis for its tokens in a LUKS1 header. It lists each as `1: tpm2 '{"pcr_ids":"7"}'`."""
    try:
        listed = run("clevis", "luks", "list", "-d", device)
    except HostError:  # also if it has none
        return []
    found = re.findall(r"^\d+: (\w+) '(.*)'$", listed, re.MULTILINE)
    return [Token(CLEVIS, _parse_config_pcrs(pin, json.loads(config), changing)) for pin, config in found]


def _parse_config_pcrs(pin: str, config: Any, changing: set[int]) -> frozenset[int]:
    if pin == "sss":
        lists = {name: each if isinstance(each, list) else [each] for name, each in config["pins"].items()}
        shares = [_parse_config_pcrs(name, share, changing) for name in lists for share in lists[name]]
        return _combine_shares(shares, config["t"], changing)
    if "policy_pubkey_path" in config:
        return EVERY_PCR
    return frozenset(map(int, re.findall(r"\d+", str(config.get("pcr_ids", "")))))


def _combine_shares(shares: Iterable[frozenset[int]], threshold: int, changing: set[int]) -> frozenset[int]:
    listed = list(shares)
    safe = sum(not share & changing for share in listed)
    return frozenset() if safe >= threshold else frozenset().union(*listed)
