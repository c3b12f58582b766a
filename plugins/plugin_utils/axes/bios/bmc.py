"""Parse `sidelab_bmc`, which says how to reach a host's BMC. No message here repeats what could be a password."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from ...common import values
from ...common.errors import InputError, located

KEYS = ("address", "username", "password", "ca_path", "validate_certs", "system", "proxy", "protocol", "settings_path")
REDFISH, IPMI = "redfish", "ipmi"
_HOST = r"(?:[\w.-]+|\[[0-9a-f:.]+\])(?::\d{1,5})?"
_ADDRESS = re.compile(rf"(?:https://)?({_HOST})(?:/|/redfish/v1/?)?", re.I | re.ASCII)


@dataclass(frozen=True)
class Bmc:
    address: str
    username: str
    password: str = field(repr=False)
    ca_path: Path | None = None
    validate_certs: bool = True
    system: str | None = None
    proxy: str | None = None
    # Sidelab uses IPMI only to cycle the power.
    protocol: str = REDFISH
    # Where new BIOS settings go, for a BMC that does not say.
    settings_path: str | None = None

    @property
    def name(self) -> str:
        """Name the BMC for use in a message."""
        return f"its BMC at {self.address}"


def parse(typed: object, project: Path) -> Bmc:
    if not isinstance(typed, dict):
        raise InputError(
            "a mapping with address, username and password is needed here. With -e, pass JSON", code="not-a-mapping"
        )
    if typed.keys() - set(KEYS):
        # Do not name the key: inside {...}, YAML makes a key of the part of a password after a comma.
        raise InputError(
            f"it has a key that is not one of {', '.join(KEYS)}. If the password has a comma, quote it",
            code="unknown-key",
        )
    given = {key: value for key, value in typed.items() if value not in (None, "")}
    if missing := [key for key in KEYS[:3] if key not in given]:
        raise InputError(f"it has no {' and no '.join(missing)}", code="missing-key")
    texts = {}
    for key in given.keys() - {"validate_certs"}:
        with located(key):
            texts[key] = secret(str(given[key]) if key == "system" else given[key])
    with located("validate_certs"):
        validate = values.boolean(given.get("validate_certs", True))
    address = _ADDRESS.fullmatch(texts["address"].strip())
    if address is None:
        raise InputError(
            "address: give a name or address, and perhaps a port, such as 10.0.0.5:443. It is always TLS",
            code="bad-address",
        )
    ca_path = project / Path(texts["ca_path"]).expanduser() if "ca_path" in texts else None
    if ca_path and not ca_path.is_file():
        raise InputError(f"ca_path: {ca_path} is not a file", code="not-a-file")
    proxy = re.fullmatch(rf"(?:http://)?({_HOST})/?", texts["proxy"], re.I | re.ASCII) if "proxy" in texts else None
    if "proxy" in texts and proxy is None:
        raise InputError(
            "proxy: give an address with no login, such as http://proxy.example.org:3128", code="bad-proxy"
        )
    login = texts["username"], texts["password"]
    with located("protocol"):
        protocol = values.choice(texts.get("protocol", REDFISH), (REDFISH, IPMI), "protocol")
    path = texts.get("settings_path")
    if path and not re.fullmatch(r"/redfish/v1/[\w./-]+", path, re.ASCII):
        raise InputError(
            "settings_path: give a path on the BMC, such as /redfish/v1/Systems/Self/Bios/SD", code="bad-settings-path"
        )
    return Bmc(address[1], *login, ca_path, validate, texts.get("system"), proxy[1] if proxy else None, protocol, path)


def secret(typed: object) -> str:
    """Require text, without quoting the value in the error."""
    if not isinstance(typed, str):
        raise InputError("YAML did not read this as text. Put it in quotes", code="needs-quotes")
    return str(typed)
