"""Track: the faces in a stream's frames, and one verdict for each passage."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from eigengate.recognition import verdicts
from eigengate.recognition.verdicts import Verdict
from eigengate.server import metrics
from eigengate.server.call import Call
from eigengate.server.errors import WrongState, invalid
from eigengate.server.loaded import LoadedGallery
from eigengate.vision.extractor import Framing, Vector
from eigengate.vision.pipeline import Pipeline
from eigengate.vision.video.observations import Observation
from eigengate.vision.video.orientation import Orientation
from eigengate.vision.video.tracking import Track, Tracker

# Someone who stays near for this long is reported without waiting for them to leave.
_LINGERING_SECONDS = 10
# What shows in fewer frames is taken for a false detection.
_FEWEST_FRAMES = 2


@dataclass(frozen=True)
class Passage:
    track: Track
    verdict: Verdict
    person_id: str | None = None
    score: float | None = None


class Video:
    """One stream's state. At a door it gives no passages, and so names nobody."""

    def __init__(self, *, at_door: bool, by_motion: bool) -> None:
        self.tracker, self._orientation = Tracker(), Orientation()
        self._at_door, self._by_motion, self._seconds = at_door, by_motion, -math.inf
        self._reported: set[Track] = set()

    def see(
        self, call: Call, gallery: str, image: bytes, frame: int, seconds: float
    ) -> list[Passage]:
        loaded = self._loaded(call, gallery)
        if not math.isfinite(seconds):
            raise invalid(f"seconds must be a finite number, not {seconds}")
        if seconds < self._seconds:
            raise invalid(f"seconds must not fall, but {seconds} came after {self._seconds}")
        if image:
            same = None if self._by_motion else partial(_same_person, call, loaded)
            ended = self.tracker.see(
                loaded.pipeline.observe(image, self._orientation, seconds), frame, seconds, same
            )
        else:
            ended = self.tracker.wait(frame, seconds)
        self._seconds = seconds
        lingering = [t for t in self.tracker.tracks if seconds - t.near_since >= _LINGERING_SECONDS]
        return self._passages(call, loaded, ended + lingering)

    def end(self, call: Call, gallery: str) -> list[Passage]:
        return self._passages(call, self._loaded(call, gallery), self.tracker.end())

    def _loaded(self, call: Call, gallery: str) -> LoadedGallery:
        loaded = call.services.loaded.current(gallery, urgent=self._at_door)
        if loaded.pipeline.framing is Framing.CROPPED:
            raise WrongState(
                "GALLERY_CROPPED",
                f"the gallery {gallery!r} takes cropped faces, so it cannot find any in a video; "
                "train it with the framing 'detect'",
            )
        return loaded

    def _passages(self, call: Call, loaded: LoadedGallery, tracks: list[Track]) -> list[Passage]:
        """Judges each track once at most, so that staying longer is no further chance."""
        if self._at_door:
            return []
        due = [t for t in tracks if t not in self._reported and t.frames >= _FEWEST_FRAMES]
        due.sort(key=lambda track: track.id)
        passages = [passage for track in due if (passage := _judged(call, loaded, track))]
        self._reported = {*self._reported, *due} & {*self.tracker.tracks}
        for passage in passages:
            metrics.VERDICTS.labels(passage.verdict).inc()
        return passages


def _judged(call: Call, loaded: LoadedGallery, track: Track) -> Passage | None:
    pipeline = loaded.pipeline
    if not (frames := _measured(call, pipeline, track.best)):
        is_face = any(pipeline.face_in(seen) for seen in track.best)
        return Passage(track, Verdict.POOR_QUALITY) if is_face else None
    kept = verdicts.usable([pipeline.quality(features) for features in frames])
    found = loaded.judge.of_passage(np.array(frames)[kept])
    for name in call.services.loaded.names([found.person.key] if found.person else []).values():
        return Passage(track, Verdict.MATCH, name.person_id, found.score)
    return Passage(track, Verdict.UNKNOWN, score=found.score)


def _same_person(
    call: Call, loaded: LoadedGallery, best: list[Observation], seen: Observation
) -> bool | None:
    if not (new := _measured(call, loaded.pipeline, [seen])):
        return None
    # Any that was measured for an earlier doubt saves measuring another.
    for earlier in sorted(best, key=lambda one: not one.features):
        if known := _measured(call, loaded.pipeline, [earlier]):
            return loaded.judge.alike(new[0], known[0])
    return True  # The track has no usable face that this one could be mixed with.


def _measured(call: Call, pipeline: Pipeline, observations: list[Observation]) -> list[Vector]:
    """The features of those that are good enough. Each is measured only once."""
    name = pipeline.extractor.name
    for seen in observations:
        if name not in seen.features:
            call.checkpoint()
            face = pipeline.measure(crop) if (crop := pipeline.face_in(seen)) else None
            seen.features[name] = face.features if face and face.is_recognizable else None
    return [features for seen in observations if (features := seen.features[name]) is not None]
