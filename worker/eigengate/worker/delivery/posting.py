"""One bounded POST to a webhook's receiver."""

import base64
import http.client
import math
import socket
import ssl
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache

from eigengate.store.records.receivers import FORBIDDEN, Receiver, is_forbidden
from eigengate.worker.delivery.follower import TIMEOUT, Undelivered

_trust = cache(ssl.create_default_context)
_LONGEST_PAUSE = 3600.0


def post(
    receiver: Receiver, body: bytes, headers: Mapping[str, str], timeout: float = TIMEOUT
) -> None:
    """Raises `Undelivered` unless the status is 2xx. The reply's body is never read."""
    headers = {**headers, "host": receiver.authority, "connection": "close"}
    if receiver.credentials:
        headers["authorization"] = "Basic " + base64.b64encode(receiver.credentials).decode()
    try:
        with (
            _connect(receiver, timeout) as line,
            _deadline(line, timeout),
            closing(http.client.HTTPConnection(receiver.host, receiver.port)) as web,
        ):
            web.sock = (
                _trust().wrap_socket(line, server_hostname=receiver.host)
                if receiver.secure
                else line
            )
            web.request("POST", "/" + receiver.target.removeprefix("/"), body, headers)
            with web.getresponse() as reply:
                status, retry_after = reply.status, reply.getheader("retry-after", "")
    except TimeoutError as error:
        raise Undelivered(f"the receiver did not answer within {timeout:g} s") from error
    except OSError as error:
        raise Undelivered(f"the receiver cannot be reached: {error}") from error
    except http.client.HTTPException as error:
        raise Undelivered("the receiver's reply is not valid HTTP") from error
    if status == http.HTTPStatus.GONE:
        advice = "delete this webhook, and create another to go on"
        raise Undelivered(f"stopped: the receiver answered with status 410; {advice}", math.inf)
    if status // 100 != 2:
        hint = "; redirects are not followed" if status // 100 == 3 else ""
        if pause := asked_pause(retry_after):
            hint += f"; waiting {pause:.0f} s for its Retry-After"
        raise Undelivered(f"the receiver answered with status {status}{hint}", pause)


def asked_pause(retry_after: str) -> float:
    """The seconds that a Retry-After header asks for, up to an hour; 0 if it is malformed."""
    text = retry_after.strip()
    try:
        if text.isdecimal():
            seconds = float(text)
        else:
            date = parsedate_to_datetime(text)
            seconds = (date.replace(tzinfo=date.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    except (ValueError, OverflowError):
        return 0.0
    return min(max(seconds, 0.0), _LONGEST_PAUSE)


def _connect(receiver: Receiver, timeout: float) -> socket.socket:
    # Connecting to the very addresses that were checked leaves DNS no second say.
    found = socket.getaddrinfo(receiver.host, receiver.port, type=socket.SOCK_STREAM)
    addresses = [str(entry[4][0]) for entry in found]
    if any(map(is_forbidden, addresses)):
        raise Undelivered(FORBIDDEN)
    share = timeout / 2 / len(addresses)
    for address in addresses[:-1]:
        with suppress(OSError):
            return socket.create_connection((address, receiver.port), share)
    return socket.create_connection((addresses[-1], receiver.port), share)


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
