"""What a pipeline needs of each kind of features."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from eigengate.vision.errors import PictureError
from eigengate.vision.extractor import Extractor, Pixels, Vector
from eigengate.vision.face import Landmarks
from eigengate.vision.features.chip import Chip


@dataclass(frozen=True)
class Framed:
    """A face as its framing shows it. `alignments` are landmarks in `crop`, the likeliest first."""

    crop: Pixels
    alignments: Iterable[Landmarks]
    portrait: Pixels
    chip: Chip


class Measurer(Protocol):
    def extractor(self, prefix: str) -> Extractor:
        """With a name that begins so."""

    def flaw(self, face: Framed) -> PictureError | None:
        """Why these features in particular cannot use a face."""

    def features(self, face: Framed, *, to_store: bool) -> Vector: ...

    def quality(self, features: Vector) -> float:
        """From 0 to 1."""
