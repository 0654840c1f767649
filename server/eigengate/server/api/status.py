"""The one place where an exception becomes a status code and a reason."""

from google.rpc import error_details_pb2
from grpc import StatusCode

from eigengate.factor.errors import FactorError
from eigengate.recognition.settings import InvalidSettings
from eigengate.server import errors
from eigengate.server.access.schedule import InvalidRules
from eigengate.store import errors as store
from eigengate.vision.errors import ExtractorMissing, Flaw, PictureError

_CODES = {
    errors.InvalidRequest: StatusCode.INVALID_ARGUMENT,
    errors.WrongState: StatusCode.FAILED_PRECONDITION,
    errors.OutOfRange: StatusCode.OUT_OF_RANGE,
    errors.Unauthenticated: StatusCode.UNAUTHENTICATED,
    errors.Forbidden: StatusCode.PERMISSION_DENIED,
    errors.Exhausted: StatusCode.RESOURCE_EXHAUSTED,
    errors.Cancelled: StatusCode.CANCELLED,
    errors.Stopping: StatusCode.UNAVAILABLE,
    errors.Unreachable: StatusCode.UNAVAILABLE,
    store.NotFound: StatusCode.NOT_FOUND,
    store.Damaged: StatusCode.DATA_LOSS,
    store.Conflict: StatusCode.ALREADY_EXISTS,
    store.InvalidText: StatusCode.INVALID_ARGUMENT,
    FactorError: StatusCode.INVALID_ARGUMENT,
}


class Status(Exception):
    """A failed call, as the caller is told of it."""

    def __init__(self, code: StatusCode, reason: str, message: str) -> None:
        super().__init__(message)
        self.code, self.reason = code, reason
        self.request_id = ""

    def detail(self) -> error_details_pb2.ErrorInfo:
        metadata = {"request_id": self.request_id}
        return error_details_pb2.ErrorInfo(
            reason=self.reason, domain="eigengate", metadata=metadata
        )


def status_of(error: Exception) -> Status:
    match error:
        case Status():
            return error
        case store.Unavailable():
            # The driver's words may name hosts and paths, which are the operator's business.
            return Status(StatusCode.UNAVAILABLE, error.reason, "the database is unavailable")
        case errors.Refusal() | store.StoreError() | FactorError() if type(error) in _CODES:
            return Status(_CODES[type(error)], error.reason, str(error))
        case InvalidRules():
            return Status(StatusCode.INVALID_ARGUMENT, "INVALID_RULES", str(error))
        case InvalidSettings():
            return Status(StatusCode.INVALID_ARGUMENT, "INVALID_SETTINGS", str(error))
        case PictureError(flaw=Flaw.TOO_LARGE):
            return Status(StatusCode.INVALID_ARGUMENT, "PICTURE_TOO_LARGE", str(error))
        case PictureError():
            return Status(StatusCode.INVALID_ARGUMENT, "UNREADABLE_PICTURE", str(error))
        case ExtractorMissing():
            return Status(StatusCode.FAILED_PRECONDITION, "EXTRACTOR_MISSING", str(error))
    return Status(StatusCode.INTERNAL, "INTERNAL", "an internal error; see the server's log")
