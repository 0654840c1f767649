"""Identify, Verify and `watch`, beside OpenCV's YuNet and SFace as a careful user sets them up.

We are timed through the SDK. OpenCV runs in process, decodes a JPEG no larger than it needs, and
detects at 640 pixels, or in video at 512. It searches no gallery, and for Verify embeds one face.

Each frame is a photo pasted on a scene. A *near* face is about a third of the frame's height, as at
a door, and a *far* one an eighth.
"""

import io
import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from itertools import cycle, islice

from PIL import Image

from benchmarks import video
from benchmarks.opencv import OpenCV
from benchmarks.speed.inputs import filled, jpeg
from benchmarks.speed.timing import against, side_by_side

SIDE = 640
# Each frame's size, and how many are timed.
FRAMES = {
    "640 × 480": ((640, 480), 20),
    "720p": ((1280, 720), 12),
    "1080p": ((1920, 1080), 8),
    "12 megapixels": ((4000, 3000), 4),
}
# The photo's side as a share of the frame's height. Its face takes about half of that.
NEAR, FAR = 0.7, 0.25


def framed(photo, scene, size, share):
    frame, side = scene.resize(size, Image.BICUBIC), round(share * size[1])
    person = Image.open(io.BytesIO(photo)).resize((side, side), Image.BICUBIC)
    frame.paste(person, (size[0] // 3, size[1] // 5))
    return jpeg(frame)


def frames_of(inputs, name, share):
    size, count = FRAMES[name]
    photos = (theirs[-1] for theirs in inputs.photos.values())
    return [framed(*pair, size, share) for pair in islice(zip(photos, cycle(inputs.scenes)), count)]


def compare(work, ours, theirs, pictures, floor=None):
    """Each of the two gives the number of faces that it compared."""
    found, embedded = (sum(map(side, pictures)) for side in (ours, theirs))
    times = side_by_side([ours, theirs], pictures, rounds=3)
    against(f"{work}, {found} faces", times[0], f"OpenCV, {embedded} faces,", times[1], floor)


def one_by_one(inputs, gallery):
    peer, person = OpenCV(inputs.models, side=SIDE), next(iter(inputs.photos))

    def identify(picture):
        return gallery.identify(picture).total

    def verify(picture):
        return gallery.verify(person, picture).verdict != "no_face"

    def opencv(longest, most=None):
        return lambda picture: len(peer.of_file(picture, longest, most))

    portraits = [theirs[-1] for theirs in inputs.photos.values()]
    compare("Identify, a portrait", identify, opencv(250), portraits, 1.2)
    for name, ((longest, _), _) in FRAMES.items():
        near, far = (frames_of(inputs, name, share) for share in (NEAR, FAR))
        compare(f"Identify, {name}, near", identify, opencv(longest), near, 1.3)
        compare(f"Verify, {name}, near", verify, opencv(longest, 1), near, 1.3)
        compare(f"Identify, {name}, far", identify, opencv(longest), far)


def _rate(search, pictures, seconds=4):
    began, count = time.perf_counter(), 0
    while (spent := time.perf_counter() - began) < seconds:
        search(pictures[count % len(pictures)])
        count += 1
    return count / spent


def _rate_of_opencv(models, pictures, start):
    peer = OpenCV(models, side=SIDE, threads=1)
    peer.of_file(pictures[0])
    start.wait()
    return _rate(peer.of_file, pictures)


def with_busy_cores(inputs, gallery):
    cores, pictures = os.cpu_count(), frames_of(inputs, "640 × 480", NEAR)
    with ThreadPoolExecutor(2 * cores) as pool:
        ours = sum(pool.map(partial(_rate, gallery.identify), [pictures] * 2 * cores))
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(cores, context) as pool:
        work = partial(_rate_of_opencv, inputs.models, pictures)
        theirs = sum(pool.map(work, [manager.Barrier(cores)] * cores))
    work = f"searches of 640 × 480 with every core busy, {ours:.0f} a second"
    against(work, 1 / ours, f"one OpenCV process a core, {theirs:.0f},", 1 / theirs, 1.5)


def run(inputs):
    if not inputs.models:
        print("These need --models.")
        return
    with inputs.server() as server, server.client() as client:
        gallery = filled(client, "neural", {name: x[:3] for name, x in inputs.photos.items()})
        one_by_one(inputs, gallery)
        with_busy_cores(inputs, gallery)
        if inputs.crowd:
            ours, passages = video.watch(server, gallery.name, inputs.crowd)
            theirs, faces = video.opencv(inputs.models, inputs.crowd)
            work = f"watch, every third frame, {len(passages)} passages"
            against(work, ours, f"OpenCV, {faces} faces,", theirs, 3)
