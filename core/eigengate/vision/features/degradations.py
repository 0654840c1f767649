"""The ways in which a picture of a face is commonly poor, imitated at random strengths."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from eigengate.vision.face import Landmarks

Degradation = Callable[[Image.Image, Landmarks, Generator], Image.Image]
"""Of an upright RGB face with those landmarks, which it may draw on."""


def _scale(marks: Landmarks) -> float:
    """The distance from the eyes to the mouth."""
    return float(np.linalg.norm(marks[:2].mean(axis=0) - marks[3:].mean(axis=0)))


def _small(face: Image.Image, marks: Landmarks, rng: Generator) -> Image.Image:
    share = min(rng.uniform(7, 14) / _scale(marks), 1)
    size = round(share * face.width), round(share * face.height)
    return face.resize(size, Image.Resampling.BOX).resize(face.size, Image.Resampling.BILINEAR)


def _blurred(face: Image.Image, marks: Landmarks, rng: Generator) -> Image.Image:
    return face.filter(ImageFilter.GaussianBlur(rng.uniform(0.04, 0.09) * _scale(marks)))


def _shaken(face: Image.Image, marks: Landmarks, rng: Generator) -> Image.Image:
    reach = round(rng.uniform(0.08, 0.2) * _scale(marks)) + 1
    angle, path = rng.normal(0, 0.6), np.zeros((2 * reach + 1,) * 2, np.float32)
    x, y = round(reach * np.cos(angle)), round(reach * np.sin(angle))
    cv2.line(path, (reach - x, reach - y), (reach + x, reach + y), 1)
    return Image.fromarray(cv2.filter2D(np.asarray(face), -1, path / path.sum()))


def _dark(face: Image.Image, _: Landmarks, rng: Generator) -> Image.Image:
    noise = rng.normal(0, rng.uniform(1, 6), (face.height, face.width, 3))
    levels = np.asarray(face) * rng.uniform(0.12, 0.3) + noise
    return Image.fromarray(levels.clip(0, 255).astype(np.uint8))


def _overexposed(face: Image.Image, _: Landmarks, rng: Generator) -> Image.Image:
    gain = rng.uniform(1.8, 4)
    return face.point(lambda level: min(255, round(gain * level)))


def _lit_from_a_side(face: Image.Image, _: Landmarks, rng: Generator) -> Image.Image:
    reach = rng.uniform(0.6, 2)
    light = np.linspace(0.5 - reach, 0.5 + reach, face.width).clip(0.03, 1)[:: rng.choice([-1, 1])]
    lit = np.asarray(ImageOps.grayscale(face)) * light
    return Image.fromarray(lit.astype(np.uint8)).convert("RGB")


def _sunglasses(face: Image.Image, marks: Landmarks, rng: Generator) -> Image.Image:
    reach = _scale(marks) * np.array([rng.uniform(0.42, 0.65), rng.uniform(0.25, 0.4)])
    radius, draw = rng.uniform(0.2, 1) * reach[1], ImageDraw.Draw(face)
    shade = (int(rng.integers(0, 30)),) * 3
    for eye in marks[:2]:
        draw.rounded_rectangle(
            np.rint([eye - reach, eye + reach]).ravel().tolist(), int(radius), shade
        )
    return face


def _mask(face: Image.Image, marks: Landmarks, rng: Generator) -> Image.Image:
    """Of one colour, or patterned."""
    d, (x, y) = _scale(marks), marks[:2].mean(axis=0)
    corners = np.rint([x - d, y + rng.uniform(0.25, 0.6) * d, x + d, y + 1.7 * d]).tolist()
    shape, patches = Image.new("L", face.size), rng.choice([1, 1, 15, 40])
    ImageDraw.Draw(shape).rounded_rectangle(corners, int(0.4 * d), 255)
    cloth = Image.fromarray(rng.integers(0, 256, (patches, patches, 3), np.uint8))
    face.paste(cloth.resize(face.size, Image.Resampling.NEAREST), mask=shape)
    return face


def _cap(face: Image.Image, marks: Landmarks, rng: Generator) -> Image.Image:
    brim = marks[:2, 1].mean() - rng.uniform(0.08, 0.3) * _scale(marks)
    colour = tuple(rng.integers(0, 128, 3).tolist())
    ImageDraw.Draw(face).rectangle((0, 0, face.width, max(brim, 0)), colour)
    return face


DEGRADATIONS: dict[str, Degradation] = {
    "small": _small,
    "blurred": _blurred,
    "shaken": _shaken,
    "dark": _dark,
    "overexposed": _overexposed,
    "lit from a side": _lit_from_a_side,
    "sunglasses": _sunglasses,
    "mask": _mask,
    "cap": _cap,
    "mask and sunglasses": lambda face, marks, rng: _mask(
        _sunglasses(face, marks, rng), marks, rng
    ),
}
