"""The shared protocols, and the people who take no part in choosing any constant."""

import csv
import hashlib
import io

import cv2
import numpy as np
from PIL import Image, ImageDraw

from eigengate.cli.evaluate.protocol import load
from eigengate.vision.degradations import DEGRADATIONS

NAMES = ("badge", "lfw", "london", "turned", "orl", "yale", "yaleb", "sunglasses", "scarf")


def framing(name):
    return "cropped" if name in ("orl", "yaleb", "sunglasses", "scarf") else "detect"


def protocol(data, name):
    return load(data / "protocols" / f"{name}.csv")


def is_held_out(name, person):
    """All of `yale`, and a third of the people of `lfw` and `london`."""
    third = hashlib.sha256(person.encode()).digest()[0] % 3 == 0
    return name == "yale" or (framing(name) == "detect" and third)


def groups(data):
    """Each person's sex and ethnicity, where known."""
    with (data / "groups.csv").open() as file:
        return {row["person"]: (row["sex"], row["ethnicity"]) for row in csv.DictReader(file)}


def _shaken(face, marks, _):
    return Image.fromarray(cv2.blur(np.asarray(face), (int(np.ptp(marks[:, 1]) / 4), 1)))


def _cap(face, marks, _):
    brow = marks[:2, 1].mean() - 0.15 * np.ptp(marks[:, 1])
    ImageDraw.Draw(face).rectangle((0, 0, face.width, brow), (20, 30, 80))
    return face


def _patterned_mask(face, marks, rng):
    cloth = Image.fromarray(rng.integers(0, 256, (40, 40, 3), np.uint8))
    shape = DEGRADATIONS["mask"](Image.new("RGB", face.size), marks, rng).convert("L")
    face.paste(cloth.resize(face.size, Image.NEAREST), mask=shape.point(lambda x: 255 * (x > 0)))
    return face


# The last three take no part in calibrating an embedder.
ODD = DEGRADATIONS | {"shaken": _shaken, "cap": _cap, "patterned mask": _patterned_mask}


def spoiled(kind, face):
    """A file of a `FaceCrop` made `ODD` in that way, the same one for every face."""
    out = io.BytesIO()
    picture = Image.fromarray(face.crop).convert("RGB")
    ODD[kind](picture, face.landmarks, np.random.default_rng(0)).save(out, "BMP")
    return out.getvalue()
