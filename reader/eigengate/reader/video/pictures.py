"""Decoded frames as JPEG pictures, and as the thumbnails that show whether anything moved."""

import io

import av
from av.video.reformatter import VideoReformatter
from PIL import Image, ImageChops

FRAMES_A_SECOND = 10
LONGEST_SIDE = 1280
_QUALITY = 90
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


def sent_size(frame: av.VideoFrame) -> tuple[int, int]:
    """Return the width and height of a frame's JPEG, before it is turned upright."""
    scale = min(1, LONGEST_SIDE / max(frame.width, frame.height))
    return max(1, round(frame.width * scale)), max(1, round(frame.height * scale))


class Converter:
    """Keeps FFmpeg's scalers from frame to frame. Use it on one thread."""

    def __init__(self) -> None:
        self._small, self._whole = VideoReformatter(), VideoReformatter()

    def thumbnail(self, frame: av.VideoFrame) -> Image.Image:
        """Return a grid of the frame's grey pixels. They are not averaged, so they keep noise."""
        grey = self._small.reformat(frame, 256, 192, "gray", interpolation="POINT", threads=1)
        return _image(grey, "L").copy()

    def jpeg(self, frame: av.VideoFrame) -> bytes:
        """Return the whole frame, upright and in colour."""
        width, height = sent_size(frame)
        colour = self._whole.reformat(frame, width, height, "rgb0", threads=1)
        image = _image(colour, "RGBX")
        if turn := _TURNS.get(round(frame.rotation / 90) % 4):
            image = image.transpose(turn)
        file = io.BytesIO()
        image.save(file, "JPEG", quality=_QUALITY)
        return file.getvalue()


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
