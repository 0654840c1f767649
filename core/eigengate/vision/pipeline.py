"""From bytes to measured faces. Every RPC, and calibration, measures a probe through `Pipeline`."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import cv2

from eigengate.vision import pictures
from eigengate.vision.errors import PictureError
from eigengate.vision.extractor import Vector
from eigengate.vision.face import FaceCrop, Found, pack, unpack
from eigengate.vision.features import chip
from eigengate.vision.features.embeddings import Embeddings
from eigengate.vision.features.measurer import Framed, Measurer
from eigengate.vision.features.pixels import GreyLevels
from eigengate.vision.features.texture import Texture
from eigengate.vision.finding import roll
from eigengate.vision.finding.cascade import Cascade
from eigengate.vision.finding.framings import Cropped, Detected
from eigengate.vision.finding.yunet import YuNet
from eigengate.vision.networks import threads
from eigengate.vision.networks.weights import Weights
from eigengate.vision.pictures import Picture
from eigengate.vision.video.observations import Observation, observations
from eigengate.vision.video.orientation import Orientation


@dataclass(frozen=True)
class MeasuredFace:
    """A face that is too poor to compare has a `flaw`, no features and a quality of 0."""

    crop: FaceCrop
    features: Vector | None
    quality: float = 0.0
    flaw: PictureError | None = None

    @property
    def is_recognizable(self) -> bool:
        """Whether it shows well enough to be enrolled, or to count as an attempt at a door.

        Below this quality, an embedding is much like that of an upside-down face.
        """
        return self.quality >= 0.2


class Pipeline:
    """Finds faces and measures them as one extractor does."""

    def __init__(self, framing: Cropped | Detected, measurer: Measurer) -> None:
        self._framing, self._measurer, self.framing = framing, measurer, framing.kind
        finder = f"/{framing.finder.name}" if framing.finder else ""
        self.extractor = replace(
            measurer.extractor(f"{framing.kind}{finder}"), framing=framing.kind
        )

    def find(self, data: bytes, *, nearest: bool = False) -> Found:
        """A picture's faces. With `nearest`, those under half the largest may be missed."""
        return self._framing.find(data, nearest=nearest)

    def measure(self, face: FaceCrop, *, to_store: bool = False) -> MeasuredFace:
        """A face that this pipeline found or restored, as a probe unless it is one `to_store`."""
        framed = self._framed(face)
        if flaw := chip.flaw_of(face.box, framed.chip.pixels) or self._measurer.flaw(framed):
            return MeasuredFace(face, None, flaw=flaw)
        features = self._measurer.features(framed, to_store=to_store)
        return MeasuredFace(face, features, self.quality(features))

    def measure_all(self, found: Found) -> list[MeasuredFace]:
        return threads.together(self.measure, found.faces)

    def observe(self, data: bytes, orientation: Orientation, seconds: float) -> list[Observation]:
        """The faces in a video's frame, largest first, at a fraction of the cost of `find`."""
        assert isinstance(self._framing, Detected)
        return observations(self._framing.finder, data, orientation, seconds)

    def face_in(self, seen: Observation) -> FaceCrop | None:
        """That face as `find` would give it, with a box in the observation's own pixels."""
        assert isinstance(self._framing, Detected)
        face = self._framing.finder.confirm(seen.pixels, seen.detection, any_roll=False)
        return self._framing.cut(Picture.of(seen.pixels), face) if face else None

    def find_like(self, data: bytes, face: FaceCrop) -> FaceCrop | None:
        """The largest face in another picture from the same camera, with no search for its roll."""
        assert isinstance(self._framing, Detected) and face.scene
        finder, picture = self._framing.finder, pictures.decode(data, longest=1280, halving=True)
        side = finder.sides(max(picture.pixels.shape[:2]))[0]
        seen = finder.scan(picture.pixels, side, roll.rounded(face.scene.roll, 45), math.inf)
        plain = (one for one in seen if one.score >= finder.evidence.face)
        largest = max(plain, key=lambda one: one.size, default=None)
        found = largest and finder.confirm(picture.pixels, largest, any_roll=False)
        return self._framing.cut(picture, found) if found else None

    def quality(self, features: Vector) -> float:
        """From 0 to 1."""
        return self._measurer.quality(features)

    def portrait(self, face: FaceCrop) -> Vector:
        """The aligned face in grey: `PIXELS_SHAPE`, row by row."""
        return GreyLevels().features(self._framed(face))

    def keep(self, face: FaceCrop) -> bytes:
        """What is stored of a face: a PNG with none of the picture's metadata."""
        return pack(face)

    def restore(self, crop: bytes) -> FaceCrop:
        """The face in what any pipeline kept."""
        return self._framing.adapt(unpack(crop))

    def features(self, face: FaceCrop, *, to_store: bool = False) -> Vector:
        """As `measure` gives them, whatever the flaws of a face that is already accepted."""
        return self._measurer.features(self._framed(face), to_store=to_store)

    def remeasure(self, crops: Iterable[tuple[int, bytes]]) -> Iterator[tuple[int, Vector]]:
        """The features of stored faces, by their ids."""
        return (
            (face_id, self.features(self.restore(crop), to_store=True)) for face_id, crop in crops
        )

    def _framed(self, face: FaceCrop) -> Framed:
        portrait = self._framing.portrait(face)
        return Framed(face.crop, self._framing.alignments(face), portrait, chip.Chip(portrait))


def every(weights: Weights, cores: int) -> Iterator[Pipeline]:
    """All that can run with these weights, the strongest first."""
    # A second thread takes a third off a lone request; more would only compete with other requests.
    threads.PAIR.is_allowed = cores > 1
    # Of OpenCV's work only the cascade gains from threads, which otherwise hinder the networks.
    cv2.setNumThreads(1 if weights.yunet else min(cores, 2))
    framings: list[Cropped | Detected] = [Detected(Cascade()), Cropped()]
    if weights.yunet:
        yunet = YuNet(weights.yunet)
        framings.insert(0, Detected(yunet))
        for embedder in weights.embedders:
            yield Pipeline(Detected(yunet), Embeddings(embedder))
            yield Pipeline(Cropped(yunet), Embeddings(embedder))
    for measurer in (Texture(), GreyLevels()):
        for framing in framings:
            yield Pipeline(framing, measurer)
