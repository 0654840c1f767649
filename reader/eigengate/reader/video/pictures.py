"""Decoded frames as JPEG pictures, and as the thumbnails that show whether anything moved."""

import io
from dataclasses import dataclass

import av
from av.video.reformatter import VideoReformatter
from PIL import Image, ImageChops

FRAMES_A_SECOND = 10
# The server would reduce a larger frame.
_LONGEST_SIDE = 4096
# Grey levels by which some part of the picture must change. Sensor noise stays below it.
_MOVEMENT = 10
_TURNS = {
    1: Image.Transpose.ROTATE_90,
    2: Image.Transpose.ROTATE_180,
    3: Image.Transpose.ROTATE_270,
}


def decode(packet: "av.Packet[av.VideoStream]") -> list[av.VideoFrame]:
    """Return a packet's frames, or none if it is damaged: the next key frame repairs the video."""
    try:
        return packet.decode()
    except av.InvalidDataError:
        return []


def slot(seconds: float) -> int:
    """Number the intervals from each of which one frame is taken."""
    return int(seconds * FRAMES_A_SECOND + 0.01)


@dataclass(frozen=True)
class Frame:
    """A decoded frame, whose pixels are `aspect` times as wide as they are high."""

    decoded: av.VideoFrame
    aspect: float

    @property
    def quarter_turns(self) -> int:
        return round(self.decoded.rotation / 90) % 4

    @property
    def size(self) -> tuple[float, float]:
        """Its width and height once it is upright, with square pixels."""
        width = self.decoded.width * max(1, self.aspect)
        height = self.decoded.height / min(1, self.aspect)
        return (height, width) if self.quarter_turns % 2 else (width, height)

    @property
    def largest_scale(self) -> float:
        return min(1, _LONGEST_SIDE / max(self.size))


def jpeg(image: Image.Image, quality: int) -> bytes:
    image.save(file := io.BytesIO(), "JPEG", quality=quality)
    return file.getvalue()


class Converter:
    """Keeps FFmpeg's scalers from frame to frame. Use it on one thread."""

    def __init__(self) -> None:
        self._small, self._whole = VideoReformatter(), VideoReformatter()

    def thumbnail(self, frame: av.VideoFrame) -> Image.Image:
        """Return a grid of the frame's grey pixels. They are not averaged, so they keep noise."""
        grey = self._small.reformat(frame, 256, 192, "gray", interpolation="POINT", threads=1)
        return _image(grey, "L").copy()

    def image(self, frame: Frame, scale: float) -> Image.Image:
        """Return the whole frame at that scale, upright and in colour."""
        size = [max(1, round(side * scale)) for side in frame.size]
        width, height = size[::-1] if frame.quarter_turns % 2 else size
        colour = self._whole.reformat(frame.decoded, width, height, "rgb0", threads=1)
        image, turn = _image(colour, "RGBX"), _TURNS.get(frame.quarter_turns)
        return image.transpose(turn) if turn else image


def _image(frame: av.VideoFrame, mode: str) -> Image.Image:
    plane, size = frame.planes[0], (frame.width, frame.height)
    return Image.frombuffer(mode, size, memoryview(plane), "raw", mode, plane.line_size, 1)  # type: ignore[arg-type]


class Motion:
    """Compares thumbnails with the last one that differed, so that slow changes add up."""

    def __init__(self) -> None:
        self._last: Image.Image | None = None

    def moved(self, thumbnail: Image.Image) -> bool:
        cells = thumbnail.reduce(4)
        if self._last and not any(ImageChops.difference(cells, self._last).histogram()[_MOVEMENT:]):
            return False
        self._last = cells
        return True
