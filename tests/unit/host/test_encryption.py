import base64
import json
from pathlib import Path

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.bootloaders import one_shot
from ansible_collections.sidelab.fleet.plugins.module_utils.errors import HostError
from ansible_collections.sidelab.fleet.plugins.module_utils.observe import encryption
from support.hosts import write_tree
from support.layouts import DEBIAN
from support.loaders import build, snapshot


def tpm(*pcrs, pin=False):
    return {"type": "systemd-tpm2", "tpm2-pcrs": list(pcrs), "tpm2-pin": pin}


def clevis(pin, **policy):
    header = json.dumps({"clevis": {"pin": pin, pin: policy}}).encode()
    return {"type": "clevis", "jwe": {"protected": base64.urlsafe_b64encode(header).decode().rstrip("=")}}


def either(threshold, *tokens):
    return clevis("sss", t=threshold, jwe=[token["jwe"]["protected"] + "..x" for token in tokens])


@pytest.mark.parametrize(
    ("entry", "tokens", "kind"),
    [
        ("root UUID=1 none luks,discard", [], "passphrase"),
        ("root /dev/sda2", [], "passphrase"),
        ("root UUID=1 /etc/key luks", [], None),
        ("swap /dev/sda3 /dev/urandom swap", [], None),
        ("usb UUID=1 none noauto", [], None),
        ("data UUID=1 none noauto,initramfs", [], "passphrase"),
        ("# root UUID=1 none", [], None),
        ("root UUID=1 id keyscript=decrypt_keyctl", [], "passphrase"),
        ("root UUID=1 none tpm2-device=auto", [tpm(7)], None),
        ("root UUID=1 none luks", [tpm(7)], "passphrase"),
        ("root UUID=1 none tpm2-device=auto", [tpm(7, pin=True)], "passphrase"),
        ("root UUID=1 none tpm2-device=auto", [tpm(7, 8)], "sealed_key"),
        ("root UUID=1 none tpm2-device=auto", [tpm(9), tpm(7)], None),
        ("root UUID=1 none luks", [tpm(7, 8, 9)], "sealed_key"),
        ("root UUID=1 none luks", [tpm(9), tpm(7)], "passphrase"),
        ("root UUID=1 none luks", [tpm(9), tpm(7) | {"keyslots": []}], "sealed_key"),
        ("root UUID=1 none luks", [tpm() | {"tpm2_pcrlock": True}], "sealed_key"),
        ("root UUID=1 none tpm2-device=auto", [tpm(7) | {"tpm2_pubkey_pcrs": [11, 12]}], "sealed_key"),
        ("root UUID=1 none luks", [tpm(9), clevis("tang")], "sealed_key"),
        ("root UUID=1 none luks", [tpm(7), clevis("tpm2", pcr_ids="8")], "sealed_key"),
        ("root UUID=1 none luks", [{"type": "clevis"}, {"type": "systemd-recovery"}], "sealed_key"),
        ("root UUID=1 none luks", [{"type": "another-tpm2-tool"}], "sealed_key"),
        ("root UUID=1 none keyscript=/usr/local/unseal", [clevis("tpm2", pcr_ids="9")], "sealed_key"),
        ("root UUID=1 /etc/gone luks", [clevis("tpm2", pcr_ids="9")], "sealed_key"),
        ("root UUID=1 /etc/crypttab luks", [clevis("tpm2", pcr_ids="9")], None),
        ("root UUID=1 /etc/blob tpm2-device=auto,tpm2-pcrs=7+8", [], "sealed_key"),
        ("root UUID=1 /etc/blob tpm2-device=auto", [], None),
        ("root UUID=1 none luks", [clevis("tang")], None),
        ("root UUID=1 none luks", [clevis("tpm2", pcr_ids="7,9")], "sealed_key"),
        ("root UUID=1 none luks", [either(1, clevis("tang"), clevis("tpm2", pcr_ids="8"))], None),
        ("root UUID=1 none luks", [either(2, clevis("tang"), clevis("tpm2", pcr_ids="8"))], "sealed_key"),
    ],
)
def test_only_a_volume_that_needs_a_person_is_a_hazard(tmp_path, entry, tokens, kind):
    write_tree(tmp_path, {"etc/crypttab": entry})
    found = encryption.hazards(tmp_path, lambda *_: json.dumps({"tokens": dict(enumerate(tokens))}))
    assert [hazard["kind"] for hazard in found] == ([kind] if kind else [])


UUID = "0a1b2c3d-0000-4000-8000-000000000001"
BELOW = "sys/dev/block/253:1/slaves/dm-0"
ENCRYPTED_ROOT = {
    "proc/self/mountinfo": "1 0 253:1 / / rw - ext4 /dev/mapper/root rw",
    f"{BELOW}/dm/uuid": "CRYPT-LUKS2-1",
    f"{BELOW}/dm/name": "vault",
    f"{BELOW}/slaves/sda2/size": "1",
    f"dev/disk/by-uuid/{UUID}": Path("../../sda2"),
}
DEBIANS_INITRAMFS = {"usr/share/initramfs-tools/hooks/cryptroot": ""}


