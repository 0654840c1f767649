"""A webhook's URL, and which ones are acceptable."""

import ipaddress
import re
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import unquote_to_bytes

from eigengate.store import urls

_MAX_URL = 2000
_PORTS = {"http": 80, "https": 443}
_EC2_METADATA = ipaddress.ip_address("fd00:ec2::254")
FORBIDDEN = "link-local and cloud metadata addresses are refused"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def is_forbidden(host: str) -> bool:
    """Whether `host` is an address at which a cloud may hand out this machine's credentials.

    A name is judged by what it resolves to, at each delivery.
    """
    address = _address(host)
    return address is not None and (address.is_link_local or address.packed == _EC2_METADATA.packed)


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
            raise ValueError(FORBIDDEN)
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
        address = _address(self.host)
        is_local = address.is_loopback if address else self.host == "localhost"
        return not (self.secure or is_local)
