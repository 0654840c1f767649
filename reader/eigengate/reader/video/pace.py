"""How often frames are sent for tracking, and how small."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from eigengate.reader.video import pictures

# A face of this many pixels is followed well, and so is one that is still a few steps away.
_NEAR_PIXELS = 24


@dataclass(frozen=True)
class Pace:
    """The defaults suit naming people from these very frames.

    side: the most pixels on a picture's shorter side.
    is_eager: whether fresh pictures are sent even if nothing moves.
    """

    seconds: float = 0
    side: float = float("inf")
    quality: int = 90
    is_eager: Callable[[], bool] = lambda: False

    @classmethod
    def of_door(cls, near: float, is_eager: Callable[[], bool]) -> Self:
        """A door only needs to know where faces are. It takes every other one of ten frames."""
        return cls(0.15, _NEAR_PIXELS / near, 50, is_eager)

    def scale(self, frame: pictures.Frame) -> float:
        return min(frame.largest_scale, self.side / min(frame.size))

    def picture(self, converter: pictures.Converter, frame: pictures.Frame) -> bytes:
        return pictures.jpeg(converter.image(frame, self.scale(frame)), self.quality)
