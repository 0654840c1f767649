"""The ways in which a picture of a face is commonly poor, imitated."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from eigengate.vision.face import Landmarks
from eigengate.vision.pictures import Pixels

Degradation = Callable[[Image.Image, Landmarks, np.random.Generator], Image.Image]


def _scale(marks: Landmarks) -> float:
    """The distance from the eyes to the mouth."""
    return float(np.linalg.norm(marks[:2].mean(axis=0) - marks[3:].mean(axis=0)))


def _turned(degrees: float) -> Degradation:
    return lambda face, _, rng: face.rotate(
        degrees * rng.choice([-1, 1]), Image.Resampling.BILINEAR
    )


def _blurred(face: Image.Image, marks: Landmarks, _: np.random.Generator) -> Image.Image:
    return face.filter(ImageFilter.GaussianBlur(0.06 * _scale(marks)))


def _dark(face: Image.Image, _: Landmarks, rng: np.random.Generator) -> Image.Image:
    levels = np.asarray(face) * 0.15 + rng.normal(0, 3, (face.height, face.width, 3))
    return Image.fromarray(levels.clip(0, 255).astype(np.uint8))


def _overexposed(face: Image.Image, _: Landmarks, __: np.random.Generator) -> Image.Image:
    return face.point(lambda level: min(255, round(2.2 * level)))


def _lit_from_a_side(face: Image.Image, _: Landmarks, rng: np.random.Generator) -> Image.Image:
    light = np.linspace(-0.3, 1.3, face.width).clip(0.03, 1)[:: rng.choice([-1, 1])]
    lit = np.asarray(ImageOps.grayscale(face)) * light
    return Image.fromarray(lit.astype(np.uint8)).convert("RGB")


def _sunglasses(face: Image.Image, marks: Landmarks, rng: np.random.Generator) -> Image.Image:
    reach = _scale(marks) * np.array([rng.uniform(0.42, 0.55), rng.uniform(0.25, 0.4)])
    radius, draw = rng.uniform(0.4, 1) * reach[1], ImageDraw.Draw(face)
    for eye in marks[:2]:
        corners = np.rint([eye - reach, eye + reach]).ravel().tolist()
        draw.rounded_rectangle(corners, int(radius), (int(rng.integers(0, 30)),) * 3)
    return face


def _mask(face: Image.Image, marks: Landmarks, rng: np.random.Generator) -> Image.Image:
    d, (x, y) = _scale(marks), marks[:2].mean(axis=0)
    corners = np.rint([x - d, y + rng.uniform(0.3, 0.5) * d, x + d, y + 1.7 * d]).tolist()
    colour = tuple(rng.integers(0, 256, 3).tolist())
    ImageDraw.Draw(face).rounded_rectangle(corners, int(0.4 * d), colour)
    return face


DEGRADATIONS: dict[str, Degradation] = {
    "upside down": _turned(180),
    "sideways": _turned(90),
    "tilted": _turned(50),
    "blurred": _blurred,
    "dark": _dark,
    "overexposed": _overexposed,
    "lit from a side": _lit_from_a_side,
    "sunglasses": _sunglasses,
    "mask": _mask,
    "mask and sunglasses": lambda face, marks, rng: _mask(
        _sunglasses(face, marks, rng), marks, rng
    ),
}


def degraded(kind: str, pixels: Pixels, marks: Landmarks, rng: np.random.Generator) -> Pixels:
    """An upright face with these landmarks, under one of the `DEGRADATIONS`."""
    return np.asarray(DEGRADATIONS[kind](Image.fromarray(pixels).convert("RGB"), marks, rng))
