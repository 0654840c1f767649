"""What the store refuses or cannot do."""


class StoreError(Exception):
    """Carries a machine-readable `reason` beside its message."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class NotFound(StoreError):
    """The thing named does not exist."""


class Conflict(StoreError):
    """The thing to create exists already."""


class InvalidText(StoreError):
    """Text that cannot be stored."""


class Damaged(StoreError):
    """A sealed value does not open."""


class Unavailable(StoreError):
    """The database cannot be read or written now."""
