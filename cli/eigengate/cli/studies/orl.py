"""Telling whole ORL pictures from damaged ones."""

from pathlib import Path

from PIL import Image

_WIDTH, _HEIGHT = 92, 112


def is_intact(file: Path) -> bool:
    """A line-end conversion leaves a PGM that decodes to wrong pixels; its length betrays it."""
    with file.open("rb") as stream:
        try:
            image = Image.open(stream, formats=["PPM"])
        except (OSError, ValueError):
            return False
        length = file.stat().st_size - image.tile[0].offset
        return image.size == (_WIDTH, _HEIGHT) and length == _WIDTH * _HEIGHT
