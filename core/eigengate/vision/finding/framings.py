"""The two ways to take faces from a picture: search for them, or take the picture as one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from eigengate.vision import pictures
from eigengate.vision.extractor import Framing, Pixels
from eigengate.vision.face import (
    MAX_FACES,
    PIXELS_SHAPE,
    Box,
    FaceCrop,
    Found,
    Landmarks,
    Scene,
)
from eigengate.vision.finding import roll
from eigengate.vision.finding.alignment import extent, grey, mapped, scale_of, to_portrait, warp
from eigengate.vision.finding.close_ups import Region
from eigengate.vision.finding.detection import Detection, Finder
from eigengate.vision.finding.search import search
from eigengate.vision.networks import threads
from eigengate.vision.pictures import Picture

_CROP_SIDE = 200


@dataclass(frozen=True)
class Cropped:
    """Only an embedder needs landmarks, and so a `finder`."""

    finder: Finder | None = None
    kind = Framing.CROPPED

    def find(self, data: bytes, *, nearest: bool) -> Found:
        picture = pictures.decode(data, longest=256)
        if _is_blank(picture.pixels):
            return Found([], 0)
        face = FaceCrop(Box(0, 0, picture.width, picture.height), picture.pixels)
        return Found([self.adapt(face) if self.finder else face], 1)

    def adapt(self, face: FaceCrop) -> FaceCrop:
        """Makes a face that any framing found into one of this framing."""
        placed_by = f"{self.finder.name}, filling" if self.finder else ""
        if self.finder and face.placed_by == placed_by:
            return face
        # If the rest of its picture is gone, it is cut as tightly as probes will be.
        crop = face.crop if face.whole else _portrait(face.crop, _landmarks(face))
        if not (seen := self.finder and self.finder.filling(crop)):
            return FaceCrop(face.box, crop)
        # Heads in ordinary portraits lean up to 25°, and the sender's crop is trusted that far.
        crop, warping = roll.undone(crop, roll.rounded(seen.turn, 25))
        return FaceCrop(face.box, crop, mapped(seen.landmarks, warping), placed_by)

    def portrait(self, face: FaceCrop) -> Pixels:
        """The face in grey, with little around it."""
        return grey(face.crop)

    def alignments(self, face: FaceCrop) -> Iterator[Landmarks]:
        """Landmarks to embed a face by, the likeliest first. Shadows mislead a detector."""
        if face.landmarks is not None:
            yield face.landmarks
        yield _landmarks(replace(face, landmarks=None))


@dataclass(frozen=True)
class Detected:
    finder: Finder
    kind = Framing.DETECT

    @property
    def _placed_by(self) -> str:
        """The finder's bare name marks a face that was stored with no regard to its roll."""
        return f"{self.finder.name}, upright"

    def find(self, data: bytes, *, nearest: bool) -> Found:
        picture = pictures.decode(data, longest=1279, halving=True)
        if _is_blank(picture.pixels):
            return Found([], 0)
        picture, everyone = search(self.finder, picture, data, nearest=nearest)
        faces = threads.together(lambda face: self.cut(picture, face), everyone[:MAX_FACES])
        return Found(sorted(faces, key=lambda x: -x.box.width * x.box.height), len(everyone))

    def adapt(self, face: FaceCrop) -> FaceCrop:
        """Makes a face that any framing found into one of this framing."""
        if face.placed_by == self._placed_by:
            return face
        picture, found = search(self.finder, Picture.of(face.crop))
        if not face.whole:  # The crop may show a neighbour too.
            centre = _landmarks(face).mean(axis=0)
            found = [x for x in found if np.abs(x.centre - centre).max() < x.size / 2]
        if not found:
            return face
        fresh = self.cut(picture, found[0])
        return replace(fresh, whole=face.whole and fresh.whole)

    def portrait(self, face: FaceCrop) -> Pixels:
        return _portrait(grey(face.crop), _landmarks(face))

    def alignments(self, face: FaceCrop) -> Iterator[Landmarks]:
        yield _landmarks(face)

    def cut(self, picture: Picture, face: Detection) -> FaceCrop:
        """The face upright, with enough around it for any extractor."""
        pixels, size = picture.pixels, extent(picture.pixels)
        side = 1.8 * PIXELS_SHAPE[1] / scale_of(to_portrait(face.landmarks))
        scale, reach = min(1, _CROP_SIDE / side), np.array([[-0.5], [0.5]]) * side
        # A roll of a few degrees is left, since turning a crop blurs it a little.
        turn = roll.rounded(roll.of_landmarks(face.landmarks), 8)
        middle = face.landmarks.mean(axis=0)
        # The crop leaves more room for the hair than for the neck.
        centre = mapped(middle - 0.05 * side, roll.undoing(-turn, middle, middle))
        # A picture that is little but the face is kept entire, as cropped framing would want it.
        whole = bool(np.prod(np.diff(np.clip(centre + reach, 0, size), axis=0) / size) > 0.8)
        if whole or not turn % 90:
            region = Region.of(pixels, scale, None if whole else centre + reach)
            crop, warping = roll.undone(region.pixels, turn)
        else:
            region = Region.of(pixels, scale, centre + np.sqrt(2) * reach)
            length = round(side * scale)
            warping = roll.undoing(turn, region.place_of(centre), np.full(2, length / 2))
            crop = warp(region.pixels, warping, (length, length), extend=True)
        corners, full = face.within(pixels), (picture.width, picture.height) / size
        return FaceCrop(
            Box.between(corners * full),
            crop,
            mapped(region.inward(face).landmarks, warping),
            self._placed_by,
            whole,
            Scene(pixels, corners, turn, (face.landmarks + 0.5) * full),
        )


def _is_blank(pixels: Pixels) -> bool:
    def is_flat(part: Pixels) -> bool:
        darkest, brightest = cv2.minMaxLoc(grey(part))[:2]
        return brightest - darkest < 4

    return is_flat(pixels[len(pixels) // 2 :][:1]) and is_flat(pixels)


def _landmarks(face: FaceCrop) -> Landmarks:
    """Those that were found, or else those of a typical tight crop."""
    if face.landmarks is not None:
        return face.landmarks
    tight = np.array([(0.2, 0.22), (0.8, 0.22), (0.5, 0.5), (0.26, 0.78), (0.74, 0.78)])
    return np.asarray(tight * extent(face.crop))


def _portrait(pixels: Pixels, landmarks: Landmarks) -> Pixels:
    return warp(pixels, to_portrait(landmarks), PIXELS_SHAPE, extend=True)
