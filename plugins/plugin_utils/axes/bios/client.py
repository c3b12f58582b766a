"""Requests to one BMC. The password goes to its address and nowhere else, whatever a link or a redirect says."""

import base64
import gzip
import http.client
import json
import ssl
import time
import urllib.request
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from .bmc import Bmc
from .device import DeclinedError, FirmwareError

TIMEOUT_S = 60
MAX_REPLY_MIB = 32
MAX_REDIRECTS = 3
BUSY = (429, 503)
Resource = dict[str, Any]


@dataclass(frozen=True)
class Reply:
    status: int
    headers: dict[str, str]
    body: Resource

    @property
    def location(self) -> str | None:
        return strip_host(self.headers["location"]) if self.headers.get("location") else None

    @property
    def messages(self) -> list[str]:
        error = self.body.get("error")
        if not isinstance(error, dict):
            return []
        return list_messages(error.get("@Message.ExtendedInfo")) or [str(error.get("message", ""))]


def strip_host(uri: str) -> str:
    parts = urlsplit(uri)
    return "/" + parts.path.lstrip("/") + (f"?{parts.query}" if parts.query else "")


def get_link(resource: Any, *keys: str) -> str | None:
    """Follow keys to a link, any of which may be absent."""
    for key in keys:
        resource = resource.get(key) if isinstance(resource, dict) else None
    target = resource.get("@odata.id", resource.get("target")) if isinstance(resource, dict) else None
    return strip_host(target) if isinstance(target, str) else None


def list_messages(messages: Any) -> list[str]:
    found = [each for each in messages if isinstance(each, dict)] if isinstance(messages, list) else []
    return [" ".join(str(each.get("Message") or each.get("MessageId") or "").split())[:300] for each in found]


def poll(limit_s: float) -> Iterator[float]:
    """Yield the time that has passed: at once, then ever more slowly, until the limit."""
    start = time.monotonic()
    while True:
        yield (passed := time.monotonic() - start)
        if passed >= limit_s:
            return
        time.sleep(min(0.05 + passed / 4, 10))


