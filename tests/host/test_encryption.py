import base64
import json

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.errors import HostError
from ansible_collections.sidelab.fleet.plugins.module_utils.observe import encryption
from support.hosts import write_tree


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
        ("# root UUID=1 none", [], None),
        ("root UUID=1 id keyscript=decrypt_keyctl", [], "passphrase"),
        ("root UUID=1 none tpm2-device=auto", [tpm(7)], None),
        ("root UUID=1 none luks", [tpm(7)], "passphrase"),
        ("root UUID=1 none tpm2-device=auto", [tpm(7, pin=True)], "passphrase"),
        ("root UUID=1 none tpm2-device=auto", [tpm(7, 8)], "sealed_key"),
        ("root UUID=1 none tpm2-device=auto", [tpm(9), tpm(7)], None),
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


def test_an_encrypted_root_that_crypttab_does_not_list_is_found(tmp_path):
    def no_cryptsetup(*_):
        raise HostError("not installed")

    below = "sys/dev/block/253:1/slaves/dm-0"
    files = {
        "proc/self/mountinfo": "1 0 253:1 / / rw - ext4 /dev/mapper/root rw",
        f"{below}/dm/uuid": "CRYPT-LUKS2-1",
        f"{below}/dm/name": "vault",
        f"{below}/slaves/sda2/size": "1",
    }
    (hazard,) = encryption.hazards(write_tree(tmp_path, files), no_cryptsetup)
    assert "vault asks for a passphrase" in hazard["message"]
