"""What any transport needs to know: channel options, credentials and when to try again."""

import ipaddress
import os
import random
import re
from dataclasses import dataclass
from pathlib import Path

from grpc import ChannelCredentials, StatusCode, ssl_channel_credentials

from eigengate.client.errors import AuthenticationError, EigengateError, InvalidRequestError

_ADDRESS = re.compile(r"(?:\[(?P<ipv6>[0-9a-f:]+)\]|(?P<host>[\w.]+))(?::\d+)?")
_PASSING = {StatusCode.UNAVAILABLE, StatusCode.RESOURCE_EXHAUSTED}


@dataclass(frozen=True)
class Tls:
    """PEM files: a `ca` to trust in place of the usual roots, and a client's own for mutual TLS."""

    ca: str | os.PathLike[str] | None = None
    certificate: str | os.PathLike[str] | None = None
    key: str | os.PathLike[str] | None = None


def credentials(address: str, tls: Tls | bool | None) -> ChannelCredentials | None:
    """Return None for a plain connection, which is the default on loopback alone."""
    if tls is False or (tls is None and is_loopback(address)):
        return None
    tls = tls if isinstance(tls, Tls) else Tls()
    if (tls.certificate is None) != (tls.key is None):
        raise InvalidRequestError("mutual TLS needs both a certificate and its key", "BAD_TLS")
    try:
        files = [
            None if f is None else Path(f).read_bytes() for f in (tls.ca, tls.key, tls.certificate)
        ]
    except OSError as error:
        message = f"cannot read {error.filename}: {error.strerror}"
        raise InvalidRequestError(message, "BAD_TLS") from error
    return ssl_channel_credentials(*files)


def is_loopback(address: str) -> bool:
    """Tell whether `address`, a HOST:PORT, can only mean this machine."""
    match = _ADDRESS.fullmatch(address.lower())
    host = (match["ipv6"] or match["host"]) if match else ""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def channel_options(address: str) -> list[tuple[str, int]]:
    return [
        # The default of 4 MiB is less than a decompressed photograph.
        ("grpc.max_receive_message_length", -1),
        # Otherwise http_proxy captures even 127.0.0.1.
        ("grpc.enable_http_proxy", int(not is_loopback(address))),
        # The default back-off grows to two minutes, long after a server is back.
        ("grpc.initial_reconnect_backoff_ms", 100),
        ("grpc.max_reconnect_backoff_ms", 500),
        # Despite its name, this is how long one attempt to connect may take.
        ("grpc.min_reconnect_backoff_ms", 4000),
        # A connection that died without a word is given up after 15 s, idle or not.
        ("grpc.keepalive_time_ms", 5000),
        ("grpc.keepalive_timeout_ms", 10_000),
        ("grpc.http2.ping_timeout_ms", 10_000),
        ("grpc.keepalive_permit_without_calls", 1),
        ("grpc.http2.max_pings_without_data", 0),
        # A new client must not inherit the back-off of an older one.
        ("grpc.use_local_subchannel_pool", 1),
    ]


def authorization(api_key: str | None) -> tuple[tuple[str, str]]:
    """Return the metadata that carries the key."""
    key = (os.environ.get("EIGENGATE_API_KEY", "") if api_key is None else api_key).strip()
    if not key:
        raise AuthenticationError("no API key: pass api_key or set EIGENGATE_API_KEY", "BAD_KEY")
    if not (key.isascii() and key.isprintable()):
        raise AuthenticationError("an API key holds only printable ASCII characters", "BAD_KEY")
    return (("authorization", f"Bearer {key}"),)


def retry_pause(error: EigengateError, retry_safe: bool, attempt: int, left: float) -> float | None:
    """Return the seconds to wait before another attempt, or None to give up."""
    # A request that found no connection never left this process, so it cannot happen twice.
    unsent = error.reason == "UNAVAILABLE" and "failed to connect to all" in error.message
    if error.code not in _PASSING or not (retry_safe or unsent):
        return None
    pause = 0.05 * 2.0 ** min(attempt, 3) * random.uniform(0.5, 1.5)
    return pause if pause < left else None
