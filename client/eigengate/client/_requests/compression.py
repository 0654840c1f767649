"""The requests and replies of compression."""

from functools import partial

from eigengate.client import results
from eigengate.client._pictures import Picture, encode
from eigengate.client._requests.enums import (
    METHOD,
    SOLVER,
)
from eigengate.client._requests.replies import read
from eigengate.client._requests.rpc import (
    MAX_PAYLOAD_BYTES,
    Request,
    message,
)
from eigengate.client.errors import InvalidRequestError
from eigengate.v1 import compression_pb2


def compress(
    picture: Picture, method: str, solver: str | None, **target: float | None
) -> Request[results.Compressed]:
    if sum(value is not None for value in target.values()) != 1:
        raise InvalidRequestError("give exactly one of rank, psnr and max_bytes", "INVALID_REQUEST")
    request = message(
        compression_pb2.CompressRequest,
        image=encode(picture),
        method=METHOD.to_wire(method, "INVALID_REQUEST"),
        solver=SOLVER.to_wire(solver, "INVALID_REQUEST"),
        **target,
    )
    return Request("Compress", request, partial(read, results.Compressed), retry_safe=True)


def decompress(data: bytes) -> Request[bytes]:
    if len(data) > MAX_PAYLOAD_BYTES:
        raise InvalidRequestError(
            "the compressed data does not fit in a request of 64 MiB", "BAD_COMPRESSED_DATA"
        )
    request = message(compression_pb2.DecompressRequest, data=data)
    return Request("Decompress", request, lambda reply: reply.image, retry_safe=True)
