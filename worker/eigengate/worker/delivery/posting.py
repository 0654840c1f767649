"""One bounded POST to a webhook's receiver."""

import base64
import http.client
import socket
import ssl
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import cache

from eigengate.store.records.receivers import FORBIDDEN, Receiver, is_forbidden
from eigengate.worker.delivery.follower import TIMEOUT, Undelivered

_trust = cache(ssl.create_default_context)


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
