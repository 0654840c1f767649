"""The peer's accuracy on each protocol: OpenCV's YuNet and SFace, set up with care.

    python -m benchmarks.opencv_accuracy DATA --models DIR [PROTOCOL ...]

It takes each picture's labelled face, gives a tight crop a margin, accepts a less sure detection
than its default does, and compares a probe with the mean of a person's embeddings.
"""

import argparse
import functools
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from benchmarks import accuracy, protocols
from benchmarks.opencv import OpenCV
from eigengate.cli.evaluate.figures import Outcomes, figures
from eigengate.recognition.linear import unit
from eigengate.vision.face import Box

# The cosine that OpenCV's own sample uses.
STOCK_THRESHOLD = 0.363


@functools.cache
def embedded(peer, file, is_cropped):
    frame = np.asarray(Image.open(file).convert("RGB"))[..., ::-1].copy()
    if is_cropped:
        frame = cv2.copyMakeBorder(frame, *[len(frame) // 4] * 4, cv2.BORDER_CONSTANT)
    faces = sorted(peer.faces(frame), key=lambda face: -face[2] * face[3])
    place = protocols.labelled(file, [Box(*face[:4]) for face in faces])
    return unit(peer.embedding(frame, faces[place]))[0] if faces else None


def outcomes(peer, data, name):
    protocol, is_cropped = protocols.protocol(data, name), protocols.framing(name) == "cropped"
    templates = {
        person: unit(np.mean(rows, axis=0))
        for person, files in protocol.enrolled.items()
        if (rows := [x for file in files if (x := embedded(peer, file, is_cropped)) is not None])
    }
    names, matrix, rows = list(templates), np.array(list(templates.values())), []
    for person, file in accuracy.everyone(protocol):
        probe, top, score = embedded(peer, file, is_cropped), "", -np.inf
        if probe is not None:
            top, score = names[(matrix @ probe).argmax()], (matrix @ probe).max()
        rows.append((person, person in protocol.enrolled, top, score, score >= STOCK_THRESHOLD))
    return Outcomes(*map(np.array, zip(*rows, strict=True)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("protocols", nargs="*", default=protocols.NAMES)
    parser.add_argument("--models", type=Path, required=True)
    options = parser.parse_intermixed_args()
    peer = OpenCV(options.models, least_score=0.5)
    print("protocol | missed in hindsight at 1% | at 0.3% | admitted at the stock threshold")
    for name in options.protocols:
        found = figures(outcomes(peer, options.data, name), rates=(0.01, 0.003))
        shares = [*(one.missed for one in found.miss_rates), found.strangers_admitted]
        print(name, *(f"{share.rate:.1%}" for share in shares), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
