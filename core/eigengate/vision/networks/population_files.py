"""A population model as a NumPy archive. Nothing is pickled."""

import zipfile
from pathlib import Path
from typing import IO

import numpy as np

from eigengate.vision.errors import ExtractorMissing
from eigengate.vision.extractor import Population


def shipped(name: str) -> Path:
    """That of a known embedder."""
    return Path(__file__).with_name("populations") / f"{name}.npz"


def beside(weights: Path) -> Path:
    """That of a user's own embedder."""
    return weights.with_suffix(".npz")


def write(file: IO[bytes], population: Population, fingerprint: str) -> None:
    """The axes are most of it, and a byte holds each of their numbers closely enough."""
    step = np.abs(population.axes).max(axis=2, keepdims=True) / 127 + np.float32(1e-12)
    parts = vars(population) | {
        "axes": np.rint(population.axes / step).astype(np.int8),
        "step": step,
    }
    np.savez_compressed(file, fingerprint=fingerprint, **parts)


def read(path: Path) -> tuple[Population, str]:
    """The model, and the fingerprint of the embedder that it was fitted for."""
    try:
        with np.load(path, allow_pickle=False) as archive:
            parts = {name: x if x.ndim else x.item() for name, x in archive.items()}
        parts["axes"], fingerprint = parts["axes"] * parts.pop("step"), parts.pop("fingerprint")
        return Population(**parts), fingerprint
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise ExtractorMissing(
            f"{path} is no population model; delete it and run `eigengate models calibrate`"
        ) from error
