"""The shared protocols, and the people who take no part in any fit or choice."""

import csv
import hashlib
import io

import numpy as np
from PIL import Image, ImageDraw

from eigengate.cli.evaluate.protocol import load
from eigengate.vision.features.degradations import DEGRADATIONS

NAMES = ("badge", "lfw", "london", "turned", "orl", "yale", "yaleb", "sunglasses", "scarf")


def framing(name):
    return "cropped" if name in ("orl", "yaleb", "sunglasses", "scarf") else "detect"


def protocol(data, name):
    return load(data / "protocols" / f"{name}.csv")


def is_held_out(person):
    """A third of every set's people, and of `fairface`'s paths."""
    return hashlib.sha256(person.encode()).digest()[0] % 3 == 0


def groups(data):
    """Each person's sex and ethnicity, where known."""
    with (data / "groups.csv").open() as file:
        return {row["person"]: (row["sex"], row["ethnicity"]) for row in csv.DictReader(file)}


def fairface(data):
    """Rows of path, age, sex and race."""
    with (data / "fairface/labels.csv").open() as file:
        return list(csv.DictReader(file))


def labelled(file, boxes):
    """The place among a picture's `boxes` of the face that its label is of.

    That is the largest, except in `lfw`, where it is the one in the middle.
    """
    if file.parents[1].name != "lfw" or not boxes:
        return 0
    apart = [np.hypot(box.x + box.width / 2 - 125, box.y + box.height / 2 - 125) for box in boxes]
    return int(np.argmin(apart))


def alone(client, file):
    """A picture whose largest face is the labelled one: the file, with any larger painted over."""
    boxes = (
        [face.box for face in client.detect(file).faces] if file.parents[1].name == "lfw" else []
    )
    if not (place := labelled(file, boxes)):
        return file
    picture, kept = Image.open(file), boxes[place]
    face = picture.crop(corners := (kept.x, kept.y, kept.x + kept.width, kept.y + kept.height))
    for box in boxes[:place]:
        picture.paste("grey", (box.x, box.y, box.x + box.width, box.y + box.height))
    picture.paste(face, corners)
    return picture


def _turned(degrees):
    return lambda face, marks, _: face.rotate(degrees, Image.BILINEAR)


def _hand(face, marks, _):
    (x, y), reach = marks[2], np.ptp(marks[:, 1])
    ImageDraw.Draw(face).ellipse((x, y - reach, x + 1.5 * reach, y + 1.5 * reach), "burlywood")
    return face


def _grainy(face, _, rng):
    levels = np.asarray(face) + rng.normal(0, 35, (face.height, face.width, 1))
    return Image.fromarray(levels.clip(0, 255).astype(np.uint8))


def _blue(face, *_):
    return Image.fromarray((np.asarray(face) * (0.3, 0.6, 1)).astype(np.uint8))


def _patterned_mask(face, marks, rng):
    cloth = Image.fromarray(rng.integers(0, 256, (40, 40, 3), np.uint8))
    shape = DEGRADATIONS["mask"](Image.new("RGB", face.size), marks, rng).convert("L")
    face.paste(cloth.resize(face.size, Image.NEAREST), mask=shape.point(lambda x: 255 * (x > 0)))
    return face


# No population model is fitted to the last three.
ODD = DEGRADATIONS | {
    "patterned mask": _patterned_mask,
    "upside down": _turned(180),
    "sideways": _turned(90),
    "tilted": _turned(50),
    "hand": _hand,
    "grainy": _grainy,
    "blue light": _blue,
}


def spoiled(kind, face):
    """A file of a `FaceCrop` made `ODD` in that way, the same one for every face."""
    out = io.BytesIO()
    picture = Image.fromarray(face.crop).convert("RGB")
    ODD[kind](picture, face.landmarks, np.random.default_rng(0)).save(out, "BMP")
    return out.getvalue()
