"""Who `eigengate watch` names in a crowd, and who passes as live.

    python -m benchmarks.video DATA MODELS [--near 50 60 80]

Every other person whose box gets `near` pixels wide is enrolled, from one frame of the same walk.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import astuple
from pathlib import Path

import cv2
import numpy as np

from benchmarks.opencv import OpenCV
from eigengate.client import VideoFrame
from eigengate.recognition import verdicts
from eigengate.vision.extractor import Features, Framing
from eigengate.vision.extractors import Vision
from tests.support.server import ServerProcess

STEP = 3


def frames(file, step=1):
    capture, number = cv2.VideoCapture(str(file)), 0
    while capture.grab():
        if number % step == 0:
            yield capture.retrieve()[1]
        number += 1


def jpeg(frame):
    return cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()


def labels(file):
    """Person -> frame -> box."""
    boxes = defaultdict(dict)
    with file.open() as rows:
        for frame, person, *box in list(csv.reader(rows))[1:]:
            boxes[person][int(frame)] = tuple(map(int, box))
    return boxes


def overlap(a, b):
    sides = [max(0, min(a[i] + a[i + 2], b[i] + b[i + 2]) - max(a[i], b[i])) for i in (0, 1)]
    return np.prod(sides) / (a[2] * a[3] + b[2] * b[3] - np.prod(sides))


def portraits(pictures, boxes, near):
    """For each person who comes near, the middle one of their near frames that are not sent."""
    found = {}
    for person, path in boxes.items():
        if close := [at for at, box in path.items() if box[2] >= near and at % STEP]:
            at = close[len(close) // 2]
            x, y, width, height = path[at]
            frame, room = cv2.imdecode(np.frombuffer(pictures[at], np.uint8), 1), width // 3
            rows, columns = (
                slice(max(0, a - room), a + b + room) for a, b in ((y, height), (x, width))
            )
            found[person] = jpeg(frame[rows, columns])
    return found


def tracked(gallery, pictures):
    """The passages, and for each track its (merit, frame, box), best first."""
    sent = (VideoFrame(pictures[at], at, at / 30) for at in range(0, len(pictures), STEP))
    passages, paths = [], defaultdict(list)
    for reply in gallery.track(sent):
        passages += reply.passages
        for face in reply.faces:
            paths[face.track].append((face.merit, reply.frame, astuple(face.box)))
    return passages, {track: sorted(path, reverse=True) for track, path in paths.items()}


def who(path, boxes):
    """The person whom the labels put in most of a track's boxes."""
    votes = Counter(
        person
        for _, at, box in path
        for person, labelled in boxes.items()
        if at in labelled and overlap(box, labelled[at]) > 0.4
    )
    return max(votes, key=votes.get, default=None)


def live(models, pictures, passages, paths):
    """The liveness of each passage on its three best frames, found as Decide would find them."""
    vision = Vision(models)
    pipeline, detector = vision.choose(Framing.DETECT, Features.AUTO), vision.attack_detector
    for passage in passages:
        chances = []
        for _, at, box in paths[passage.track][:3]:
            found = [
                f for f in pipeline.find(pictures[at]).faces if overlap(astuple(f.box), box) > 0.4
            ]
            chances += [detector.chance_of_life(face) for face in found[:1]]
        yield verdicts.liveness([chance for chance in chances if chance is not None])


def watch(server, gallery, file):
    command = [Path(sys.executable).with_name("eigengate"), "watch", gallery, "--camera", file]
    env = os.environ | {"EIGENGATE_SERVER": server.address, "EIGENGATE_API_KEY": server.key}
    began = time.perf_counter()
    done = subprocess.run([*command, "--json"], env=env, stdout=subprocess.PIPE, check=True)
    return time.perf_counter() - began, [json.loads(line) for line in done.stdout.splitlines()]


def opencv(models, file):
    """Seconds for YuNet and SFace on the frames that `watch` takes, and the number of faces."""
    peer, began = OpenCV(models, side=512), time.perf_counter()
    count = sum(len(peer.embeddings(frame)) for frame in frames(file, STEP))
    return time.perf_counter() - began, count


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("models", type=Path)
    parser.add_argument("--near", type=int, nargs="+", default=[50, 60, 80])
    options = parser.parse_args()
    file, models = options.data / "doorway/crowd.mp4", options.models.resolve()
    pictures, boxes = list(map(jpeg, frames(file))), labels(file.with_suffix(".csv"))
    with tempfile.TemporaryDirectory() as folder:
        server = ServerProcess(Path(folder), "--models", models).start()
        try:
            print("near | half | enrolled | named | wrongly | passages")
            for near, half in ((near, half) for near in options.near for half in (0, 1)):
                gallery = server.client().create_gallery(f"near-{near}-{half}")
                people = dict(list(portraits(pictures, boxes, near).items())[half::2])
                for person, portrait in people.items():
                    for refusal in gallery.enroll(person, portrait, pick="largest").rejected:
                        print(f"{person} needs force: {refusal.message}")
                        assert gallery.enroll(person, portrait, pick="largest", force=True).accepted
                gallery.train()
                passages, paths = tracked(gallery, pictures)
                names = [(p.person_id, who(paths[p.track], boxes)) for p in passages if p.person_id]
                right = {name for name, truth in names if name == truth}
                wrong = sum(name != truth for name, truth in names)
                for name, truth in names:
                    if name != truth:
                        print(f"{truth} was named {name}")
                print(near, half, len(people), len(right), wrong, len(passages), sep=" | ")
            results = Counter(map(str, live(models, pictures, passages, paths)))
            print(f"liveness of the last row's passages: {dict(results)}", flush=True)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
