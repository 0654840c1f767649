"""Enrolment and matching."""

from dataclasses import dataclass
from enum import StrEnum, auto


class Pick(StrEnum):
    """Which face to enrol from a picture that shows several."""

    LARGEST = auto()


class Verdict(StrEnum):
    """The answer for one face."""

    MATCH = auto()
    UNKNOWN = auto()
    NO_FACE = auto()
    POOR_QUALITY = auto()
    NOT_LIVE = auto()
    SEVERAL_FACES = auto()


class Liveness(StrEnum):
    """Whether a face is a living one, and no print or screen."""

    PASSED = auto()
    FAILED = auto()
    NOT_CHECKED = auto()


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
    CONSENT_WITHDRAWN = auto()
    CONSENT_MISSING = auto()
    NOT_LIVE = auto()


@dataclass(frozen=True, slots=True)
class Acceptance:
    """A picture that is in the gallery; a `duplicate` was there already."""

    index: int
    face_id: int
    duplicate: bool
    quality: float = 0.0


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
    display_name: str | None = None
    gallery: str = ""
    matched: bool = False


@dataclass(frozen=True, slots=True)
class Sighting:
    """The answer for one face of a picture. `person_id` is None unless it is a match."""

    verdict: Verdict
    person_id: str | None
    candidates: list[Candidate]
    box: Box
    adopted: bool
    quality: float = 0.0


@dataclass(frozen=True, slots=True)
class Identification:
    """A picture's 32 largest faces of its `total`. The first three fields are the largest one's."""

    verdict: Verdict
    person_id: str | None
    candidates: list[Candidate]
    faces: list[Sighting]
    threshold: float
    revision: int
    total: int = 0


@dataclass(frozen=True, slots=True)
class Verification:
    """The nearest face against one person. `score` is None if nothing could be compared.

    `other_faces` counts those that are at least half as wide.
    """

    verdict: Verdict
    score: float | None
    threshold: float
    box: Box | None
    revision: int
    quality: float | None = None
    liveness: Liveness = Liveness.NOT_CHECKED
    other_faces: int = 0


@dataclass(frozen=True, slots=True)
class Failure:
    """Why one item of a stream has no answer. `reason` is that of an `EigengateError`."""

    reason: str
    message: str


@dataclass(frozen=True, slots=True)
class FrameResult:
    """The answer for the frame at `index`, or a failure. `dropped` frames before it got neither."""

    index: int
    dropped: int
    identification: Identification | None
    failure: Failure | None


@dataclass(frozen=True, slots=True)
class PersonResult:
    """One person of `enroll_many`, with either an enrolment or a failure."""

    person_id: str
    enrollment: Enrollment | None
    failure: Failure | None
