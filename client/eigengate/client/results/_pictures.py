"""What is said of pictures with no gallery."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from eigengate.client.results._recognition import Box, Verdict


@dataclass(frozen=True, slots=True)
class Point:
    """A place in the pixels of the upright picture."""

    x: float
    y: float

    def __iter__(self) -> Iterator[float]:
        return iter((self.x, self.y))


@dataclass(frozen=True, slots=True)
class DetectedFace:
    """`landmarks` are the eyes, the nose and the mouth's corners. `quality` runs from 0 to 1."""

    box: Box
    landmarks: list[Point]
    quality: float


@dataclass(frozen=True, slots=True)
class Detections:
    """A picture's 32 largest faces, largest first, of its `total`."""

    faces: list[DetectedFace]
    total: int


@dataclass(frozen=True, slots=True)
class Comparison:
    """A face of each of two pictures. `score` is None if they could not be compared.

    With the verdict `several_faces`, `first_faces` and `second_faces` hold those to pick from.
    """

    verdict: Verdict
    score: float | None
    threshold: float
    first: DetectedFace | None
    second: DetectedFace | None
    first_faces: list[Box] = field(default_factory=list)
    second_faces: list[Box] = field(default_factory=list)
