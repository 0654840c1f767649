"""What a folder of models holds."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from eigengate.vision.errors import ExtractorMissing
from eigengate.vision.networks import population_files
from eigengate.vision.networks.catalog import KNOWN_MODELS, KnownModel, Network
from eigengate.vision.networks.embedder import Embedder
from eigengate.vision.networks.manifest import Manifest


@dataclass(frozen=True)
class Weights:
    """The first of `embedders` serves new galleries."""

    yunet: Path | None = None
    embedders: tuple[Embedder, ...] = ()
    liveness: Path | None = None


def survey(folder: Path | None) -> Weights:
    """Checks every model in the folder, so that a damaged one is reported at the start."""
    if folder is None or not folder.exists():
        return Weights()
    try:
        return _survey(folder.resolve())
    except OSError as error:
        raise ExtractorMissing(f"cannot read the models in {folder}: {error}") from error


def _survey(folder: Path) -> Weights:
    files, embedders = set(folder.iterdir()), [*map(own_embedder, own_files(folder))]
    others: dict[str, Path] = {}
    for model in KNOWN_MODELS.values():
        if (path := folder / model.file) not in files:
            continue
        if (actual := _sha256(path)) != model.sha256:
            raise ExtractorMissing(
                f"{path} is damaged: its SHA-256 is {actual}, not {model.sha256}; "
                "delete it and get it again"
            )
        if embedder := known_embedder(model, folder):
            embedders.append(embedder)
        else:
            others[model.role] = path
    return Weights(others.get("detector"), tuple(embedders), others.get("liveness"))


def known_embedder(model: KnownModel, folder: Path) -> Embedder | None:
    if not model.recipe:
        return None
    population, _ = population_files.read(population_files.shipped(model.population))
    network = Network(folder / model.file, in_integers=model.in_integers)
    return Embedder(network, model.sha256, model.recipe, population)


def own_files(folder: Path) -> list[Path]:
    # Names with a dot in front are what macOS leaves beside a copied file.
    files = (path for path in sorted(folder.iterdir()) if path.name[0] != ".")
    return [path for path in files if path.suffix == ".onnx" and path.with_suffix(".json").exists()]


def own_embedder(path: Path) -> Embedder:
    """No checksum vouches for a user's own network, so it is tried once."""
    recipe = Manifest.read(manifest := path.with_suffix(".json"))
    embedder = Embedder(Network(path), _sha256(path), recipe, recipe.population)
    try:
        output = embedder.run(np.full((recipe.input_size, recipe.input_size, 3), 128, np.uint8))
    except ExtractorMissing:
        raise
    except Exception as error:  # onnxruntime's errors share no narrower base.
        raise ExtractorMissing(f"{path} does not fit {manifest.name}: {error}") from error
    if output.size != recipe.output_size:
        raise ExtractorMissing(
            f"{path} gives {output.size} numbers, but {manifest.name} says {recipe.output_size}"
        )
    if not np.isfinite(output).all():
        raise ExtractorMissing(f"{path} gives numbers that are not finite")
    if not (fitted := population_files.beside(path)).exists():
        return embedder
    population, fingerprint = population_files.read(fitted)
    if fingerprint != embedder.fingerprint:
        raise ExtractorMissing(
            f"{fitted} was fitted for other weights or another manifest; "
            "delete it and run `eigengate models calibrate`"
        )
    return replace(embedder, population=population)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