class Client:
    def __init__(self, bmc: Bmc, timeout_s: float) -> None:
        self.bmc = bmc
        self.name = bmc.name
        self.timeout_s = timeout_s
        # How long a BMC may be busy, restarting or behind the times before that counts.
        self.grace_s = timeout_s / 10
        self._login = base64.b64encode(f"{bmc.username}:{bmc.password}".encode()).decode()
        # With no other handlers: no redirect is followed, and no proxy is taken from the environment.
        self._opener = urllib.request.OpenerDirector()
        self._opener.add_handler(urllib.request.HTTPSHandler(context=self._tls()))

    def get(self, path: str) -> Resource:
        return self.require(self._get_patiently(path), f"show {path}").body

    def find(self, path: str | None) -> Resource:
        """A resource that a BMC may lack, even if it links to it. A fault must not pass for an empty queue."""
        reply = self._get_patiently(path) if path else None
        if reply is None or 400 <= reply.status < 500 or reply.status == 501:
            return {}
        return self.require(reply, f"show {path}").body

    def members(self, path: str | None) -> Iterator[Resource]:
        seen = set()
        while path and path not in seen:
            seen.add(path)
            page = self.find(path)
            for member in page.get("Members") or []:
                if found := (member if "Id" in member else self.find(get_link(member))):
                    yield {**member, **found}
            following = page.get("Members@odata.nextLink")
            path = strip_host(following) if following else None

    def patch(self, path: str, body: Resource) -> Reply:
        """BMCs want the ETag as they gave it, or without its W/, or a star, or none."""
        before = self.request("GET", path)
        tag = before.headers.get("etag") or before.body.get("@odata.etag") or ""
        forms = [tag, tag.removeprefix("W/"), "*", None] if tag.strip('W/"') else [None, "*"]
        for form in dict.fromkeys(forms):
            reply = self.request("PATCH", path, body, {"If-Match": form} if form else {})
            if reply.status not in (412, 428):
                break
        return reply

    def require(self, reply: Reply, what: str) -> Reply:
        if reply.status < 300:
            return reply
        kind = DeclinedError if reply.status < 500 else FirmwareError
        raise kind(f"{self.name} would not {what}: {' '.join([f'HTTP {reply.status}.', *reply.messages])}")

    def request(
        self, method: str, path: str, body: Resource | None = None, headers: Mapping[str, str] | None = None
    ) -> Reply:
        for _ in poll(self.grace_s):
            try:
                reply = self._following(method, path, body, headers or {})
            except (OSError, http.client.HTTPException) as error:
                problem = self._passing(getattr(error, "reason", error), error)
                if method == "POST":  # it may have arrived
                    break
                continue
            if reply.status == 401:
                # Not tried again: BMCs lock an account after a few failures.
                raise DeclinedError(f"{self.name} refuses the login. Check username and password in sidelab_bmc")
            if reply.status not in (*BUSY, *((502, 504) if method == "GET" else ())):
                return reply
            problem = f"it stays busy (HTTP {reply.status})"
        raise FirmwareError(f"{self.name} does not answer: {problem}. Check sidelab_bmc, and the way there")

    def masked(self, text: str) -> str:
        """Some BMCs quote a request in their errors."""
        return text.replace(self._login, "***").replace(self.bmc.password, "***")

    def _get_patiently(self, path: str) -> Reply:
        """A BMC that is at work on a job answers some requests with HTTP 500."""
        for _ in poll(self.grace_s):
            reply = self.request("GET", path)
            if reply.status != 500:
                break
        return reply

    def _passing(self, cause: object, error: Exception) -> str:
        if isinstance(cause, ssl.SSLCertVerificationError):
            raise DeclinedError(
                f"{self.name} has a certificate that cannot be verified: {cause.verify_message}. "
                "In sidelab_bmc, give its authority's file as ca_path, or set validate_certs: false"
            ) from None
        return self.masked(str(cause or error))

    def _following(self, method: str, path: str, body: Resource | None, headers: Mapping[str, str]) -> Reply:
        for _ in range(MAX_REDIRECTS):
            reply = self._send(method, path, body, headers)
            if reply.status not in (301, 302, 307, 308) or reply.location is None:
                break
            path = reply.location
        return reply

    def _send(self, method: str, path: str, body: Resource | None, headers: Mapping[str, str]) -> Reply:
        sent = {"Accept": "application/json", "OData-Version": "4.0", "Authorization": f"Basic {self._login}"}
        if body is not None:
            sent["Content-Type"] = "application/json"
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"https://{self.bmc.address}{path}", data, {**sent, **headers}, method=method)
        if self.bmc.proxy:
            request.set_proxy(self.bmc.proxy, "https")
        with self._opener.open(request, timeout=TIMEOUT_S) as response:
            # HPE compresses its registry unasked.
            packed = response.headers.get("Content-Encoding") == "gzip"
            content = (gzip.open(response) if packed else response).read(MAX_REPLY_MIB * 2**20)  # noqa: SIM115
        text = content.decode(errors="replace")
        found = _parse_json(self.masked(text) if response.status >= 400 else text)
        if found is None and response.status == 200 and method == "GET" and text.strip():
            raise FirmwareError(f"{self.name} answers {path} with something that is not Redfish. Check sidelab_bmc")
        return Reply(response.status, {name.lower(): value for name, value in response.headers.items()}, found or {})

    def _tls(self) -> ssl.SSLContext:
        try:
            context = ssl.create_default_context(cafile=self.bmc.ca_path)
        except ssl.SSLError:
            raise DeclinedError(f"sidelab_bmc: ca_path: {self.bmc.ca_path} holds no certificate in PEM form") from None
        if not self.bmc.validate_certs:
            context.check_hostname = False
            context.verify_mode = ssl.CERT_NONE
        return context


def _parse_json(text: str) -> Resource | None:
    try:
        found = json.loads(text)
    except ValueError:
        return None
    return found if isinstance(found, dict) else None
