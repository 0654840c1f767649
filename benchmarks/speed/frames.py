"""Identify through the SDK, beside OpenCV decoding the same JPEG and embedding every face.

Each frame is a photo pasted on a scene. A *near* face is about a third of the frame's height, as at
a door, and a *far* one an eighth.
"""

import io
from itertools import cycle, islice

from PIL import Image

from benchmarks import video
from benchmarks.opencv import OpenCV
from benchmarks.speed.inputs import filled, jpeg
from benchmarks.speed.timing import against, side_by_side

# Each frame's size, its floor, and how many are timed.
FRAMES = {
    "640 × 480": ((640, 480), 1.5, 20),
    "720p": ((1280, 720), 2, 12),
    "1080p": ((1920, 1080), 2, 8),
    "12 megapixels": ((4000, 3000), 2, 3),
}
# The photo's side as a share of the frame's height. Its face takes about half of that.
DISTANCES = {"near": 0.7, "far": 0.25}


def framed(photo, scene, size, share):
    frame, side = scene.resize(size, Image.BICUBIC), round(share * size[1])
    person = Image.open(io.BytesIO(photo)).resize((side, side), Image.BICUBIC)
    frame.paste(person, (size[0] // 3, size[1] // 5))
    return jpeg(frame)


def cases(inputs):
    """Each row's name, floor and pictures."""
    photos = [theirs[-1] for theirs in inputs.photos.values()]
    yield "250 × 250", 1, photos
    for name, (size, floor, count) in FRAMES.items():
        for distance, share in DISTANCES.items():
            pairs = islice(zip(photos, cycle(inputs.scenes)), count)
            yield f"{name}, {distance}", floor, [framed(*pair, size, share) for pair in pairs]
    if inputs.crowd:
        yield (
            "crowd.mp4",
            1,
            list(map(video.jpeg, islice(video.frames(inputs.crowd), 130, None, 30))),
        )


def run(inputs):
    if not inputs.models:
        print("These need --models.")
        return
    peer = OpenCV(inputs.models)
    with inputs.server() as server, server.client() as client:
        gallery = filled(client, "neural", {name: x[:3] for name, x in inputs.photos.items()})
        for name, floor, pictures in cases(inputs):
            found = sum(gallery.identify(one).total for one in pictures)
            embedded = sum(len(peer.of_file(one)) for one in pictures)
            ours, theirs = side_by_side([gallery.identify, peer.of_file], pictures, rounds=3)
            against(f"{name}, {found} faces", ours, f"OpenCV, {embedded} faces,", theirs, floor)
