"""Galleries, their models, and compression."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum, auto
from typing import TypedDict


class Framing(StrEnum):
    """Whether the server finds the face, or the picture is the face."""

    DETECT = auto()
    CROPPED = auto()


class Features(StrEnum):
    """What is measured on a face."""

    AUTO = auto()
    PIXELS = auto()
    TEXTURE = auto()
    NEURAL = auto()


class Method(StrEnum):
    """A factorization. `METRIC` is for galleries only."""

    METRIC = auto()
    SVD = auto()
    NMF = auto()


class Solver(StrEnum):
    """How an NMF is computed."""

    HALS = auto()
    MU = auto()
    ALS = auto()
    INEXACT_ALS = auto()


class Threshold(StrEnum):
    """Where a gallery's threshold lies. `EQUAL_ERROR` is too lax for a door."""

    FALSE_ACCEPT_RATE = auto()
    EQUAL_ERROR = auto()


@dataclass(frozen=True, slots=True)
class Settings:
    """How a gallery recognizes. A `rank` of 0 is chosen from the data."""

    framing: Framing
    features: Features
    method: Method
    rank: int
    false_accept_rate: float
    solver: Solver
    threshold: Threshold
    adopt: bool
    require_consent: bool = False
    embedder: str = ""
    record_searches: bool = False


class SettingsOptions(TypedDict, total=False):
    """The fields of `Settings` as keywords. None is the same as leaving one out."""

    framing: Framing | str | None
    features: Features | str | None
    method: Method | str | None
    rank: int | None
    false_accept_rate: float | None
    solver: Solver | str | None
    threshold: Threshold | str | None
    adopt: bool | None
    require_consent: bool | None
    embedder: str | None
    record_searches: bool | None


@dataclass(frozen=True, slots=True)
class Model:
    """The outcome of one fit. `relative_error` is |X - approximation| / |X|.

    The two rates are measured on held-out faces, and are None if there were too few.
    """

    revision: int
    settings: Settings
    extractor: str
    rank: int
    relative_error: float
    people: int
    faces: int
    threshold: float
    seconds: float
    warm_started: bool
    iterations: int
    stop: str
    expected_false_accept_rate: float | None
    expected_miss_rate: float | None


@dataclass(frozen=True, slots=True)
class ModelPictures:
    """A factorization as PNGs. `spectrum` is the strength of every basis vector."""

    mean: bytes = field(repr=False)
    basis: list[bytes] = field(repr=False)
    reconstruction: bytes | None = field(repr=False)
    spectrum: list[float]
    genuine_scores: list[float] = field(repr=False)
    impostor_scores: list[float] = field(repr=False)
    threshold: float


@dataclass(frozen=True, slots=True)
class Progress:
    """How far a fit has come; `fraction` runs from 0 to 1 over all its stages."""

    stage: str
    fraction: float


@dataclass(frozen=True, slots=True)
class GalleryInfo:
    """A gallery at one moment. A refit is due while `revision` is ahead of the model's."""

    name: str
    settings: Settings
    revision: int
    people: int
    faces: int
    model: Model | None
    fit_error: str | None
    create_time: datetime
    fits: int
    progress: Progress | None
    erased_revision: int
    erasure_pending: bool
    extractor: str
    version: str = ""


@dataclass(frozen=True, slots=True)
class Face:
    """One enrolled picture."""

    face_id: int
    person_id: str
    create_time: datetime
    adopted: bool
    quality: float | None = None


@dataclass(frozen=True, slots=True)
class Compressed:
    """A compressed picture. `mse` and `psnr` describe `data` once decoded.

    `truncation_mse` is the error before quantization, and `thesis_ratio` is mn / k(m+n+1).
    """

    data: bytes = field(repr=False)
    rank: int
    mse: float
    psnr: float
    truncation_mse: float
    thesis_ratio: float
    width: int
    height: int
    iterations: int
    stop: str
