"""`eigengate models calibrate`: an embedder's population model, from a folder of faces."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from eigengate.cli import options, output
from eigengate.cli.files import Force, writing
from eigengate.cli.server_options import Folders
from eigengate.cli.session import bad_input, failures


@options.grouped
def calibrate(
    faces: Annotated[
        Path,
        Argument(
            metavar="FOLDER",
            help="Pictures of different people, or a subfolder for each person.",
            readable=False,
        ),
    ],
    target: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write here, not beside the embedder."),
    ] = None,
    force: Force = False,
    *,
    folders: Folders,
) -> None:
    """Fit a population model for the embedder that new galleries would use."""
    from eigengate.cli import machine
    from eigengate.cli.studies.portraits import portraits
    from eigengate.recognition.neural import population
    from eigengate.vision.errors import ExtractorMissing
    from eigengate.vision.extractor import Features, Framing
    from eigengate.vision.extractors import Vision
    from eigengate.vision.networks import population_files

    with failures(False):
        try:
            vision = Vision(folders.weights)
            pipeline = vision.choose(Framing.DETECT, Features.NEURAL)
        except ExtractorMissing as error:
            raise bad_input(str(error)) from error
        assert vision.embedder
        weights = vision.embedder.network.file
        if target is None:
            target, force = population_files.beside(weights), True
            if not weights.with_suffix(".json").exists():
                raise bad_input(f"{weights.name} is calibrated already; name a file with --output")
        with writing(target, force) as file:
            measured, skipped = portraits(pipeline, faces, machine.cores())
            fitted = population.fit(measured)
            population_files.write(file, fitted, vision.embedder.fingerprint)
    people = output.count(len(set(measured.people.tolist())), "person", "people")
    output.say(
        f"Fitted {output.count(len(fitted.means), 'component')} for {weights.name} to {people}, "
        f"and skipped {output.count(skipped, 'picture')}. Wrote {target}."
    )
