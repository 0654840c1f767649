"""`eigengate models calibrate`: an embedder's constants, from a folder of faces."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from eigengate.cli import options, output
from eigengate.cli.files import Force, writing
from eigengate.cli.parsing.folders import Findings
from eigengate.cli.server_options import Folders
from eigengate.cli.session import bad_input, failures

if TYPE_CHECKING:
    from eigengate.vision.extractor import Embedding
    from eigengate.vision.face import FaceCrop
    from eigengate.vision.pipeline import Pipeline

_MOST_PEOPLE = 5000
_DEGRADED_PEOPLE = 120


@options.grouped
def calibrate(
    faces: Annotated[
        Path, Argument(metavar="FOLDER", help="With one subfolder a person.", readable=False)
    ],
    target: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write the figures here, not the manifest."),
    ] = None,
    force: Force = False,
    *,
    folders: Folders,
) -> None:
    """Measure the embedder that new galleries would use, and update its manifest."""
    from eigengate.cli import machine
    from eigengate.vision.errors import ExtractorMissing
    from eigengate.vision.extractor import Features, Framing
    from eigengate.vision.extractors import Vision

    with failures(False):
        try:
            vision = Vision(folders.weights, machine.cores())
            pipeline = vision.choose(Framing.DETECT, Features.NEURAL)
        except ExtractorMissing as error:
            raise bad_input(str(error)) from error
        assert pipeline.embedder
        weights, kept = pipeline.embedder.weights, {}
        if target is None:
            target, force = weights.with_suffix(".json"), True
            if not target.exists():
                raise bad_input(f"{weights.name} is calibrated already; name a file with --output")
            kept = json.loads(target.read_text("utf-8-sig"))
        with writing(target, force) as file:
            measured, people = _measured(pipeline, faces)
            fields = kept | {name: x for name, x in asdict(measured).items() if name != "size"}
            lines = (f"  {json.dumps(name)}: {json.dumps(x)}" for name, x in fields.items())
            file.write(("{\n" + ",\n".join(lines) + "\n}\n").encode())
    output.say(
        f"Measured {weights.name} on {people} people: half of all impostor pairs pass a cosine of "
        f"{measured.median_cosine}, and 1 in 10,000 passes {measured.rare_cosine}. Wrote {target}."
    )


def _measured(pipeline: "Pipeline", folder: Path) -> tuple["Embedding", int]:
    import numpy as np

    from eigengate.recognition.calibration.embedders import FEWEST_PEOPLE, measure
    from eigengate.vision.degradations import DEGRADATIONS, degraded
    from eigengate.vision.extractor import Vector

    found, embedder, random = Findings(), pipeline.embedder, np.random.default_rng(0)
    assert embedder
    found.add(folder, None)
    people = list(found.people.values())
    clean: list[Vector] = []
    poor: dict[str, list[Vector]] = {kind: [] for kind in DEGRADATIONS}
    with output.progress() as advance:
        for number, at in enumerate(order := random.permutation(len(people))[:_MOST_PEOPLE]):
            advance("Measuring", number / len(order))
            if not (face := next(filter(None, (_face(pipeline, x) for x in people[at])), None)):
                continue
            square, marks = embedder.aligned(face.crop, next(pipeline.alignments(face)))
            clean.append(embedder.run(square))
            if len(clean) <= _DEGRADED_PEOPLE:
                for kind, outputs in poor.items():
                    outputs.append(embedder.run(degraded(kind, square, marks, random)))
    if len(clean) < FEWEST_PEOPLE:
        raise bad_input(
            f"{folder} has a usable face of {len(clean)} people, one subfolder each; "
            f"it needs at least {FEWEST_PEOPLE}, and a thousand are better"
        )
    return measure(np.array(clean), {kind: np.array(x) for kind, x in poor.items()}), len(clean)


def _face(pipeline: "Pipeline", file: Path) -> "FaceCrop | None":
    """A picture's only face. One of several might be another person's."""
    from eigengate.vision.errors import PictureError

    try:
        found = pipeline.find(file.read_bytes())
    except (OSError, PictureError):
        return None
    return found[0] if len(found) == 1 and not found[0].flaw else None
