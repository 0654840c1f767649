"""Why a picture cannot be used."""

from enum import StrEnum


class Flaw(StrEnum):
    UNREADABLE = "unreadable"
    TOO_LARGE = "too_large"
    NO_FACE = "no_face"
    SEVERAL_FACES = "several_faces"
    TOO_SMALL = "too_small"
    TOO_BLURRED = "too_blurred"
    TOO_DARK = "too_dark"


class PictureError(ValueError):
    def __init__(self, flaw: Flaw, message: str) -> None:
        super().__init__(message)
        self.flaw = flaw


class TransparencyError(ValueError):
    """The picture has a pixel that is not fully opaque."""


class ExtractorMissing(Exception):
    """This machine lacks the detector or the embedder that a gallery uses."""
