"""Talking to a BMC: proxies, links, identity and tasks."""

import socket
import socketserver
import threading

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.bios import identity
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.bios.client import Client
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.bios.jobs import Jobs
from support.bios_steps import Role
from support.errors import raises

from lab import ssh
from lab.bmc import server


class Tunnel(socketserver.StreamRequestHandler):
    """A proxy that leads to one place."""

    def handle(self):
        self.server.seen.append(b"\n".join(iter(lambda: self.rfile.readline().strip(), b"")))
        with socket.create_connection(self.server.target) as far:
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
            upward = threading.Thread(target=pump, args=[self.connection, far])
            upward.start()
            pump(far, self.connection)
            self.connection.shutdown(socket.SHUT_WR)
            upward.join()


def pump(source, sink):
    while data := source.recv(65536):
        sink.sendall(data)


def test_only_the_bmcs_own_proxy_is_used(build, monkeypatch):
    machine = build()
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as proxy:
        proxy.seen, proxy.target = [], ("127.0.0.1", int(machine.bmc["address"].partition(":")[2]))
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        try:
            address = f"http://127.0.0.1:{proxy.server_address[1]}"
            for name in ("no_proxy", "NO_PROXY"):
                monkeypatch.delenv(name, raising=False)
            monkeypatch.setenv("https_proxy", address)
            assert Role(machine).steps().survey().lowest_version == "A13"
            assert proxy.seen == []
            monkeypatch.delenv("https_proxy")
            assert Role(machine, {"proxy": address}).steps().survey().lowest_version == "A13"
            assert len(proxy.seen) > 10
            monkeypatch.setenv("https_proxy", address)
            proxy.seen.clear()
            Role(machine).apply(version="A13")
            assert proxy.seen == []
            Role(machine, {"proxy": address}).restore()
            assert machine.firmware.flashed == ["A13", "A14"]
            assert all(head.startswith(b"CONNECT ") and b"authorization" not in head.lower() for head in proxy.seen)
        finally:
            proxy.shutdown()


def test_a_bmc_that_is_away_is_named(build):
    with raises("no-answer", "refused"):
        Role(build(), {"address": f"127.0.0.1:{ssh.free_port()}"}, images=[]).steps().survey()


REAL, OTHER = "4c4c4544-0042-3510-8052-b4c04f564433", "4c4c4544-0042-3510-8052-b4c04f564434"


@pytest.mark.parametrize(
    ("host", "bmc", "verdict"),
    [
        ((REAL, None), ("44454C4C-4200-1035-8052-B4C04F564433", None), True),
        ((REAL, "S1234X"), (OTHER, "S1234X"), False),
        ((REAL, "4B5RVD3"), (None, " 4b5rvd3 "), True),
        ((None, "4B5RVD3"), (REAL, "4B5RVD4"), False),
        (("03000200-0400-0500-0006-000700080009", "To Be Filled By O.E.M."),) * 2 + (None,),
        (("00020003-0004-0005-0006-000700080009", "0123456789"),) * 2 + (None,),
        (("ffffffff-ffff-ffff-ffff-ffffffffffff", "Default string"),) * 2 + (None,),
        (("00000000-0000-0000-0000-000000000000", "00000000"),) * 2 + (None,),
    ],
)
def test_placeholders_prove_nothing(host, bmc, verdict):
    one, other = ({"uuid": uuid, "serials": [serial]} for uuid, serial in (host, bmc))
    assert identity.same_machine(one, other) is verdict


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        ((200, {"TaskState": "Pending", "Messages": [{"MessageId": "Update.1.0.AwaitToUpdate"}]}), "waits"),
        ((202, {"TaskState": "Running", "Messages": [{"MessageId": "Base.1.8.ResetRequired"}]}), "waits"),
        ((200, {"TaskState": "Running", "Messages": [{"MessageId": "Update.1.0.AwaitToUpdate"}, {}]}), "runs"),
        ((202, {}), "runs"),
        ((502, {}), "unknown"),
        ((500, {}), "unknown"),
        ((400, {}), "unknown"),
        ((500, {"TaskState": "Exception"}), "failed"),
        ((200, {"TaskState": "Completed", "TaskStatus": "Critical"}), "failed"),
        ((404, {}), "done"),
    ],
)
def test_no_reboot_is_allowed_while_a_task_may_be_writing(build, monkeypatch, answer, outcome):
    monkeypatch.setattr(server.Handler, "_show", lambda *_: (answer[0], {}, answer[1]))
    jobs = Jobs(Client(Role(build()).options["bmc"], 0.1), {}, {})
    if outcome == "runs":
        with raises("job-running", "sidelab.fleet.restore"):
            jobs.wait("/task", rebooted=False)
    else:
        found = jobs.wait("/task", rebooted=False)
        assert (found.waits_for_reset, bool(found.failure)) == (outcome == "waits", outcome == "failed")
        assert bool(found.unknown) == (outcome == "unknown")


def test_the_password_follows_no_link_or_redirect_to_another_address(build, monkeypatch):
    machine, neighbour = build(), build()
    show, reached = server.Handler._show, set()

    def redirecting(handler, firmware, path):
        reached.add(handler.server.chip.folder)
        if path == "/moved":
            return 307, {"Location": f"https://{neighbour.bmc['address']}/redfish/v1/Systems/1"}, None
        return show(handler, firmware, path)

    monkeypatch.setattr(server.Handler, "_show", redirecting)
    assert Client(Role(machine).options["bmc"], 1).get("/moved")["SerialNumber"] == machine.firmware.serial
    assert reached == {machine.folder}
