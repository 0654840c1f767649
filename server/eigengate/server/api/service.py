"""Ties handler functions to the methods of a `.proto` service."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from google.protobuf.descriptor import FileDescriptor, MethodDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from eigengate.server.call import Call
from eigengate.server.lanes import Work
from eigengate.store.keys import Scope

Handler = Callable[[Call, Any], Any]
H = TypeVar("H", bound=Handler)


@dataclass(frozen=True)
class Rpc:
    """A handler takes and returns an iterator on each side that its method streams.

    A key needs one of `scopes`. One limited to galleries must also name one of them in the
    request's `gallery`, unless the handler `confines_itself` to what that key may see.
    """

    method: MethodDescriptor
    handler: Handler
    scopes: frozenset[Scope]
    work: Work
    confines_itself: bool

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
        self, *scopes: Scope, work: Work = Work.RECORDS, confines_itself: bool = False
    ) -> Callable[[H], H]:
        """Makes `get_person` the handler of GetPerson, for admin keys and those with `scopes`."""

        def register(handler: H) -> H:
            method = self._descriptor.methods_by_name[handler.__name__.title().replace("_", "")]
            allowed = frozenset({*scopes, Scope.ADMIN})
            self.rpcs.append(Rpc(method, handler, allowed, work, confines_itself))
            return handler

        return register
