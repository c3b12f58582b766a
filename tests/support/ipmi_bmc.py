"""OpenIPMI's simulator of a BMC, on loopback."""

import socket
import subprocess
import uuid
from contextlib import contextmanager

PASSWORD = "lab-ipmi-secret"
LAN = """name "lab"
set_working_mc 0x20
startlan 1
  addr 127.0.0.1 {port}
  priv_limit admin
  allowed_auths_callback md5
  allowed_auths_user md5
  allowed_auths_operator md5
  allowed_auths_admin md5
  guid {guid}
endlan
chassis_control "{folder}/chassis"
user 2 true "admin" "{password}" admin 10 md5
"""
BOARD = """mc_setbmc 0x20
mc_add 0x20 0 no-device-sdrs 0x23 9 8 0x9f 0x1291 0xf02
mc_set_guid 0x20 {guid}
mc_enable 0x20
"""
# The simulator calls this with "get power", "set power 0", "set power 1" or "set reset 1".
CHASSIS = """#!/bin/sh
power() {{ {switch} "$1" </dev/null >/dev/null 2>&1; }}
[ "$1" = get ] || echo "$*" >>{folder}/chassis.log
case $* in
"get power") if power is-on; then echo power:1; else echo power:0; fi ;;
"set power 0") power off ;;
"set power 1") power on ;;
"set reset 1") power off && power on ;;
*) exit 1 ;;
esac
"""


@contextmanager
def simulated(folder, machine_uuid, switch, byte_order="smbios"):
    """Yield `sidelab_bmc`. `switch` is a command that takes on, off or is-on."""
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    own = uuid.UUID(machine_uuid)
    guid = (own.bytes_le if byte_order == "smbios" else own.bytes[::-1]).hex()
    (folder / "state").mkdir(parents=True)
    for name, text in {"lan.conf": LAN, "board.emu": BOARD, "chassis": CHASSIS}.items():
        (folder / name).write_text(text.format(port=port, guid=guid, folder=folder, password=PASSWORD, switch=switch))
    (folder / "chassis").chmod(0o755)
    command = ["ipmi_sim", "-n", "-c", folder / "lan.conf", "-f", folder / "board.emu", "-s", folder / "state"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as simulator:
        try:
            _await_answer(port, simulator)
            yield {"protocol": "ipmi", "address": f"127.0.0.1:{port}", "username": "admin", "password": PASSWORD}
        finally:
            simulator.kill()


def _await_answer(port, simulator):
    ping = bytes.fromhex("0600ff06 000011be 80000000")  # RMCP's presence ping
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        probe.settimeout(0.05)
        for _ in range(1200):
            assert simulator.poll() is None, "ipmi_sim has ended"
            probe.sendto(ping, ("127.0.0.1", port))
            try:
                return probe.recv(64)
            except TimeoutError:
                continue
    raise AssertionError("ipmi_sim does not answer")
