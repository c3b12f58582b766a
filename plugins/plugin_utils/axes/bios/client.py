"""The Redfish client for one BMC.

The password goes only to the BMC's own address, whatever a link or a redirect says.
"""

import base64
import gzip
import http.client
import json
import re
import ssl
import time
import urllib.request
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from .bmc import Bmc
from .device import DeclinedError, FirmwareError

TIMEOUT_S = 60
MAX_REPLY_MIB = 32
MAX_REDIRECTS = 3
BUSY = (429, 503)
REDIRECTS = (301, 302, 307, 308)
# Only these redirects promise that the request was not carried out.
RESEND_ELSEWHERE = (307, 308)
_NO_COMMON_TLS = re.compile("HANDSHAKE_FAILURE|PROTOCOL_VERSION|UNSUPPORTED_PROTOCOL|WRONG_VERSION|TOO_SMALL")
Resource = dict[str, Any]


@dataclass(frozen=True)
class _Request:
    method: str
    body: bytes | Iterable[bytes] | None
    headers: Mapping[str, str]
    timeout_s: float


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

    @property
    def summary(self) -> str:
        return " ".join([f"HTTP {self.status}.", *self.messages])


def strip_host(uri: str) -> str:
    parts = urlsplit(uri)
    return "/" + parts.path.lstrip("/") + (f"?{parts.query}" if parts.query else "")


def get_link(resource: Any, *keys: str) -> str | None:
    """Follow the keys to a link, and return its path. Return None if any key is absent."""
    for key in keys:
        resource = resource.get(key) if isinstance(resource, dict) else None
    target = resource.get("@odata.id", resource.get("target")) if isinstance(resource, dict) else None
    return strip_host(target) if isinstance(target, str) else None


def list_messages(messages: Any) -> list[str]:
    found = [each for each in messages if isinstance(each, dict)] if isinstance(messages, list) else []
    return [" ".join(str(each.get("Message") or each.get("MessageId") or "").split())[:300] for each in found]


def walk_collection(path: str | None, read: Callable[[str], Resource]) -> Iterator[Resource]:
    """Yield the members on every page of a collection, as it lists them. Often that is only a link."""
    seen = set()
    while path and path not in seen:
        seen.add(path)
        page = read(path)
        yield from page.get("Members") or []
        following = page.get("Members@odata.nextLink")
        path = strip_host(following) if following else None


