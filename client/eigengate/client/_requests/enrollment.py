"""Splits a list of pictures into requests within the protocol's limits, and joins the replies."""

from collections.abc import Iterable, Iterator
from operator import attrgetter

from eigengate.client import _pictures
from eigengate.client._pictures import Picture
from eigengate.client._requests.rpc import MAX_PAYLOAD_BYTES
from eigengate.client.errors import InvalidRequestError
from eigengate.client.results import Enrollment, Rejection, RejectionReason

_MAX_PICTURES = 100


def batches(
    pictures: Picture | Iterable[Picture], refused: list[Rejection]
) -> Iterator[dict[int, bytes]]:
    """Yield each request's pictures by position; add those that cannot be sent to `refused`.

    Pictures are read as they are needed, so that a long list is never in memory at once.
    """
    batch: dict[int, bytes] = {}
    size = 0
    for index, picture in enumerate(_pictures.each(pictures)):
        try:
            data = _pictures.encode(picture)
        except InvalidRequestError as error:
            too_large = error.reason == _pictures.TOO_LARGE
            reason = RejectionReason.TOO_LARGE if too_large else RejectionReason.UNREADABLE
            refused.append(Rejection(index, reason, error.message))
            continue
        if len(batch) == _MAX_PICTURES or size + len(data) > MAX_PAYLOAD_BYTES:
            yield batch
            batch, size = {}, 0
        batch[index] = data
        size += len(data)
    if batch:
        yield batch
    elif not refused:
        raise InvalidRequestError("enroll needs at least one picture", "INVALID_REQUEST")


def join(parts: list[Enrollment], refused: list[Rejection], revision: int) -> Enrollment:
    """Return the replies and the pictures that were never sent as one result."""
    accepted = [one for part in parts for one in part.accepted]
    rejected = [one for part in parts for one in part.rejected] + refused
    position = attrgetter("index")
    return Enrollment(sorted(accepted, key=position), sorted(rejected, key=position), revision)
