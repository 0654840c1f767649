"""Reading the URLs that events are sent to."""

from collections.abc import Mapping
from urllib.parse import SplitResult, urlsplit


def split(url: str, ports: Mapping[str, int]) -> tuple[SplitResult, str, int]:
    """A URL's parts, host and port, given the default port of each scheme that is allowed.

    Raises a ValueError that does not repeat the URL, which may hold a password.
    """
    try:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port
        host.encode("idna")  # As the resolver will.
    except ValueError as error:
        raise ValueError("the URL's host or port is malformed") from error
    if parts.scheme not in ports or not host:
        schemes = " or ".join(f"{scheme}://" for scheme in ports)
        raise ValueError(f"the URL must begin with {schemes}, and name a host")
    return parts, host, ports[parts.scheme] if port is None else port
