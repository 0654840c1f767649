"""Who gets through a face-only door's real reader, with depth and with the network alone.

    python -m benchmarks.depth DATA MODELS [crowd|standing|turning|prints ...] [--prints 6]

A reader plays a file at its own speed, so each of the prints takes 8 seconds.
"""

import argparse
import json
import os
import subprocess
import tempfile
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image

from benchmarks import prints, video
from tests.support.server import EIGENGATE, ServerProcess

_GAP_FRAMES = 40
_RNG = np.random.default_rng(0)


def film(file, frames):
    with av.open(file, "w") as out:
        stream = out.add_stream("libx264", 10, {"crf": "22", "preset": "ultrafast"})
        stream.codec_context.width, stream.codec_context.height = 640, 480
        for frame in frames:
            out.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(frame))))
        out.mux(stream.encode())
    return file


def decisions(server, people, file, **rules):
    """What a reader prints at a new door for these people, which never locks out."""
    client, name = server.client(), uuid.uuid4().hex
    gallery = client.create_gallery(name)
    for person, pictures in people.items():
        gallery.enroll(person, pictures, pick="largest", force=True)
    gallery.train()
    client.create_door(name, name, mode="face_only", everyone=True, door_failures=999, **rules)
    command = [EIGENGATE, "reader", name, "--camera", file, "--json", "--state", server.folder]
    env = os.environ | {"EIGENGATE_SERVER": server.address, "EIGENGATE_API_KEY": server.key}
    done = subprocess.run(command, env=env, capture_output=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def admitted(found):
    return {one["person_id"] for one in found if one["allowed"]}


def both(server, people, file):
    """The decisions without depth, and with it."""
    with ThreadPoolExecutor() as pool:
        return list(
            pool.map(lambda x: decisions(server, people, file, skip_depth=x), (True, False))
        )


def crowd(data):
    file = data / "doorway/crowd.mp4"
    pictures = list(map(video.jpeg, video.frames(file)))
    return video.portraits(pictures, video.labels(file.with_suffix(".csv")), 60), file


def standing(data):
    """Each is enrolled from the first frame."""
    for file in sorted((data / "standing").iterdir()):
        yield {file.stem: video.jpeg(next(video.frames(file)))}, file


def turning(client, folder, people, file):
    """Someone who stands still for two seconds, and whose head is then drawn turning by 35°."""
    frame = cv2.resize(next(video.frames(file))[:270], (640, 480))
    landmarks = np.array([astuple(x) for x in client.detect(video.jpeg(frame)).faces[0].landmarks])
    yaws = [0] * 20 + [35 * np.sin(at / 4) for at in range(30)]
    frames = (prints.grainy(x, 2, _RNG) for x in prints.turning(frame[..., ::-1], landmarks, yaws))
    return people, film(folder / f"turning {file.stem}.mp4", frames)


def printed(data, folder, trick, count, seed=0):
    """People with two enrolled pictures, and a film of prints of others, before the empty door."""
    rng = np.random.default_rng([seed, prints.TRICKS.index(trick)])
    everyone = [sorted(person.iterdir()) for person in sorted((data / "lfw").iterdir())]
    everyone = [files for files in everyone if len(files) > 3]
    chosen = [everyone[at] for at in rng.permutation(len(everyone))[:count]]
    scene = next(video.frames(data / "doorway/crowd.mp4"))[60:540, 80:720, ::-1]

    def frames():
        for files in chosen:
            pictures = [np.asarray(Image.open(file)) for file in files[2:4]]
            yield from prints.held(pictures, trick, scene, rng)
            yield from [scene] * (_GAP_FRAMES if files is not chosen[-1] else 5)

    return {x[0].parent.name: x[:2] for x in chosen}, film(folder / f"{trick}.mp4", frames())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("models", type=Path)
    parser.add_argument("parts", nargs="*", default=["crowd", "standing", "turning", "prints"])
    parser.add_argument("--prints", type=int, default=6)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, data = Path(name), options.data.resolve()
        server = ServerProcess(folder, "--models", options.models.resolve()).start()

        def row(label, case):
            without, found = both(server, *case)
            reasons = dict(Counter(one["reason"] for one in found))
            counts = len(case[0]), len(admitted(without)), len(admitted(found))
            print(label, *counts, reasons, sep=" | ", flush=True)

        try:
            print("video | people | admitted by the network alone | with depth | reasons")
            if "crowd" in options.parts:
                row("crowd", crowd(data))
            for case in standing(data) if "standing" in options.parts else ():
                row(case[1].name, case)
            for case in standing(data) if "turning" in options.parts else ():
                row(f"{case[1].name}, turning", turning(server.client(), folder, *case))
            for trick in prints.TRICKS if "prints" in options.parts else ():
                row(trick, printed(data, folder, trick, options.prints, options.seed))
        finally:
            server.stop()


if __name__ == "__main__":
    main()
