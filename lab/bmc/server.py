"""The HTTP server of the lab's BMC: TLS, the login, and routing."""

import base64
import itertools
import json
import ssl
import subprocess
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from .. import guests, rack
from . import changes, resources, updates
from .changes import RefusedError
from .firmware import Chip, Firmware

USERNAME, PASSWORD = "operator", "lab-bmc-password"
# The positions that each kind of reset puts the power switch through.
SWITCHINGS = {
    "On": [True],
    "ForceOff": [False],
    "GracefulShutdown": [False],
    "ForceRestart": [False, True],
    "PowerCycle": [False, True],
}
CIPHERS = {"rsa_only": "kRSA+AESGCM", "weak_tls": "eNULL:@SECLEVEL=0"}
JOB_FAULTS = ("tasks_500", "tasks_404", "tasks_dropped")
Answer = tuple[int, dict[str, str], dict[str, Any] | None]


def certificate(folder: Path, rsa: bool = False) -> tuple[Path, Path]:
    """Return a self-signed certificate for loopback, and its key. Make them if they do not exist."""
    public, key = (folder / f"bmc{'-rsa' if rsa else ''}.{ending}" for ending in ("crt", "key"))
    if not public.exists():
        kind = ["rsa:2048"] if rsa else ["ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
        names = ["-subj", "/CN=Sidelab lab BMC", "-addext", "subjectAltName=IP:127.0.0.1"]
        command = ["openssl", "req", "-x509", "-newkey", *kind, "-nodes", "-days", "365", *names]
        subprocess.run([*command, "-keyout", key, "-out", public], check=True, capture_output=True)
    return public, key


class Server(ThreadingHTTPServer):
    def __init__(self, chip: Chip, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.chip = chip
        self.requests = itertools.count(1)
        self.flaky_faults = itertools.cycle([*JOB_FAULTS, None])
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*certificate(chip.folder, _needs_rsa(chip)))
        with chip.opened() as firmware:
            for quirk in CIPHERS.keys() & firmware.quirks:
                context.maximum_version = ssl.TLSVersion.TLSv1_2
                context.set_ciphers(CIPHERS[quirk])
        self.socket = context.wrap_socket(self.socket, server_side=True)

    @property
    def has_guest(self) -> bool:
        return self._is_racked or (self.chip.folder / f"{self.chip.name}.board.json").exists()

    @property
    def _is_racked(self) -> bool:
        return rack.holds(self.chip.name, self.chip.folder)

    def is_on(self, firmware: Firmware) -> bool:
        if not self.has_guest:
            return firmware.is_on
        return (rack.is_on if self._is_racked else guests.is_on)(self.chip.name, self.chip.folder)

    def switch(self, firmware: Firmware, on: bool) -> None:
        if on and firmware.busy_looks:
            firmware.harm.append("the host was switched on while its BIOS was being written")
        firmware.is_on = on
        if not self.has_guest:
            return
        switches = (rack.power_off, rack.power_on) if self._is_racked else (guests.power_off, guests.power_on)
        switches[on](self.chip.name, self.chip.folder)


def _needs_rsa(chip: Chip) -> bool:
    with chip.opened() as firmware:
        return "rsa_only" in firmware.quirks


def access(chip: Chip, port: int) -> dict[str, str]:
    """Return the value of `sidelab_bmc` for this BMC."""
    ca_path = str(certificate(chip.folder, _needs_rsa(chip))[0])
    return {"address": f"127.0.0.1:{port}", "username": USERNAME, "password": PASSWORD, "ca_path": ca_path}


class Handler(BaseHTTPRequestHandler):
    server: Server

    def do_GET(self) -> None:
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with self.server.chip.opened() as firmware:
            try:
                status, headers, body = self._answer(firmware, urlsplit(self.path).path.rstrip("/"), content)
            except ConnectionAbortedError:
                return
            except RefusedError as error:
                said = {"message": str(error), "@Message.ExtendedInfo": [{"Message": str(error)}]}
                status, headers, body = error.status, {}, {"error": said}
        encoded = b"" if body is None else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(encoded), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(encoded)

    do_PATCH = do_POST = do_DELETE = do_GET  # noqa: N815

    def log_message(self, *_: Any) -> None:
        """Log nothing. The firmware's file already lists the writes."""

    def _answer(self, firmware: Firmware, path: str, content: bytes) -> Answer:
        login = base64.b64encode(f"{USERNAME}:{PASSWORD}".encode()).decode()
        is_known = self.headers.get("X-Auth-Token") in firmware.sessions
        if path == resources.SESSIONS and self.command == "POST":
            is_known = json.loads(content) == {"UserName": USERNAME, "Password": PASSWORD}
        elif path != resources.ILO_UPLOAD:
            is_known |= self.headers.get("Authorization") == f"Basic {login}"
        if path != resources.ROOT and not is_known:
            raise RefusedError(401, "The login is wrong.")
        if "busy" in firmware.quirks and next(self.server.requests) % 7 == 0:
            raise RefusedError(503, "The service is busy.")
        if self.command == "GET":
            return self._show(firmware, path)
        firmware.writes.append(f"{self.command} {path}")
        if path == resources.SESSIONS:
            token = updates.open_session(firmware)
            return 201, {"X-Auth-Token": token, "Location": f"{resources.SESSIONS}/{token[:8]}"}, {}
        if "lockdown" in firmware.quirks:
            raise RefusedError(403, "The system is locked down.")
        try:
            job = self._change(firmware, path, content)
        except (ValueError, KeyError, TypeError):
            raise RefusedError(400, "The request is malformed.") from None
        if job is None:
            return 204, {}, None
        task = f"{resources.TASKS}/{job}"
        if "supermicro" in firmware.quirks:
            accepted = {"MessageId": "SMC.1.0.OemSimpleupdateAcceptedMessage", "MessageArgs": [task]}
            monitor = f"{resources.ROOT}/TaskMonitor/unlisted"
            return 202, {"Location": monitor}, {"Accepted": {"@Message.ExtendedInfo": [accepted]}}
        return 202, {"Location": task}, resources.tree(firmware, True)[task]

    def _show(self, firmware: Firmware, path: str) -> Answer:
        if path.rpartition("/")[0] in (resources.TASKS, resources.DELL_JOBS):
            self._fail_to_show_job(firmware)
        if path == resources.UPDATES if "ilo" in firmware.quirks else path.startswith(f"{resources.TASKS}/"):
            updates.look(firmware)
        is_on = path != resources.SYSTEM or self.server.is_on(firmware)
        found = resources.tree(firmware, is_on).get(path)
        if found is None:
            raise RefusedError(404, "There is no such resource.")
        tag = resources.etag(firmware)
        if "etag_weak" in firmware.quirks:
            tag = f"W/{tag}"
        return 200, {"ETag": tag} if path == resources.pending_path(firmware) else {}, found

    def _fail_to_show_job(self, firmware: Firmware) -> None:
        faults = [next(self.server.flaky_faults)] if "flaky_tasks" in firmware.quirks else firmware.quirks
        if "tasks_500" in faults:
            raise RefusedError(500, "An internal error occurred.")
        if "tasks_404" in faults:
            raise RefusedError(404, "There is no such resource.")
        if "tasks_dropped" in faults:
            raise ConnectionAbortedError

    def _change(self, firmware: Firmware, path: str, content: bytes) -> str | None:
        parent, _, last = path.rpartition("/")
        takes_settings = resources.BIOS if "supermicro" in firmware.quirks else resources.pending_path(firmware)
        match self.command, path:
            case "PATCH", _ if path == takes_settings:
                return changes.set_pending(firmware, json.loads(content), self.headers.get("If-Match"))
            case "POST", resources.UPLOAD if "ilo" not in firmware.quirks:
                return updates.upload(firmware, self.headers["Content-Type"], content)
            case "POST", resources.ILO_UPLOAD:
                updates.upload_to_ilo(firmware, self.headers, content)
            case "POST", resources.START_UPDATE:
                job = updates.start_update(firmware, self.server.is_on(firmware))
                self.server.switch(firmware, False)
                return job
            case "POST", resources.DELL_JOBS if json.loads(content)["TargetSettingsURI"] == resources.PENDING:
                return changes.commit(firmware)
            case "POST", resources.CLEAR_PENDING:
                changes.clear_pending(firmware)
            case "POST", resources.RESET:
                self._reset(firmware, json.loads(content)["ResetType"])
            case "DELETE", _ if parent == resources.SESSIONS:
                firmware.sessions = [token for token in firmware.sessions if token[:8] != last]
            case "DELETE", _ if parent in (resources.DELL_JOBS, resources.TASKS):
                changes.delete_job(firmware, last)
            case _:
                raise RefusedError(405, "That cannot be done here.")
        return None

    def _reset(self, firmware: Firmware, kind: str) -> None:
        if kind != "GracefulShutdown" or "ignores_button" not in firmware.quirks:
            for on in SWITCHINGS[kind]:
                self.server.switch(firmware, on)
