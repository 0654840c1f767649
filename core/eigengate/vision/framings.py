"""The two ways to take faces from a picture: search for them, or take the picture as one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from eigengate.vision import pictures, roll, search
from eigengate.vision.alignment import grey, resized, scale_of, to_portrait, warp
from eigengate.vision.close_ups import CloseUp, Region, extent, refined
from eigengate.vision.detectors import Detection, Detector
from eigengate.vision.face import PIXELS_SHAPE, Box, FaceCrop, Found, Landmarks, Scene
from eigengate.vision.networks import threads
from eigengate.vision.pictures import Picture, Pixels

_TIGHT = np.array([(0.2, 0.22), (0.8, 0.22), (0.5, 0.5), (0.26, 0.78), (0.74, 0.78)])
_CROP_SIDE = 200
_CROP_IN_PORTRAITS = 1.8
_SCANT_FACE = 80
_AMPLE_FACE = 140
_LONGEST_SEARCHED = 2560
_LONGEST_DECODED = 4096
# Degrees of roll that are left in a crop, since turning it blurs it a little.
_LEFT_IN_CUT = 8
# A crop that its sender made is trusted further: heads in ordinary portraits lean this much.
_LEFT_IN_CROPPED = 25
# Two estimates of one face's roll differ by up to this many degrees.
_SAME_ROLL = 3


def _blank(pixels: Pixels) -> bool:
    def is_flat(part: Pixels) -> bool:
        darkest, brightest = cv2.minMaxLoc(grey(part))[:2]
        return brightest - darkest < 4

    return is_flat(pixels[len(pixels) // 2 :][:1]) and is_flat(pixels)


def landmarks_of(face: FaceCrop) -> Landmarks:
    """Those that were found, or else those of a typical tight crop."""
    return _TIGHT * extent(face.crop) if face.landmarks is None else face.landmarks


@dataclass(frozen=True)
class Cropped:
    """Only an embedder needs landmarks, and so a `detector`."""

    detector: Detector | None = None

    def find(self, data: bytes, haste: search.Haste) -> Found:
        picture = pictures.decode(data, longest=256)
        if _blank(picture.pixels):
            return Found([], 0)
        face = FaceCrop(Box(0, 0, picture.width, picture.height), picture.pixels)
        return Found([self.adapt(face) if self.detector else face], 1)

    def adapt(self, face: FaceCrop) -> FaceCrop:
        """Makes a face that any framing found into one of this framing."""
        placed_by = f"{self.detector.name}, cropped" if self.detector else ""
        if self.detector and face.placed_by == placed_by:
            return face
        if self.detector and face.placed_by == self.detector.name and not face.whole:
            face = Detected(self.detector).adapt(face)  # Its landmarks may be upside down.
        crop = face.crop
        if not face.whole:  # The rest of its picture is gone, and probes will be tight crops.
            crop = warp(crop, to_portrait(landmarks_of(face)), PIXELS_SHAPE, extend=True)
        close_up = self.detector and CloseUp.of_picture(self.detector, crop)
        if not (close_up and (detection := close_up.upright(close_up.look()))):
            return FaceCrop(face.box, crop)
        crop, affine = roll.undone(crop, roll.rounded(detection.turn, _LEFT_IN_CROPPED))
        landmarks = roll.mapped(detection.landmarks, affine)
        return FaceCrop(face.box, crop, landmarks=landmarks, placed_by=placed_by)

    def chip(self, face: FaceCrop, shape: tuple[int, int]) -> Pixels:
        return resized(grey(face.crop), shape)

    def alignments(self, face: FaceCrop) -> Iterator[Landmarks]:
        """Landmarks to embed a face by, the likeliest first. Shadows mislead a detector."""
        if self.detector and face.landmarks is not None:
            yield refined(self.detector, face.crop, face.landmarks)
        yield _TIGHT * extent(face.crop)


@dataclass(frozen=True)
class Detected:
    detector: Detector

    @property
    def _placed_by(self) -> str:
        """The detector's bare name marks a face that was stored with no regard to its roll."""
        return f"{self.detector.name}, upright"

    def find(self, data: bytes, haste: search.Haste) -> Found:
        picture = pictures.decode(data, longest=_LONGEST_SEARCHED, halving=True)
        if _blank(picture.pixels):
            return Found([], 0)
        everyone = search.search(self.detector, picture.pixels, haste)
        found = everyone[: search.MAX_FACES]
        smallest = min((detection.size for detection in found), default=_AMPLE_FACE)
        searched = max(picture.pixels.shape[:2])
        if smallest < _SCANT_FACE and max(picture.width, picture.height) > searched:
            # Reducing the picture cost these faces detail that the file has.
            longest = min(_LONGEST_DECODED, round(searched * _AMPLE_FACE / smallest))
            coarse, picture = picture, pictures.decode(data, longest=longest)
            found = [s.moved(extent(picture.pixels) / extent(coarse.pixels)) for s in found]
            found = [
                CloseUp.of_face(self.detector, picture.pixels, s).look(s.turn) or s for s in found
            ]
        faces = threads.together(
            lambda detection: self._cut(picture, detection, quick=haste.quick), found
        )
        return Found(
            sorted(faces, key=lambda face: -face.box.width * face.box.height), len(everyone)
        )

    def adapt(self, face: FaceCrop) -> FaceCrop:
        """Makes a face that any framing found into one of this framing."""
        if face.placed_by == self._placed_by:
            return face
        found = search.search(self.detector, face.crop)
        if not face.whole:  # The crop may show a neighbour too.
            centre = landmarks_of(face).mean(axis=0)
            found = [s for s in found if np.abs(s.centre - centre).max() < s.size / 2]
        if not found:
            return face
        change = roll.of_landmarks(found[0].landmarks) - roll.of_landmarks(landmarks_of(face))
        if face.placed_by == self.detector.name and abs(change) < _SAME_ROLL:
            # Its landmarks came from the picture itself, which had more detail.
            return replace(face, landmarks=refined(self.detector, face.crop, landmarks_of(face)))
        fresh = self._cut(Picture(face.crop, face.crop.shape[1], face.crop.shape[0]), found[0])
        return replace(fresh, whole=face.whole and fresh.whole)

    def chip(self, face: FaceCrop, shape: tuple[int, int]) -> Pixels:
        portrait = warp(grey(face.crop), to_portrait(landmarks_of(face)), PIXELS_SHAPE, extend=True)
        return resized(portrait, shape)

    def alignments(self, face: FaceCrop) -> Iterator[Landmarks]:
        yield landmarks_of(face)

    def around(self, pixels: Pixels, detection: Detection) -> FaceCrop | None:
        """The face that a scan gave, unless a closer look shows none."""
        found = CloseUp.of_face(self.detector, pixels, detection).look()
        if not found or found.score < 1:
            return None
        return self._cut(Picture(pixels, pixels.shape[1], pixels.shape[0]), found)

    def _cut(self, picture: Picture, detection: Detection, *, quick: bool = False) -> FaceCrop:
        pixels, size = picture.pixels, extent(picture.pixels)
        side = _CROP_IN_PORTRAITS * PIXELS_SHAPE[1] / scale_of(to_portrait(detection.landmarks))
        scale, reach = min(1, _CROP_SIDE / side), np.array([[-0.5], [0.5]]) * side
        turn = roll.rounded(roll.of_landmarks(detection.landmarks), _LEFT_IN_CUT)
        middle = detection.landmarks.mean(axis=0)
        # The crop leaves more room for the hair than for the neck.
        centre = roll.mapped(middle - 0.05 * side, roll.undoing(-turn, middle, middle))
        # A picture that is little but the face is kept entire, as cropped framing would want it.
        whole = bool(np.prod(np.diff(np.clip(centre + reach, 0, size), axis=0) / size) > 0.8)
        if whole or not turn % 90:
            region = Region.of(pixels, scale, None if whole else centre + reach, quick=quick)
            crop, affine = roll.undone(region.pixels, turn)
        else:
            region = Region.of(pixels, scale, centre + np.sqrt(2) * reach, quick=quick)
            length = round(side * scale)
            affine = roll.undoing(turn, region.place_of(centre), np.full(2, length / 2))
            crop = warp(region.pixels, affine, (length, length), extend=True)
        box = np.rint(search.clipped(detection, pixels) * (picture.width, picture.height) / size)
        marks = (detection.landmarks + 0.5) * (picture.width, picture.height) / size
        landmarks = roll.mapped(region.inward(detection).landmarks, affine)
        if not (detection.is_settled or (quick and self.detector.is_upright(detection))):
            landmarks = refined(self.detector, crop, landmarks)
        return FaceCrop(
            Box(*map(int, box[0]), *map(int, box[1] - box[0])),
            crop,
            landmarks=landmarks,
            placed_by=self._placed_by,
            whole=whole,
            scene=Scene(pixels, search.clipped(detection, pixels), turn, marks),
        )
