"""Ties handler functions to the methods of a `.proto` service."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from google.protobuf.descriptor import FileDescriptor, MethodDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from eigengate.server.call import Call

Handler = Callable[[Call, Any], Any]
H = TypeVar("H", bound=Handler)


@dataclass(frozen=True)
class Rpc:
    """A handler takes and returns an iterator on each side that its method streams."""

    method: MethodDescriptor
    handler: Handler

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

    def rpc(self, handler: H) -> H:
        """Makes `get_person` the handler of GetPerson."""
        name = handler.__name__.title().replace("_", "")
        self.rpcs.append(Rpc(self._descriptor.methods_by_name[name], handler))
        return handler