def header(*tokens):
    """LUKS2's, as far as it is read."""
    start = b"LUKS\xba\xbe\0\2" + (16384).to_bytes(8, "big")
    return (start.ljust(4096, b"\0") + json.dumps({"tokens": dict(enumerate(tokens))}).encode()).ljust(20000, b"\0")


def no_tools(*_):
    raise HostError("not installed", code="missing-program")


@pytest.mark.parametrize(
    ("files", "token", "kind"),
    [
        ({}, {"type": "systemd-recovery"}, "passphrase"),
        ({}, tpm(8), "sealed_key"),
        ({"etc/crypttab": f"vault UUID={UUID} none noauto"}, tpm(8), "sealed_key"),
        ({"proc/cmdline": f"rd.luks.uuid=luks-{UUID}", "proc/self/mountinfo": ""}, tpm(8), "sealed_key"),
        ({"proc/cmdline": f"rd.luks.name={UUID}=vault rd.luks.options=tpm2-device=auto"}, tpm(7), None),
        ({"proc/cmdline": f"rd.luks.options={UUID}=discard,tpm2-device=auto"}, tpm(7), None),
        ({"proc/cmdline": f"rd.luks.options={UUID[:-1]}2=tpm2-device=auto"}, tpm(7), "passphrase"),
        ({"etc/crypttab.initramfs": f"vault UUID={UUID} - tpm2-device=auto"}, tpm(7), None),
        ({"etc/crypttab": "vault /dev/sda2 - tpm2-device=auto", **DEBIANS_INITRAMFS}, tpm(7), "passphrase"),
        ({"etc/crypttab": "vault /dev/sda2 - header=/head", "head": header(tpm(9))}, tpm(7), "sealed_key"),
        ({"etc/crypttab": "vault /dev/gone - tpm2-device=auto"}, tpm(7), "sealed_key"),
    ],
)
def test_a_volume_is_found_wherever_it_is_named_and_read_without_cryptsetup(tmp_path, files, token, kind):
    root = build(tmp_path, ENCRYPTED_ROOT | {"dev/sda2": header(token)} | files)
    assert [hazard["kind"] for hazard in encryption.hazards(root, no_tools)] == ([kind] if kind else [])


@pytest.mark.parametrize(("threshold", "kinds"), [(1, []), (2, ["sealed_key"])])
def test_clevis_is_asked_for_the_keys_of_luks1(tmp_path, threshold, kinds):
    policy = {"t": threshold, "pins": {"tang": [{"url": "http://tang"}], "tpm2": [{"pcr_ids": "7,8"}]}}

    def run(program, *_):
        return f"1: sss '{json.dumps(policy)}'\n" if program == "clevis" else no_tools()

    root = build(tmp_path, ENCRYPTED_ROOT | {"dev/sda2": b"LUKS\xba\xbe\0\1", "usr/bin/clevis": ""})
    assert [hazard["kind"] for hazard in encryption.hazards(root, run)] == kinds


@pytest.mark.parametrize("sealed", [tpm(7, 8, 9), clevis("tpm2", pcr_ids="7,8,9")], ids=["systemd", "clevis"])
def test_following_the_advice_arms_only_once_a_key_outlasts_the_trial(host, sealed):
    files = DEBIAN | {"etc/crypttab": "vault /dev/sda2 none luks", "bin/cryptsetup": "#!/bin/sh\nexit 1\n"}
    root = host(files | {"dev/sda2": header(sealed)})
    before = snapshot(root)
    with pytest.raises(HostError, match="enrol a key that is bound to register 7 alone") as refusal:
        one_shot.arm([], ["nosmt"], True, False, root)
    assert "sidelab_unlocks_itself" not in str(refusal.value)
    assert snapshot(root) == before

    enrolled = tpm(7) if sealed["type"] == "systemd-tpm2" else clevis("tpm2", pcr_ids="7")
    build(root, {"dev/sda2": header(sealed, enrolled)})
    vouched = any("sidelab_unlocks_itself" in hazard["message"] for hazard in encryption.hazards(root))
    assert one_shot.arm([], ["nosmt"], vouched, False, root)


@pytest.mark.parametrize(("pcrs", "ruled_out"), [([7], []), ([0, 7], ["version"]), ([1, 7], ["settings", "version"])])
def test_a_key_may_be_sealed_to_the_bios(tmp_path, pcrs, ruled_out):
    root = build(tmp_path, ENCRYPTED_ROOT | {"dev/sda2": header(tpm(*pcrs))})
    assert list(encryption.find_keys_sealed_to_bios(root, no_tools)) == ruled_out
