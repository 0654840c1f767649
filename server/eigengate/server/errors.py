"""Why a use case refuses. `api.status` gives each kind its status code."""


class Refusal(Exception):
    """Carries a machine-readable `reason` beside its message."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class InvalidRequest(Refusal):
    """The request is wrong, whatever the server's state."""


class WrongState(Refusal):
    """Something else must happen first."""


class OutOfRange(Refusal):
    """A position lies outside what is kept."""


class Unauthenticated(Refusal):
    """The call has no working key."""


class Forbidden(Refusal):
    """The key does not allow it."""


class Exhausted(Refusal):
    """The request is beyond a limit of size or load."""


class Cancelled(Refusal):
    """Nobody awaits the answer."""


class Stopping(Refusal):
    """This server takes no more work, though another may."""


class Unreachable(Refusal):
    """Something that this server depends on does not answer."""


def invalid(message: str, reason: str = "INVALID_REQUEST") -> InvalidRequest:
    return InvalidRequest(reason, message)


def stopping() -> Stopping:
    return Stopping("SERVER_STOPPING", "the server is stopping; call again")


def overloaded() -> Exhausted:
    return Exhausted("OVERLOADED", "the server is overloaded; try again shortly")


def sign_in_refused(cause: str) -> Unauthenticated:
    return Unauthenticated("SIGN_IN_REFUSED", f"the sign-in was refused: {cause}")


def bad_link() -> Unauthenticated:
    return Unauthenticated("BAD_LINK", "this link has been used or has expired; ask for a new one")


def bad_key() -> Unauthenticated:
    return Unauthenticated("BAD_KEY", "send a valid API key as 'authorization: Bearer KEY'")
