"""What calls return: immutable records and string enums, free of protobuf."""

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


class Pick(StrEnum):
    """Which face to enrol from a picture that shows several."""

    LARGEST = auto()


class Scope(StrEnum):
    """What a key may do. `ADMIN` may do everything."""

    IDENTIFY = auto()
    ENROL = auto()
    DECIDE = auto()
    AUDIT = auto()
    ADMIN = auto()


class Verdict(StrEnum):
    """The answer for one face."""

    MATCH = auto()
    UNKNOWN = auto()
    NO_FACE = auto()
    POOR_QUALITY = auto()


class RejectionReason(StrEnum):
    """Why a picture was not enrolled."""

    UNREADABLE = auto()
    TOO_LARGE = auto()
    NO_FACE = auto()
    SEVERAL_FACES = auto()
    TOO_SMALL = auto()
    TOO_BLURRED = auto()
    TOO_DARK = auto()
    ENROLLED_AS_SOMEONE_ELSE = auto()
    NOT_THIS_PERSON = auto()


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


@dataclass(frozen=True, slots=True)
class Model:
    """The outcome of one fit. `relative_error` is |X - approximation| / |X|."""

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
    expected_false_accept_rate: float
    expected_miss_rate: float | None


@dataclass(frozen=True, slots=True)
class ModelPictures:
    """A factorization as PNGs. `spectrum` is the strength of every basis vector."""

    mean: bytes = field(repr=False)
    basis: list[bytes] = field(repr=False)
    reconstruction: bytes | None = field(repr=False)
    spectrum: list[float]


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


@dataclass(frozen=True, slots=True)
class Person:
    """Someone known to a gallery, with the count of their faces."""

    person_id: str
    faces: int
    create_time: datetime


@dataclass(frozen=True, slots=True)
class Face:
    """One enrolled picture."""

    face_id: int
    person_id: str
    create_time: datetime
    adopted: bool


@dataclass(frozen=True, slots=True)
class Acceptance:
    """A picture that is in the gallery; a `duplicate` was there already."""

    index: int
    face_id: int
    duplicate: bool


@dataclass(frozen=True, slots=True)
class Rejection:
    """A picture that was refused."""

    index: int
    reason: RejectionReason
    message: str


@dataclass(frozen=True, slots=True)
class Enrollment:
    """The fate of each picture, in order. An `index` is a position in the caller's list."""

    accepted: list[Acceptance]
    rejected: list[Rejection]
    revision: int


@dataclass(frozen=True, slots=True)
class Box:
    """A rectangle in the pixels of the upright picture."""

    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True, slots=True)
class Candidate:
    """A person who may be the one in the picture; a higher score is more alike."""

    person_id: str
    score: float


@dataclass(frozen=True, slots=True)
class Sighting:
    """The answer for one face of a picture. `person_id` is None unless it is a match."""

    verdict: Verdict
    person_id: str | None
    candidates: list[Candidate]
    box: Box
    adopted: bool


@dataclass(frozen=True, slots=True)
class Identification:
    """Every face of a picture, largest first; the first three fields are the largest one's."""

    verdict: Verdict
    person_id: str | None
    candidates: list[Candidate]
    faces: list[Sighting]
    threshold: float
    revision: int


@dataclass(frozen=True, slots=True)
class Verification:
    """One face against one person. `score` is None if nothing could be compared."""

    verdict: Verdict
    score: float | None
    threshold: float
    box: Box | None
    revision: int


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


@dataclass(frozen=True, slots=True)
class Key:
    """An API key without its secret. Empty `galleries` means all of them."""

    key_id: str
    name: str
    scopes: list[Scope]
    galleries: list[str]
    create_time: datetime
    revoke_time: datetime | None


@dataclass(frozen=True, slots=True)
class NewKey:
    """A key with its secret, which the server does not keep."""

    key: Key
    secret: str = field(repr=False)
