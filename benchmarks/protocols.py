"""The shared protocols, and the people who take no part in choosing any constant."""

import csv
import hashlib
import io

import numpy as np
from PIL import Image

from eigengate.cli.evaluate.protocol import load
from eigengate.vision.degradations import degraded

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


def spoiled(kind, face):
    """A file of a `FaceCrop` under a degradation, the same one for every face."""
    out = io.BytesIO()
    pixels = degraded(kind, face.crop, face.landmarks, np.random.default_rng(0))
    Image.fromarray(pixels).save(out, "BMP")
    return out.getvalue()
