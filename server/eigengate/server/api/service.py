"""Ties handler functions to the methods of a `.proto` service."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, TypeVar

from google.protobuf.descriptor import FileDescriptor, MethodDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from eigengate.server.call import Call
from eigengate.server.errors import Exhausted
from eigengate.store.records.keys import Key, Scope

Handler = Callable[[Call, Any], Any]
H = TypeVar("H", bound=Handler)


class Work(Enum):
    """The kind of work that an RPC does, which decides the lane that it waits in."""

    DECIDING = auto()
    FOLLOWING = auto()
    REPORTING = auto()
    MATCHING = auto()
    ENROLLING = auto()
    COMPRESSING = auto()
    RECORDS = auto()
    TRAINING = auto()
    WATCHING = auto()
    RELAYING = auto()


@dataclass(frozen=True)
class Relay:
    """A stream's requests. `answer` makes one unary call of its RPC's `each`, with every check.

    `answer_like` runs a handler on a request, with the checks and in the lane of a unary RPC.
    """

    requests: Iterator[Any]
    answer: Callable[[Message], Any]
    answer_like: Callable[["Rpc", Handler, Message], Any]


@dataclass(frozen=True)
class Rpc:
    """A handler takes a `Relay` if requests stream, and returns an iterator if replies do.

    A key needs one of `scopes`. One limited to galleries must also name one of them in the
    request's `gallery`, unless the handler `confines_itself` to what that key may see. One
    that `takes_code` also admits the code of a sign-in link. One with no `scopes` admits only
    the holder of an invitation's link, with a request of at most `most_bytes`.
    """

    method: MethodDescriptor
    handler: Handler
    scopes: frozenset[Scope]
    work: Work
    confines_itself: bool
    takes_code: bool = False
    each: "Rpc | None" = None
    most_bytes: float = math.inf

    @property
    def path(self) -> str:
        return f"/{self.method.containing_service.full_name}/{self.method.name}"

    def check_size(self, size: int) -> None:
        if size > self.most_bytes:
            raise Exhausted(
                "REQUEST_TOO_LARGE", f"this call takes {self.most_bytes:,} bytes at most"
            )

    def is_open_to(self, key: Key) -> bool:
        """Whether the key can make this call with some request."""
        within_reach = self.confines_itself or "gallery" in self.method.input_type.fields_by_name
        return bool(key.scopes & self.scopes) and (within_reach or not key.galleries)

    @property
    def request(self) -> type[Message]:
        return GetMessageClass(self.method.input_type)

    @property
    def response(self) -> type[Message]:
        return GetMessageClass(self.method.output_type)


class Service:
    def __init__(self, file: FileDescriptor) -> None:
        (self._descriptor,) = file.services_by_name.values()
        self.rpcs: list[Rpc] = []

    def rpc(
        self,
        *scopes: Scope,
        work: Work = Work.RECORDS,
        confines_itself: bool = False,
        takes_code: bool = False,
    ) -> Callable[[H], H]:
        """Makes `get_person` the handler of GetPerson, for admin keys and those with `scopes`."""

        def register(handler: H) -> H:
            allowed = frozenset({*scopes, Scope.ADMIN})
            self.rpcs.append(
                Rpc(self._method(handler), handler, allowed, work, confines_itself, takes_code)
            )
            return handler

        return register

    def by_link(self, work: Work, most_bytes: int = 1024) -> Callable[[H], H]:
        def register(handler: H) -> H:
            method = self._method(handler)
            self.rpcs.append(Rpc(method, handler, frozenset(), work, True, most_bytes=most_bytes))
            return handler

        return register

    def relay(self, unary: Handler) -> Callable[[H], H]:
        """Registers a stream of the requests that `unary` handles, for the same keys."""
        each = self.of(unary)

        def register(handler: H) -> H:
            method = self._method(handler)
            self.rpcs.append(
                Rpc(method, handler, each.scopes, Work.RELAYING, confines_itself=True, each=each)
            )
            return handler

        return register

    def session(self, *scopes: Scope) -> Callable[[H], H]:
        """Registers a stream that keeps state, and does its work through `Relay.answer_like`."""
        return self.rpc(*scopes, work=Work.RELAYING, confines_itself=True)

    def of(self, handler: Handler) -> Rpc:
        return next(rpc for rpc in self.rpcs if rpc.handler is handler)

    def _method(self, handler: Handler) -> MethodDescriptor:
        return self._descriptor.methods_by_name[handler.__name__.title().replace("_", "")]
