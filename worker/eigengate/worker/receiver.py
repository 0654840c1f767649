"""A webhook's URL: which ones are acceptable, and one bounded POST to it."""

import base64
import http.client
import ipaddress
import re
import socket
import ssl
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Self
from urllib.parse import unquote_to_bytes

from eigengate.client import is_loopback
from eigengate.worker import urls
from eigengate.worker.delivery import TIMEOUT, Undelivered

_MAX_URL = 2000
_PORTS = {"http": 80, "https": 443}
_EC2_METADATA = ipaddress.ip_address("fd00:ec2::254")
_FORBIDDEN = "link-local and cloud metadata addresses are refused"

_trust = cache(ssl.create_default_context)


def is_forbidden(host: str) -> bool:
    """Whether `host` is an address at which a cloud may hand out this machine's credentials."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return False  # A name is judged by what it resolves to, at each delivery.
    if isinstance(address, ipaddress.IPv6Address):
        address = address.ipv4_mapped or address
    return address.is_link_local or address.packed == _EC2_METADATA.packed


@dataclass(frozen=True)
class Receiver:
    secure: bool
    host: str
    port: int
    authority: str
    target: str = field(repr=False)
    credentials: bytes | None = field(repr=False)

    @classmethod
    def at(cls, url: str) -> Self:
        """Raises a ValueError that names the fault. Nothing is resolved or contacted."""
        if len(url) > _MAX_URL:
            raise ValueError(f"the URL has {len(url)} characters; at most {_MAX_URL} fit")
        if not re.fullmatch("[!-~]*", url):
            raise ValueError("the URL has spaces or characters beyond ASCII; percent-encode them")
        parts, host, port = urls.split(url, _PORTS)
        if is_forbidden(host):
            raise ValueError(_FORBIDDEN)
        user, _, authority = parts.netloc.rpartition("@")
        return cls(
            secure=parts.scheme == "https",
            host=host,
            port=port,
            authority=authority,
            target=parts.path + (f"?{parts.query}" if parts.query else ""),
            credentials=unquote_to_bytes(f"{parts.username}:{parts.password or ''}")
            if user
            else None,
        )

    @property
    def origin(self) -> str:
        return f"{'https' if self.secure else 'http'}://{self.authority}"

    @property
    def is_exposed(self) -> bool:
        """Whether events would cross a network in the clear."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return not (self.secure or is_loopback(f"{host}:{self.port}"))

    def post(self, body: bytes, headers: Mapping[str, str], timeout: float = TIMEOUT) -> None:
        """Raises `Undelivered` unless the status is 2xx. The reply's body is never read."""
        headers = {**headers, "host": self.authority, "connection": "close"}
        if self.credentials:
            headers["authorization"] = "Basic " + base64.b64encode(self.credentials).decode()
        try:
            with (
                self._connect(timeout) as line,
                _deadline(line, timeout),
                closing(http.client.HTTPConnection(self.host, self.port)) as web,
            ):
                web.sock = (
                    _trust().wrap_socket(line, server_hostname=self.host) if self.secure else line
                )
                web.request("POST", "/" + self.target.removeprefix("/"), body, headers)
                with web.getresponse() as reply:
                    status = reply.status
        except TimeoutError as error:
            raise Undelivered(f"the receiver did not answer within {timeout:g} s") from error
        except OSError as error:
            raise Undelivered(f"the receiver cannot be reached: {error}") from error
        except http.client.HTTPException as error:
            raise Undelivered("the receiver's reply is not valid HTTP") from error
        if status // 100 != 2:
            hint = "; redirects are not followed" if status // 100 == 3 else ""
            raise Undelivered(f"the receiver answered with status {status}{hint}")

    def _connect(self, timeout: float) -> socket.socket:
        # Connecting to the very addresses that were checked leaves DNS no second say.
        found = socket.getaddrinfo(self.host, self.port, type=socket.SOCK_STREAM)
        addresses = [str(entry[4][0]) for entry in found]
        if any(map(is_forbidden, addresses)):
            raise Undelivered(_FORBIDDEN)
        share = timeout / 2 / len(addresses)
        for address in addresses[:-1]:
            with suppress(OSError):
                return socket.create_connection((address, self.port), share)
        return socket.create_connection((addresses[-1], self.port), share)


@contextmanager
def _deadline(line: socket.socket, seconds: float) -> Iterator[None]:
    """Bounds a whole exchange: a socket's own time-out starts anew with each byte."""
    expired = threading.Event()
    line.settimeout(seconds)
    with line.dup() as handle:  # TLS takes the original over.

        def cut() -> None:
            expired.set()
            with suppress(OSError):
                handle.shutdown(socket.SHUT_RDWR)

        timer = threading.Timer(seconds, cut)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()
            if expired.is_set():
                raise TimeoutError
