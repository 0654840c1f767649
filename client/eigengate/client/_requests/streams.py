"""The two-way streams, as requests for each item and answers for replies."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias, TypeVar

from google.protobuf.message import Message

from eigengate.client import results
from eigengate.client._pictures import Picture, VideoFrame, encode
from eigengate.client._requests import enrollment, galleries, replies
from eigengate.client._requests.replies import read
from eigengate.client._requests.rpc import Request, invalid, message
from eigengate.client.errors import InvalidRequestError
from eigengate.v1 import recognition_pb2

Item_contra = TypeVar("Item_contra", contravariant=True)
Answer_co = TypeVar("Answer_co", covariant=True)
S = TypeVar("S")
Pictures: TypeAlias = Picture | Iterable[Picture]
Entry: TypeAlias = tuple[str, Pictures]


class Exchange(Protocol[Item_contra, Answer_co]):
    """The state of one stream. `requests` and `answer` may run on different threads."""

    method: str

    def requests(self, item: Item_contra) -> Iterator[Message]: ...

    def answer(self, reply: Any) -> Answer_co | None: ...


def entries(people: Mapping[str, Pictures] | S) -> Iterable[Entry] | S:
    return people.items() if isinstance(people, Mapping) else people


def _failure(error: InvalidRequestError) -> results.Failure:
    return results.Failure(error.reason, error.message)


class Identifying:
    """Frames to their identifications."""

    method = "IdentifyStream"

    def __init__(self, gallery: str, top: int, rate: float | None) -> None:
        self._gallery, self._options = gallery, (top, rate)
        self._blank = galleries.identify(gallery, b"", top, rate)
        self._unread: deque[results.Failure | None] = deque()

    def requests(self, item: Picture) -> Iterator[Message]:
        try:
            call, failure = galleries.identify(self._gallery, item, *self._options), None
        except InvalidRequestError as error:
            # An empty picture keeps the frame's place in the stream.
            call, failure = self._blank, _failure(error)
        self._unread.append(failure)
        yield message(recognition_pb2.IdentifyStreamRequest, request=call.request)

    def answer(self, reply: recognition_pb2.IdentifyStreamResponse) -> results.FrameResult:
        for _ in range(reply.dropped):
            self._unread.popleft()
        failure = self._unread.popleft()
        if failure is None and reply.HasField("failure"):
            failure = read(results.Failure, reply.failure)
        seen = None if failure else self._blank.parse(reply.response)
        return results.FrameResult(reply.index, reply.dropped, seen, failure)


class Following:
    """A video's frames to the faces that are tracked in them, for a gallery or at a door."""

    method = "Track"

    def __init__(self, **where: str | bool) -> None:
        self._where = where

    def requests(self, item: VideoFrame) -> Iterator[Message]:
        if not isinstance(item, VideoFrame):
            raise invalid(f"track takes VideoFrame records; got {type(item).__name__}")
        image = None if item.picture is None else encode(item.picture)
        when = {"frame": item.number, "seconds": item.seconds}
        yield message(recognition_pb2.TrackRequest, image=image, **when, **self._where)

    def answer(self, reply: recognition_pb2.TrackResponse) -> results.Tracking:
        return read(results.Tracking, reply)


@dataclass(slots=True)
class _Pending:
    person_id: str
    parts: list[results.Enrollment] = field(default_factory=list)
    refused: list[results.Rejection] = field(default_factory=list)
    failure: results.Failure | None = None


class Enrolling:
    """People's pictures to one result for each person."""

    method = "EnrollStream"

    def __init__(self, gallery: str, pick: str | int | None, force: bool) -> None:
        self._gallery, self._pick, self._force = gallery, pick, force
        self._blank = self._call("", {})
        # For each unanswered request: its person, its pictures' positions, and if it is their last.
        self._sent: deque[tuple[_Pending, list[int], bool]] = deque()

    def _call(self, person_id: str, images: dict[int, bytes]) -> Request[results.Enrollment]:
        return galleries.enroll(self._gallery, person_id, images, self._pick, self._force)

    def requests(self, item: Entry) -> Iterator[Message]:
        if not isinstance(item, tuple | list) or len(item) != 2:
            raise invalid("enroll_many takes a mapping, or pairs of a person id and pictures")
        person = _Pending(item[0])
        batches = enrollment.batches(item[1], person.refused)
        try:
            batch = next(batches, {})
            for following in batches:
                yield self._send(person, self._call(person.person_id, batch), list(batch), False)
                batch = following
            # With nothing to send, an empty picture keeps the person's place and gets a revision.
            call = self._call(person.person_id, batch or {0: b""})
        except InvalidRequestError as error:
            person.failure, call, batch = _failure(error), self._blank, {}
        yield self._send(person, call, list(batch), True)

    def _send(
        self, person: _Pending, call: Request[Any], indexes: list[int], last: bool
    ) -> Message:
        self._sent.append((person, indexes, last))
        return message(recognition_pb2.EnrollStreamRequest, request=call.request)

    def answer(self, reply: recognition_pb2.EnrollStreamResponse) -> results.PersonResult | None:
        person, indexes, last = self._sent.popleft()
        if reply.HasField("failure"):
            person.failure = person.failure or read(results.Failure, reply.failure)
        elif indexes:
            person.parts.append(replies.enrollment(reply.response, indexes))
        if not last:
            return None
        if person.failure:
            return results.PersonResult(person.person_id, None, person.failure)
        joined = enrollment.join(person.parts, person.refused, reply.response.revision)
        return results.PersonResult(person.person_id, joined, None)
