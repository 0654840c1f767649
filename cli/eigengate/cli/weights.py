"""The neural models: downloading them, and what to say when they are missing."""

import hashlib
import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from eigengate.cli import output
from eigengate.cli.server_options import Folders

if TYPE_CHECKING:
    from eigengate.vision.networks.catalog import KnownModel

COST_OF_NONE = (
    "recognition suits only a fixed camera and people who face it, and most ordinary photographs "
    "are not recognized"
)
NONE_FOUND = (
    f"There are no neural models, so {COST_OF_NONE}. Run `eigengate models pull` and start again."
)


def features_of(extractor: str) -> str:
    """The features in an extractor's name, such as "texture" in "detect/cascade/texture-1"."""
    return extractor.rpartition("/")[2].partition("-")[0]


def state(model: "KnownModel", folder: Path) -> str:
    try:
        digest = _sha256(folder / model.file)
    except FileNotFoundError:
        return "missing"
    except OSError:
        return "unreadable"
    return "ready" if digest == model.sha256 else "wrong checksum"


def pull(folders: Folders) -> bool:
    """Download the models that the folder lacks, and return whether it now has them all."""
    from eigengate.vision.networks.catalog import KNOWN_MODELS

    folder = folders.weights
    lacking = [
        one for one in KNOWN_MODELS.values() if one.repository and state(one, folder) != "ready"
    ]
    if not lacking:
        output.say(f"The models are already there, in {folder}.")
        return True

    from eigengate.cli import hub

    for model in tuple(lacking):
        try:
            _fetch(model, folders)
        except (hub.Failed, OSError) as error:
            output.say(f"Cannot pull {model.file}: {error}", err=True)
            if isinstance(error, hub.OutOfReach):
                break
        else:
            output.say(f"Pulled {folder / model.file} ({model.licence}).")
            lacking.remove(model)
    if lacking:
        advice = [
            f"Download these files elsewhere, and put them in {folder.absolute()}:",
            *(f"  {hub.HUGGING_FACE}/{one.repository}/blob/main/{one.file}" for one in lacking),
            "Or set HF_ENDPOINT to a mirror of Hugging Face, and run `eigengate models pull`.",
            "Meanwhile the server works, with weaker features if it has no neural models.",
        ]
        for line in advice:
            output.say(line, err=True)
    return not lacking


def _fetch(model: "KnownModel", folders: Folders) -> None:
    """The file takes its place whole and checked, or not at all."""
    from eigengate.cli import hub

    assert model.repository
    if not folders.models:
        # The database and the first key will be kept here too.
        folders.data.mkdir(mode=0o700, parents=True, exist_ok=True)
    folders.weights.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".pull-", dir=folders.weights) as scratch:
        path = hub.download(model.repository, model.file, Path(scratch))
        if (digest := _sha256(path)) != model.sha256:
            raise hub.Failed(f"its SHA-256 is {digest}, but should be {model.sha256}")
        with path.open("r+b") as file:
            os.fsync(file.fileno())
        path.replace(folders.weights / model.file)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
