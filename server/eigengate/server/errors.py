"""The one place where an exception becomes a status code and a reason."""

from google.rpc import error_details_pb2
from grpc import StatusCode

from eigengate.factor.errors import FactorError
from eigengate.recognition.settings import InvalidSettings
from eigengate.server.access.schedule import InvalidRules
from eigengate.store import errors as store
from eigengate.vision.errors import ExtractorMissing, Flaw, PictureError

_STORE_CODES = {
    store.NotFound: StatusCode.NOT_FOUND,
    store.Conflict: StatusCode.ALREADY_EXISTS,
    store.InvalidText: StatusCode.INVALID_ARGUMENT,
}


class Refusal(Exception):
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


def invalid(message: str, reason: str = "INVALID_REQUEST") -> Refusal:
    return Refusal(StatusCode.INVALID_ARGUMENT, reason, message)


def premature(reason: str, message: str) -> Refusal:
    return Refusal(StatusCode.FAILED_PRECONDITION, reason, message)


def forbidden(reason: str, message: str) -> Refusal:
    return Refusal(StatusCode.PERMISSION_DENIED, reason, message)


def stopping() -> Refusal:
    return Refusal(StatusCode.UNAVAILABLE, "SERVER_STOPPING", "the server is stopping; call again")


def refusal(error: Exception) -> Refusal:
    match error:
        case Refusal():
            return error
        case store.Unavailable():
            # The driver's words may name hosts and paths, which are the operator's business.
            return Refusal(StatusCode.UNAVAILABLE, error.reason, "the database is unavailable")
        case store.StoreError() if type(error) in _STORE_CODES:
            return Refusal(_STORE_CODES[type(error)], error.reason, str(error))
        case FactorError():
            return invalid(str(error), error.reason)
        case InvalidRules():
            return invalid(str(error), "INVALID_RULES")
        case InvalidSettings():
            return invalid(str(error), "INVALID_SETTINGS")
        case PictureError(flaw=Flaw.TOO_LARGE):
            return invalid(str(error), "PICTURE_TOO_LARGE")
        case PictureError():
            return invalid(str(error), "UNREADABLE_PICTURE")
        case ExtractorMissing():
            return premature("EXTRACTOR_MISSING", str(error))
    return Refusal(StatusCode.INTERNAL, "INTERNAL", "an internal error; see the server's log")
