"""The errors that the factorizations raise."""


class FactorError(ValueError):
    """Input that cannot be factorized; `reason` names the cause for programs."""

    def __init__(self, reason: str, message: str) -> None:
        # Unpickling calls the class with `args`, so both must be there.
        super().__init__(reason, message)
        self.reason = reason

    def __str__(self) -> str:
        return str(self.args[1])


class NotFittedError(ValueError, AttributeError):
    """An estimator was used before `fit`. It has the bases of scikit-learn's error of this name."""
