"""The error that the factorizations raise for bad input."""


class FactorError(ValueError):
    """Input that cannot be factorized; `reason` names the cause for programs."""

    def __init__(self, reason: str, message: str) -> None:
        # Unpickling calls the class with `args`, so both must be there.
        super().__init__(reason, message)
        self.reason = reason

    def __str__(self) -> str:
        return str(self.args[1])
