"""The SDK's error tree, and the way from a gRPC status into it."""

from collections.abc import Iterable

from google.rpc import error_details_pb2, status_pb2
from grpc import StatusCode


class EigengateError(Exception):
    """A call failed.

    `code` is the gRPC status, `reason` names the cause for programs, such as
    "GALLERY_NOT_FOUND", and `message` names it for people. Where the server gave no reason,
    `reason` is the name of the code. `request_id` finds the call in the server's log.
    """

    code: StatusCode = StatusCode.UNKNOWN
    request_id = ""

    def __init__(self, message: str, reason: str = "", code: StatusCode | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.code = code or self.code
        self.reason = reason or self.code.name


class InvalidRequestError(EigengateError):
    """A name, setting or picture cannot be used."""

    code = StatusCode.INVALID_ARGUMENT


class NotFoundError(EigengateError):
    """The gallery, person or face does not exist."""

    code = StatusCode.NOT_FOUND


class AlreadyExistsError(EigengateError):
    """The gallery or person exists already."""

    code = StatusCode.ALREADY_EXISTS


class FailedPreconditionError(EigengateError):
    """The gallery's state does not allow the call, as when it has no faces to fit."""

    code = StatusCode.FAILED_PRECONDITION


class AuthenticationError(EigengateError):
    """The API key is missing or wrong."""

    code = StatusCode.UNAUTHENTICATED


class PermissionDeniedError(EigengateError):
    """The API key lacks the scope or the gallery."""

    code = StatusCode.PERMISSION_DENIED


class UnavailableError(EigengateError):
    """The server is unreachable, overloaded or cut off from its store."""

    code = StatusCode.UNAVAILABLE


class DeadlineExceededError(EigengateError):
    """No answer came in time. The server may still have done the work."""

    code = StatusCode.DEADLINE_EXCEEDED


_BY_CODE: dict[StatusCode, type[EigengateError]] = {
    **{kind.code: kind for kind in EigengateError.__subclasses__()},
    StatusCode.RESOURCE_EXHAUSTED: UnavailableError,
}


def from_status(
    address: str, code: StatusCode, message: str, trailers: Iterable[tuple[str, str | bytes]]
) -> EigengateError:
    """Return the error for a failed call to `address`."""
    info = error_details_pb2.ErrorInfo()
    for key, value in trailers:
        if key == "grpc-status-details-bin":
            for detail in status_pb2.Status.FromString(value).details:
                detail.Unpack(info)
    if not info.reason and code is StatusCode.UNAVAILABLE:
        message = f"cannot reach an Eigengate server at {address}: {message}"
    elif not info.reason and code is StatusCode.DEADLINE_EXCEEDED:
        message = f"the server at {address} did not answer before the deadline"
    error = _BY_CODE.get(code, EigengateError)(message, info.reason, code)
    error.request_id = info.metadata["request_id"]
    return error
