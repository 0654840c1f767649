"""What every call passes through, whatever its transport: the key, the limits, errors and logs."""

import logging
import re
import secrets
import time
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from google.protobuf.message import Message
from grpc import StatusCode

from eigengate.server import metrics
from eigengate.server.api.service import Rpc
from eigengate.server.call import Call, Services
from eigengate.server.errors import Refusal, refusal
from eigengate.server.lanes import Lane, Work
from eigengate.store import keys
from eigengate.store.errors import NotFound
from eigengate.store.keys import Key

log = logging.getLogger(__name__)

_REQUEST_ID = re.compile(r"[\w.:-]{1,64}", re.ASCII)


@dataclass(frozen=True, slots=True)
class Caller:
    """What a transport knows of a request. Header names are in lower case."""

    headers: Mapping[str, Any]
    is_awaited: Callable[[], bool]


class Gate:
    """`first_key` is the admin key that this server was configured with, if any.

    No other configured key works here, so that changing the configuration retires the old one.
    """

    def __init__(self, services: Services, lanes: dict[Work, Lane], first_key: str | None) -> None:
        self.services, self._lanes = services, lanes
        self._first_digest = keys.digest(first_key) if first_key else None
        self.capacity = sum(lane.capacity for lane in lanes.values())

    def answer(self, rpc: Rpc, caller: Caller, request: Message) -> Any:
        """Runs a call with one reply. It raises nothing but a `Refusal`."""
        with _Passage(rpc, caller) as passage:
            call = self._admit(passage, request)
            return rpc.handler(call, request)

    def stream(self, rpc: Rpc, caller: Caller, request: Message) -> Iterator[Any]:
        """Runs a call with many replies. A key revoked meanwhile gets no more of them."""
        with _Passage(rpc, caller) as passage:
            call = self._admit(passage, request)
            for reply in rpc.handler(call, request):
                self.authenticate(caller.headers)
                yield reply

    def authenticate(self, headers: Mapping[str, Any]) -> Key:
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            digest = keys.digest(secret.strip())
            try:
                key = self.services.database.confirm(keys.with_digest, digest)
            except NotFound:
                pass
            else:
                retired = key.configured and self._first_digest not in (None, digest)
                if not (retired or key.revoked_at):
                    return key
        message = "send a valid API key as 'authorization: Bearer KEY'"
        raise Refusal(StatusCode.UNAUTHENTICATED, "BAD_KEY", message)

    def _admit(self, passage: "_Passage", request: Message) -> Call:
        key = passage.key = self.authenticate(passage.caller.headers)
        _authorize(passage.rpc, key, request)
        call = Call(self.services, key, passage.caller.is_awaited)
        lane = self._lanes[passage.rpc.work]
        lane.enter(call.checkpoint)
        passage.lane = lane
        return call


def _authorize(rpc: Rpc, key: Key, request: Message) -> None:
    if not key.scopes & rpc.scopes:
        message = f"{rpc.method.name} takes a key with the scope {' or '.join(sorted(rpc.scopes))}"
        raise Refusal(StatusCode.PERMISSION_DENIED, "SCOPE_MISSING", message)
    if key.galleries and not rpc.confines_itself:
        gallery = unicodedata.normalize("NFC", getattr(request, "gallery", "")[:1024])
        if gallery not in key.galleries:
            message = f"this key is limited to the galleries {sorted(key.galleries)}"
            raise Refusal(StatusCode.PERMISSION_DENIED, "GALLERY_NOT_ALLOWED", message)


class _Passage:
    """One call's way out: it frees the lane, counts the call, logs it and words its failure."""

    __slots__ = ("began", "caller", "key", "lane", "rpc")

    def __init__(self, rpc: Rpc, caller: Caller) -> None:
        self.rpc, self.caller, self.began = rpc, caller, time.perf_counter()
        self.key: Key | None = None
        self.lane: Lane | None = None

    def __enter__(self) -> "_Passage":
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if self.lane:
            self.lane.leave()
        failure = refusal(error) if isinstance(error, Exception) else None
        # A stream that its reader leaves ends with GeneratorExit.
        code = failure.code if failure else StatusCode.CANCELLED if error else StatusCode.OK
        seconds = time.perf_counter() - self.began
        metrics.count_call(self.rpc.method.name, code.name, seconds)
        level = logging.DEBUG if self.rpc.work is Work.MATCHING and not error else logging.INFO
        level = _LEVELS.get(code, level)
        if log.isEnabledFor(level) or failure:
            given = self.caller.headers.get("x-request-id", "")
            request_id = given if _REQUEST_ID.fullmatch(given) else secrets.token_hex(8)
            # Messages can hold people's ids, which would outlive their erasure in a log.
            details = {
                "rpc": self.rpc.method.name,
                "request_id": request_id,
                "key_id": self.key and self.key.id,
                "code": code.name,
                "reason": failure and failure.reason,
                "seconds": round(seconds, 5),
            }
            if code is StatusCode.UNAVAILABLE:
                details["cause"] = str(error)
            log.log(
                level, "call", extra=details, exc_info=error if level == logging.ERROR else None
            )
            if failure:
                failure.request_id = request_id
                raise failure from None


_LEVELS = {StatusCode.INTERNAL: logging.ERROR, StatusCode.UNAVAILABLE: logging.WARNING}
