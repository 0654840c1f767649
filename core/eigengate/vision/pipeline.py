"""A framing and a kind of features, joined into a pipeline."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from eigengate.vision import quality, texture
from eigengate.vision.alignment import resized
from eigengate.vision.detectors import Cascade, YuNet
from eigengate.vision.extractor import (
    QUALITY_FEATURES,
    Extractor,
    Features,
    Framing,
    Vector,
    qualities_of,
)
from eigengate.vision.face import PIXELS_SHAPE, FaceCrop, Found, Landmarks, pack, unpack
from eigengate.vision.framings import Cropped, Detected
from eigengate.vision.networks import runtime, threads
from eigengate.vision.networks.embedder import Embedder
from eigengate.vision.networks.weights import Weights
from eigengate.vision.search import Haste
from eigengate.vision.shots import Shot, shots

_VERSION = 2
# An embedding this weak is nearer to that of an upside-down face than to any upright one.
_LEAST_STRENGTH = 0.2

# Behind the nearest face, one of fewer pixels is poor for want of detail, which texture needs too.
_FAR_BYSTANDER = 80

TextureRule = Callable[[Vector], bool]
"""Whether texture can add to the score of a probe that has these qualities."""


class Pipeline:
    """Finds faces and measures them as one extractor does."""

    def __init__(
        self, framing: Cropped | Detected, features: Features, embedder: Embedder | None = None
    ) -> None:
        self._framing, self.embedder = framing, embedder
        self.framing = Framing.CROPPED if isinstance(framing, Cropped) else Framing.DETECT
        name, size = str(features), PIXELS_SHAPE[0] * PIXELS_SHAPE[1]
        if features is not Features.PIXELS:
            name, size = f"{name}-{_VERSION}", texture.SIZE + QUALITY_FEATURES
        if embedder:
            name, size = f"{name}-{embedder.fingerprint}", size + embedder.embedding.size
        if framing.detector:
            name = f"{framing.detector.name}/{name}"
        embedding = embedder.embedding if embedder else None
        self.extractor = Extractor(f"{self.framing}/{name}", features, size, embedding)

    def find(self, data: bytes) -> list[FaceCrop]:
        """The faces in a picture, largest first."""
        return self.survey(data).faces

    def survey(self, data: bytes, *, quick: bool = False, nearest: bool = False) -> Found:
        """As `find`, with the number of faces, and in such `Haste`. `quick` needs an embedder."""
        found = self._framing.find(data, Haste(quick and self.embedder is not None, nearest))
        return Found([self._judged(face) for face in found.faces], found.total)

    def shots(self, data: bytes) -> list[Shot]:
        """The faces in a video's frame, largest first, at a fraction of the cost of `find`."""
        return shots(self._framing.detector, data) if isinstance(self._framing, Detected) else []

    def face_in(self, shot: Shot) -> FaceCrop | None:
        """That face, placed by a close-up, with a box in the shot's own pixels."""
        assert isinstance(self._framing, Detected)
        face = self._framing.around(shot.pixels, shot.detection)
        return face and self._judged(face)

    def _judged(self, face: FaceCrop) -> FaceCrop:
        # A basis of pixels keeps only coarse shapes, which blur leaves as they are.
        fine = self.extractor.features is not Features.PIXELS
        chip = quality.Chip(self._framing.chip(face, texture.SHAPE if fine else PIXELS_SHAPE))
        return replace(
            face, flaw=chip.flaw(face.box, needs_detail=fine), chip=chip if fine else None
        )

    def template(self, face: FaceCrop) -> Vector:
        """The features to store. With the mirror image averaged in, they miss less often."""
        return self.measure(face, mirror=True)

    def second_look(self, face: FaceCrop) -> Vector:
        """A probe's features as enrolment would measure them, even if it was found `quick`."""
        placed = self._framing.adapt(replace(face, placed_by=""))
        return self.template(replace(placed, chip=None))

    def measure(
        self, face: FaceCrop, needs_texture: TextureRule | None = None, *, mirror: bool = False
    ) -> Vector:
        """The features of a face that this pipeline found or restored.

        Beside an embedding, texture is left at zero where the rule `needs_texture` says no.
        """
        if self.extractor.features is Features.PIXELS:
            return self.portrait(face)
        chip = face.chip or quality.Chip(self._framing.chip(face, texture.SHAPE))
        features = np.zeros(self.extractor.size, np.float32)
        features[-2] = chip.clarity
        if self.embedder:
            vector, length = self.embedder.embed(face.crop, self.alignments(face), mirror=mirror)
            features[: len(vector)], features[-1] = vector, math.log(length)
            if needs_texture and not needs_texture(qualities_of(features, self.embedder.embedding)):
                return features
        features[-QUALITY_FEATURES - texture.SIZE : -QUALITY_FEATURES] = texture.describe(
            chip.pixels
        )
        return features

    def measure_all(
        self, faces: Sequence[FaceCrop], needs_texture: TextureRule | None = None
    ) -> list[Vector | None]:
        """As `measure`, at once, with None for a face that is too poor to compare."""

        def measured(face: FaceCrop) -> Vector:
            is_far = face is not faces[0] and face.box.height < _FAR_BYSTANDER
            return self.measure(
                face, (lambda _: False) if needs_texture and is_far else needs_texture
            )

        usable = iter(threads.together(measured, [face for face in faces if not face.flaw]))
        return [None if face.flaw else next(usable) for face in faces]

    def alignments(self, face: FaceCrop) -> Iterator[Landmarks]:
        """The landmarks by which an embedder may see a face, the likeliest first."""
        return self._framing.alignments(face)

    def quality(self, features: Vector) -> float:
        """From 0 to 1."""
        if self.extractor.features is Features.PIXELS:
            portrait = features.reshape(PIXELS_SHAPE).astype(np.uint8)
            return quality.Chip(resized(portrait, texture.SHAPE)).clarity
        return float(qualities_of(features, self.extractor.embedding).min())

    def is_recognizable(self, features: Vector) -> bool:
        """Whether an embedder, if there is one, sees enough of a face to enrol or admit it."""
        embedding = self.extractor.embedding
        return not embedding or embedding.quality_of(np.exp(features[-1])).item() >= _LEAST_STRENGTH

    def warm_up(self) -> None:
        """Loads the networks, which would cost the first call a second."""
        if self.embedder and isinstance(self._framing.detector, YuNet):
            runtime.load(self.embedder.network)
            runtime.load(self._framing.detector.network)

    def portrait(self, face: FaceCrop) -> Vector:
        """The aligned face in grey: `PIXELS_SHAPE`, row by row."""
        return self._framing.chip(face, PIXELS_SHAPE).astype(np.float32).ravel()

    def keep(self, face: FaceCrop) -> bytes:
        """What is stored of a face: a PNG with none of the picture's metadata."""
        return pack(face)

    def restore(self, crop: bytes) -> FaceCrop:
        """The face in what any pipeline kept."""
        return self._framing.adapt(unpack(crop))

    def remeasure(self, crops: Iterable[tuple[int, bytes]]) -> Iterator[tuple[int, Vector]]:
        """The features of stored faces, by their ids."""
        return ((face_id, self.template(self.restore(crop))) for face_id, crop in crops)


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
            yield Pipeline(Detected(yunet), Features.NEURAL, embedder)
            yield Pipeline(Cropped(yunet), Features.NEURAL, embedder)
    for features in (Features.TEXTURE, Features.PIXELS):
        for framing in framings:
            yield Pipeline(framing, features)