def poll(limit_s: float) -> Iterator[float]:
    """Yield the seconds that have passed: at once, then at growing intervals, until the limit."""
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
        # How long a BMC may be busy, restart or show old data before that is an error.
        self.grace_s = timeout_s / 10
        self._login = base64.b64encode(f"{bmc.username}:{bmc.password}".encode()).decode()
        self._secrets = [self._login, bmc.password]
        # With only this handler, urllib follows no redirect and takes no proxy from the environment.
        self._opener = urllib.request.OpenerDirector()
        self._opener.add_handler(urllib.request.HTTPSHandler(context=self._make_tls_context()))

    def get(self, path: str, may_be_missing: bool = False) -> Resource:
        reply = self._get_with_retries(path)
        return {} if may_be_missing and reply.status == 404 else self.require(reply, f"show {path}").body

    def find(self, path: str | None) -> Resource:
        """Read a resource, or return {} if the BMC lacks it. Raise on a fault, which must not look like no jobs."""
        reply = self._get_with_retries(path) if path else None
        if reply is None or 400 <= reply.status < 500 or reply.status == 501:
            return {}
        return self.require(reply, f"show {path}").body

    def list_members(self, path: str | None) -> Iterator[Resource]:
        for member in walk_collection(path, self.find):
            if found := (member if "Id" in member else self.find(get_link(member))):
                yield {**member, **found}

    def patch(self, path: str, body: Resource) -> Reply:
        """Send a PATCH, and try each form of If-Match that some BMC needs: the ETag, without its W/, *, or none."""
        before = self.request("GET", path)
        tag = before.headers.get("etag") or before.body.get("@odata.etag") or ""
        forms = [tag, tag.removeprefix("W/"), "*", None] if tag.strip('W/"') else [None, "*"]
        for form in dict.fromkeys(forms):
            reply = self.request("PATCH", path, body, {"If-Match": form} if form else {})
            if reply.status not in (412, 428):
                break
        return reply

    def require(self, reply: Reply, what: str) -> Reply:
        """Return the reply if it is a success. `what` names the request in the error."""
        if reply.status < 300:
            return reply
        message = f"{self.name} would not {what}: {reply.summary}"
        if reply.status < 500:
            raise DeclinedError(message, code="bmc-refused")
        raise FirmwareError(message, code="bmc-fault")

    def request(
        self, method: str, path: str, body: Resource | None = None, headers: Mapping[str, str] | None = None
    ) -> Reply:
        """Send a JSON request. Repeat it while the BMC is busy or silent, but never repeat an unanswered POST."""
        data, sent = None, dict(headers or {})
        if body is not None:
            data, sent["Content-Type"] = json.dumps(body).encode(), "application/json"
        for _ in poll(self.grace_s):
            try:
                reply = self._follow_redirects(_Request(method, data, sent, TIMEOUT_S), path, REDIRECTS)
            except (OSError, http.client.HTTPException) as error:
                problem = self._describe_failure(error)
                if method == "POST":  # it may have arrived
                    break
                continue
            if reply.status not in (*BUSY, *((502, 504) if method == "GET" else ())):
                return reply
            problem = f"it stays busy (HTTP {reply.status})"
        raise FirmwareError(
            f"{self.name} does not answer: {problem}. Check sidelab_bmc, and the network path to it", code="no-answer"
        )

    def upload(self, path: str, body: Iterable[bytes], headers: Mapping[str, str]) -> Reply:
        """POST a large body. Send it again only after an answer that says that the BMC did not take it."""
        request = _Request("POST", body, headers, max(TIMEOUT_S, self.timeout_s))
        for _ in poll(self.grace_s):
            try:
                reply = self._follow_redirects(request, path, RESEND_ELSEWHERE)
            except (OSError, http.client.HTTPException) as error:
                raise self.make_unclear_upload_error(self._describe_failure(error)) from None
            if reply.status not in BUSY:
                break
        return reply

    def make_unclear_upload_error(self, cause: str) -> FirmwareError:
        return FirmwareError(
            f"{self.name} gave no clear answer to the upload ({cause}), so it may have the image. "
            "Do not reset the host. Run ansible-playbook sidelab.fleet.restore",
            code="upload-unclear",
        )

    def mask(self, text: str) -> str:
        """Hide the password. Some BMCs quote a request in their errors."""
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return text

    def hide(self, token: str) -> None:
        self._secrets.append(token)

    def _get_with_retries(self, path: str) -> Reply:
        """Repeat a GET that gets HTTP 500, as some do while the BMC runs a job."""
        for _ in poll(self.grace_s):
            reply = self.request("GET", path)
            if reply.status != 500:
                break
        return reply

    def _describe_failure(self, error: Exception) -> str:
        """Describe a failed connection. Raise for a bad certificate or outdated TLS, which no retry would cure."""
        cause = getattr(error, "reason", error)
        if isinstance(cause, ssl.SSLCertVerificationError):
            raise DeclinedError(
                f"{self.name} has a certificate that cannot be verified: {cause.verify_message}. "
                "In sidelab_bmc, give its authority's file as ca_path, or set validate_certs: false",
                code="untrusted-certificate",
            ) from None
        if isinstance(cause, ssl.SSLError) and _NO_COMMON_TLS.search(str(cause.reason)):
            raise DeclinedError(
                f"{self.name} answers, but not with TLS 1.2 or later, a cipher that is still safe and a key of 2048 "
                f"bits ({cause.reason}). Check its port, and its TLS settings or firmware",
                code="no-common-tls",
            ) from None
        return self.mask(str(cause or error))

    def _follow_redirects(self, request: _Request, path: str, statuses: tuple[int, ...]) -> Reply:
        for _ in range(MAX_REDIRECTS):
            reply = self._send(request, path)
            if reply.status not in statuses or reply.location is None:
                break
            path = reply.location
        if reply.status == 401:
            # Never retry: BMCs lock an account after a few failed logins.
            raise DeclinedError(
                f"{self.name} refuses the login. Check username and password in sidelab_bmc", code="login-refused"
            )
        return reply

    def _send(self, request: _Request, path: str) -> Reply:
        usual = {"Accept": "application/json", "OData-Version": "4.0"}
        if "X-Auth-Token" not in request.headers:
            usual["Authorization"] = f"Basic {self._login}"
        url = f"https://{self.bmc.address}/{path.removeprefix('/')}"
        sent = urllib.request.Request(url, request.body, {**usual, **request.headers}, method=request.method)
        if self.bmc.proxy:
            sent.set_proxy(self.bmc.proxy, "https")
        with self._opener.open(sent, timeout=request.timeout_s) as response:
            # HPE compresses its registry even if the request does not ask for that.
            packed = response.headers.get("Content-Encoding") == "gzip"
            content = (gzip.open(response) if packed else response).read(MAX_REPLY_MIB * 2**20)  # noqa: SIM115
        text = content.decode(errors="replace")
        found = _parse_json(self.mask(text) if response.status >= 400 else text)
        if found is None and response.status == 200 and request.method == "GET" and text.strip():
            raise FirmwareError(
                f"{self.name} answers {path} with something that is not Redfish. Check sidelab_bmc", code="not-redfish"
            )
        return Reply(response.status, {name.lower(): value for name, value in response.headers.items()}, found or {})

    def _make_tls_context(self) -> ssl.SSLContext:
        try:
            context = ssl.create_default_context(cafile=self.bmc.ca_path)
        except ssl.SSLError:
            raise DeclinedError(
                f"sidelab_bmc: ca_path: {self.bmc.ca_path} holds no certificate in PEM form", code="not-a-certificate"
            ) from None
        # Python offers no RSA key exchange, and many BMCs have no other. It goes last, as it has no forward secrecy.
        context.set_ciphers(":".join([*(each["name"] for each in context.get_ciphers()), "kRSA+AESGCM", "kRSA+AES"]))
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
