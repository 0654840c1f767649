"""Faces followed through a video."""

from dataclasses import dataclass

from eigengate.client.results._recognition import Box, Failure, Verdict


@dataclass(frozen=True, slots=True)
class TrackedFace:
    """A face in one frame. `merit`, from 0 to 1, says how well this frame shows it."""

    track: int
    box: Box
    merit: float


@dataclass(frozen=True, slots=True)
class Passage:
    """One person's way past the camera. `person_id` is None unless it is a match."""

    track: int
    verdict: Verdict
    person_id: str | None
    first_frame: int
    last_frame: int
    score: float | None


@dataclass(frozen=True, slots=True)
class Tracking:
    """One frame's faces, largest first, and the passages that have now ended.

    After the last frame comes one with no `frame`, which ends the passages still open.
    """

    frame: int | None
    faces: list[TrackedFace]
    passages: list[Passage]
    failure: Failure | None
