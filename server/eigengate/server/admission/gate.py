"""What every call passes through, whatever its transport: the key, the limits, errors and logs."""

import logging
import re
import secrets
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

from google.protobuf.message import Message
from grpc import StatusCode

from eigengate.server import metrics, traces
from eigengate.server.admission.keyring import Keyring
from eigengate.server.admission.lanes import Lane
from eigengate.server.admission.rates import Rates
from eigengate.server.admission.seats import Seats
from eigengate.server.admission.sign_in import SignInCode
from eigengate.server.api.service import Handler, Relay, Rpc, Work
from eigengate.server.api.status import status_of
from eigengate.server.call import Call, Services
from eigengate.server.errors import (
    Forbidden,
    bad_key,
)
from eigengate.store import text
from eigengate.store.records.invitations import Invitation
from eigengate.store.records.keys import Key

log = logging.getLogger(__name__)

_REQUEST_ID = re.compile(r"[\w.:-]{1,64}", re.ASCII)


class Unread(Protocol):
    """A request that has arrived. Parsing it can be dear, so that waits for the call's turn."""

    @property
    def size(self) -> int: ...

    def read(self) -> object: ...


# Waits for the request. It is called only for a key with the scope.
Receive = Callable[[], Unread]


@dataclass(frozen=True, slots=True)
class _Parsed:
    request: object
    size: int = 0

    def read(self) -> object:
        return self.request


@dataclass(frozen=True, slots=True)
class Caller:
    """What a transport knows of a request. Header names are in lower case."""

    headers: Mapping[str, Any]
    is_awaited: Callable[[], bool]


class Gate:
    def __init__(
        self,
        services: Services,
        lanes: dict[Work, Lane],
        seats: Seats,
        keyring: Keyring,
        code: SignInCode | None,
    ) -> None:
        self.services, self._lanes, self._code = services, lanes, code
        self._seats, self._keyring, self._rates = seats, keyring, Rates()
        for work, lane in lanes.items():
            metrics.QUEUED.labels(work.name.lower()).set_function(partial(getattr, lane, "waiting"))

    def lane(self, rpc: Rpc) -> Lane:
        return self._lanes[rpc.work]

    def answer(self, rpc: Rpc, caller: Caller, receive: Receive) -> Any:
        """Runs a call with one reply. It raises nothing but a `Status`."""
        with _Passage(rpc, caller) as passage:
            return rpc.handler(*self._admit(passage, receive))

    def stream(self, rpc: Rpc, caller: Caller, receive: Receive) -> Generator[Any, None, None]:
        """Runs a call with many replies. They end if its key is revoked or narrowed."""
        with _Passage(rpc, caller) as passage:
            for reply in rpc.handler(*self._admit(passage, receive)):
                if self._keyring.authenticate(caller.headers) != passage.key:
                    raise bad_key()
                yield reply

    def relay(self, rpc: Rpc, caller: Caller, arrivals: Iterator[Unread]) -> Iterator[Any]:
        """Runs a call with many requests, each of which passes the gate as a call of its own."""

        def answer(request: Message) -> Any:
            assert rpc.each
            return self.answer(rpc.each, caller, lambda: _Parsed(request))

        def answer_like(unary: Rpc, handler: Handler, request: Message) -> Any:
            step = replace(unary, method=rpc.method, handler=handler)
            return self.answer(step, caller, lambda: _Parsed(request))

        def read(unread: Unread) -> object:
            hold(unread.size)
            return unread.read()

        relay = Relay(map(read, arrivals), answer, answer_like)
        with _Passage(rpc, caller) as passage, self._seats.taken(self._entitle(passage)) as hold:
            yield from rpc.handler(*self._admit(passage, lambda: _Parsed(relay)))

    def screen(self, rpc: Rpc, caller: Caller) -> None:
        """Checks the key and its scope before a request has arrived. Only a refusal is counted."""
        passage = _Passage(rpc, caller)
        try:
            self._entitle(passage)
        except Exception:
            with passage:
                raise

    def _entitle(self, passage: "_Passage") -> Key:
        headers, key = passage.caller.headers, None
        if not passage.rpc.scopes:
            passage.invitation = self._keyring.invited(headers)
            passage.key = Key("invitation-link", "", frozenset(), frozenset(), False, 0)
            return passage.key
        if passage.rpc.takes_code and self._code:
            key = self._code.redeem(headers.get("authorization", ""))
        key = passage.key = key or self._keyring.authenticate(headers)
        if not key.scopes & passage.rpc.scopes:
            scopes = " or ".join(sorted(passage.rpc.scopes))
            message = f"{passage.rpc.method.name} takes a key with the scope {scopes}"
            raise Forbidden("SCOPE_MISSING", message)
        return key

    def _admit(self, passage: "_Passage", receive: Receive) -> tuple[Call, object]:
        key, is_awaited = self._entitle(passage), passage.caller.is_awaited
        call = Call(self.services, key, is_awaited, invitation=passage.invitation)
        if passage.rpc.work is not Work.RELAYING:  # Each of its messages counts.
            self._rates.count(key)
        unread, lane = receive(), self.lane(passage.rpc)
        passage.rpc.check_size(unread.size)
        lane.enter(key.id, call.checkpoint, unread.size)
        passage.lane = lane
        request = unread.read()
        _confine(passage.rpc, call, request)
        return call, request


def _confine(rpc: Rpc, call: Call, request: object) -> None:
    if not (key := call.key).galleries or rpc.confines_itself:
        return
    names = {getattr(request, "gallery", ""), *getattr(request, "more_galleries", ())}
    for gallery in map(text.comparable, names):
        if gallery not in key.galleries:
            message = f"this key is limited to the galleries {sorted(key.galleries)}"
            raise Forbidden("GALLERY_NOT_ALLOWED", message)


class _Passage:
    """One call's way out: it frees the lane, counts the call, logs it and words its failure."""

    __slots__ = ("began", "caller", "invitation", "key", "lane", "rpc", "span")

    def __init__(self, rpc: Rpc, caller: Caller) -> None:
        self.rpc, self.caller, self.began = rpc, caller, time.perf_counter()
        self.key: Key | None = None
        self.lane: Lane | None = None
        self.invitation: Invitation | None = None

    def __enter__(self) -> "_Passage":
        self.span = traces.begin(self.rpc.path[1:], self.caller.headers)
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if self.lane and self.key:
            self.lane.leave(self.key.id)
        failure = status_of(error) if isinstance(error, Exception) else None
        # A stream that its reader leaves ends with GeneratorExit.
        code = failure.code if failure else StatusCode.CANCELLED if error else StatusCode.OK
        seconds = time.perf_counter() - self.began
        metrics.count_call(self.rpc.method.name, code.name, seconds)
        if self.span:
            whose = self.key.id if self.key else None
            traces.end(self.span, code, failure.reason if failure else None, whose)
        level = logging.DEBUG if self.rpc.work in _FREQUENT and not error else logging.INFO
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


_FREQUENT = {Work.MATCHING, Work.DECIDING, Work.FOLLOWING, Work.REPORTING}
_LEVELS = {StatusCode.INTERNAL: logging.ERROR, StatusCode.UNAVAILABLE: logging.WARNING}
