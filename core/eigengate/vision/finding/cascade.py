"""Viola and Jones's detector, as trained by Lienhart and shipped with OpenCV. It needs no model."""

import math
import queue
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from eigengate.vision.extractor import Pixels
from eigengate.vision.face import MAX_FACES, PIXELS_SHAPE
from eigengate.vision.finding import roll
from eigengate.vision.finding.alignment import PORTRAIT, Points, grey, mapped
from eigengate.vision.finding.close_ups import CloseUp, overview
from eigengate.vision.finding.detection import Detection, Evidence

# A classifier keeps its buffers inside, so one serves one thread at a time.
_idle: "queue.SimpleQueue[cv2.CascadeClassifier]" = queue.SimpleQueue()


class Cascade:
    """A face's score is the number of windows that fire on it in a close-up."""

    name = "cascade"
    evidence = Evidence(face=10, sure=30, clear=30, least_size=22)

    def sides(self, longest: int) -> list[int]:
        finest = min(longest, 1280) if longest > 384 else min(max(longest, 160), 320)
        return sorted({min(finest, 320), finest})

    def blind_spots(self, longest: int) -> list[tuple[float, int]]:
        return [(-20, 160), (20, 160)]  # Together they cost less than the upright scan.

    def scan(self, pixels: Pixels, side: int, turn: float, largest: float) -> list[Detection]:
        """Its boxes jitter and have no score, so each passes for a face until it is confirmed."""
        view = overview(pixels, side, turn, quick=False)
        most = round(min(largest / view.region.step.max(), side))
        boxes = _fired(grey(view.pixels), 1.15, 2, self.evidence.least_size, most)
        return [view.outward(_detection(box, self.evidence.face)) for box in boxes]

    def confirm(self, pixels: Pixels, seen: Detection, *, any_roll: bool) -> Detection | None:
        close_up = CloseUp.of_face(pixels, seen)
        if not (first := _look(close_up, seen.turn)):
            return None
        face = _levelled(close_up, first)
        # Each turn is another chance for a thing that is no face, so only a high score counts.
        if face.turn and face.score < self.evidence.sure:
            face = replace(face, score=0 if first.turn else first.score)
        return face if face.score >= self.evidence.face else None

    def filling(self, pixels: Pixels) -> Detection | None:
        seen = _look(CloseUp.of_picture(pixels), 0, mirror=False)
        return seen and self.confirm(pixels, seen, any_roll=True)

    def in_frame(self, pixels: Pixels, turn: float) -> list[Detection]:
        seen = self.scan(pixels, min(max(pixels.shape[:2]), 400), turn, math.inf)
        largest = sorted(seen, key=lambda face: -face.size)[:MAX_FACES]
        return list(filter(None, (_look(CloseUp.of_face(pixels, face), turn) for face in largest)))


def _levelled(close_up: CloseUp, face: Detection) -> Detection:
    """Any lean shifts the box, so the face is turned for as long as that shows it better."""
    for _ in range(3):
        again = _look(close_up, face.turn + face.lean) if abs(face.lean) >= 6 else None
        if not again or again.score < face.score:
            break
        face = again
    return face


def _look(close_up: CloseUp, turn: float, *, mirror: bool = True) -> Detection | None:
    """The mean of the windows that fire, in fine steps. The face's symmetry gives its roll."""
    # A black border would swamp the contrast by which the cascade scales each window.
    (view,) = close_up.views(160, [turn], extend=True)
    square = grey(view.pixels)
    boxes = _fired(square, 1.05, 0, 66, 130)
    if mirror:
        mirrored = _fired(square[:, ::-1], 1.05, 0, 66, 130)
        mirrored[:, 0] = len(square) - mirrored[:, 0] - mirrored[:, 2]
        boxes = np.vstack([boxes, mirrored])
    if not len(boxes):
        return None
    centres = boxes[:, :2] + boxes[:, 2:] / 2
    apart = np.abs(centres[:, None] - centres).max(axis=2)
    agreeing = boxes[apart[apart.sum(axis=1).argmin()] < len(square) / 10]
    face = _detection(box := agreeing.mean(axis=0), len(agreeing))
    x, y, side, _ = np.rint(box).astype(int)
    lean = roll.of_symmetry(square[y : y + side, x : x + side])
    if abs(lean) >= 4:  # Correcting fewer degrees adds more error than it removes.
        leaning = roll.undoing(-lean, face.centre - 0.5, face.centre - 0.5)
        face = replace(face, landmarks=mapped(face.landmarks, leaning))
    return view.outward(face)


def _fired(pixels: Pixels, step: float, neighbours: int, least: int, most: int) -> Points:
    """(n, 4) the left, top, width and height of the windows that show a face."""
    try:
        classifier = _idle.get_nowait()
    except queue.Empty:
        path = Path(cv2.__file__).with_name("data") / "haarcascade_frontalface_alt2.xml"
        classifier = cv2.CascadeClassifier(str(path))
    boxes = classifier.detectMultiScale(
        pixels, step, neighbours, minSize=(least, least), maxSize=(most, most)
    )
    _idle.put(classifier)
    return np.array(boxes, float).reshape(-1, 4)


def _detection(box: Points, score: float) -> Detection:
    """The cascade gives no landmarks, so they are put where a portrait has them."""
    corners = np.array([box[:2], box[:2] + box[2:]])
    portrait = 0.85 * box[2] * np.array([1, PIXELS_SHAPE[0] / PIXELS_SHAPE[1]])
    return Detection(corners, corners.mean(axis=0) + (PORTRAIT - 0.5) * portrait - 0.5, score)
