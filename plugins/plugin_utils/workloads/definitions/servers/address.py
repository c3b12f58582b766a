"""Print the address on which a built-in server must listen so that its load reaches it at SIDELAB_TARGET."""

import ipaddress
import os
import socket


def choose(target: str) -> str:
    """Return the target if it is one of this host's addresses. A name, or an address behind NAT, needs all of them."""
    try:
        address = ipaddress.ip_address("127.0.0.1" if target == "localhost" else target)
    except ValueError:
        return "0.0.0.0"
    try:
        with socket.socket(socket.AF_INET6 if address.version == 6 else socket.AF_INET) as probe:
            probe.bind((str(address), 0))
    except OSError:
        return "::" if address.version == 6 else "0.0.0.0"
    return str(address)


if __name__ == "__main__":
    print(choose(os.environ["SIDELAB_TARGET"]))
