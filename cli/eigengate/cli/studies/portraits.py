"""A folder of faces, measured as probes are: as they are, mirrored, and degraded."""

import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from eigengate.cli import output
from eigengate.cli.parsing.folders import Findings
from eigengate.cli.session import bad_input
from eigengate.recognition.neural.population import FEWEST_PEOPLE, Portraits
from eigengate.vision.errors import PictureError
from eigengate.vision.extractor import Vector
from eigengate.vision.features.degradations import DEGRADATIONS
from eigengate.vision.pipeline import MeasuredFace, Pipeline

_MOST_PEOPLE = 10_000
_UPSIDE_DOWN = "upside down"


def portraits(pipeline: Pipeline, folder: Path, cores: int) -> tuple[Portraits, int]:
    """One face of each person. It names and counts the pictures that it skips."""
    found = Findings()
    found.add(folder, None)
    loose = ([Path(one.path)] for one in found.skipped if one.reason == "no_person")
    everyone = [*found.people.values(), *loose]
    people = [everyone[at] for at in np.random.default_rng(0).permutation(len(everyone))]
    people = people[:_MOST_PEOPLE]

    def measured(number: int) -> tuple[dict[str, Vector], list[str]]:
        passed_over: list[str] = []
        for file in people[number]:
            if isinstance(face := _only_face(pipeline, file), MeasuredFace):
                return _variations(pipeline, face, number), passed_over
            passed_over.append(f"Skipped {file}: {face}")
        return {}, passed_over

    rows: list[tuple[int, str, Vector]] = []
    usable, skipped = 0, list[str]()
    with output.progress() as advance, ThreadPoolExecutor(cores) as pool:
        for number, (kinds, tried) in enumerate(pool.map(measured, range(len(people)))):
            advance("Measuring", number / len(people))
            rows += [(usable, kind, features) for kind, features in kinds.items()]
            usable, skipped = usable + bool(kinds), skipped + tried
    for line in sorted(skipped):
        output.say(line, err=True)
    if usable < FEWEST_PEOPLE:
        raise bad_input(
            f"{folder} has a usable face of {output.count(usable, 'person', 'people')}; "
            f"it needs at least {FEWEST_PEOPLE}, and a few thousand are better"
        )
    owners, names, features = map(np.array, zip(*rows, strict=True))
    upright = names != _UPSIDE_DOWN
    return Portraits(
        features[upright], owners[upright], names[upright] == "", features[~upright]
    ), len(skipped)


def _only_face(pipeline: Pipeline, picture: Path | Image.Image) -> MeasuredFace | str:
    """Or why there is none. One of several near faces might be another person's."""
    try:
        near = pipeline.find(_bytes_of(picture), nearest=True).near
    except (OSError, PictureError) as error:
        return str(error)
    if len(near) != 1:
        return f"it shows {len(near) or 'no'} faces"
    return str(face.flaw) if (face := pipeline.measure(near[0])).flaw else face


def _bytes_of(picture: Path | Image.Image) -> bytes:
    if isinstance(picture, Path):
        return picture.read_bytes()
    picture.save(file := io.BytesIO(), "BMP")
    return file.getvalue()


def _variations(pipeline: Pipeline, face: MeasuredFace, number: int) -> dict[str, Vector]:
    """Its mirror image and two degradations, and for one face in five the face upside down."""
    rng, marks = np.random.default_rng(number), face.crop.landmarks
    assert marks is not None
    plain = Image.fromarray(face.crop.crop).convert("RGB")
    pictures = {"mirrored": ImageOps.mirror(plain)}
    for kind in rng.permutation(list(DEGRADATIONS))[:2].tolist():
        pictures[kind] = DEGRADATIONS[kind](plain.copy(), marks, rng)
    faces: dict[str, MeasuredFace | str] = {"": face} | {
        kind: _only_face(pipeline, x) for kind, x in pictures.items()
    }
    if rng.random() < 0.2:  # The search would turn it upright, so it keeps the landmarks' place.
        turned = plain.rotate(180, center=tuple(marks.mean(axis=0)))
        faces[_UPSIDE_DOWN] = pipeline.measure(replace(face.crop, crop=np.asarray(turned)))
    return {
        kind: x.features
        for kind, x in faces.items()
        if isinstance(x, MeasuredFace) and x.features is not None
    }
