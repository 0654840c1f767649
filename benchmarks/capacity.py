"""How many busy doors one server carries, and what each sends.

    python -m benchmarks.capacity DATA MODELS [--doors 30 60] [--seconds 60]

Each door has its own key and connection, and replays frames that were prepared as a reader would:
five a second with someone in view, a report every 2 seconds, and a decision every 10.
"""

import argparse
import itertools
import random
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks import depth, video
from eigengate.client import Client, DoorHealth, EigengateError, VideoFrame
from eigengate.reader.approaches import Approaches
from eigengate.reader.video import cutting
from eigengate.reader.video.following import Sent
from eigengate.reader.video.pace import Pace
from eigengate.reader.video.pictures import Converter
from eigengate.reader.video.recording import Recording
from eigengate.reader.video.source import Source
from tests.support.server import ServerProcess


def prepared(door, file):
    """The tracking pictures of the crowded part, and each approach's last decision's frames."""
    pace, converter, approaches = Pace.of_door(0.1, bool), Converter(), Approaches(0.1)
    frames = [one for one in Recording(Source.parse(str(file))).decoded() if 6 < one[2] < 25][::2]
    sent = [VideoFrame(pace.picture(converter, x), at, seconds) for x, at, seconds in frames]
    asked = {}
    for (frame, _, seconds), reply in zip(frames, door.track(sent, by_motion=True), strict=False):
        approaches.see(Sent(1, seconds, frame, pace.scale(frame), True), reply.faces)
        if (nearest := approaches.nearest) and nearest.is_ready:
            asked[nearest.track] = cutting.frames(converter, nearest.views)
    return [one.picture for one in sent], list(asked.values())


def every(period, end):
    """Yields at that period, from a random phase. What falls behind is left out."""
    due = time.monotonic() + random.random() * period
    while due < end:
        time.sleep(max(0, due - time.monotonic()))
        yield
        due = max(due + period, time.monotonic())


def busy(door, pictures, requests, seconds):
    """Runs one door. Returns its frames, the bytes of its pictures, and its decisions' seconds."""
    end, sizes, waits, turn = time.monotonic() + seconds, [], [], threading.Semaphore()

    def frames():
        looped = itertools.islice(itertools.cycle(pictures), random.randrange(len(pictures)), None)
        for number, (_, picture) in enumerate(zip(every(0.2, end), looped, strict=False)):
            sizes.append(len(picture))
            turn.acquire()
            yield VideoFrame(picture, number, time.monotonic())

    def deciding():
        for _ in every(10, end):
            (cuts, depth_only), began = random.choice(requests), time.monotonic()
            sizes.append(sum(map(len, cuts)))
            try:
                door.decide(cuts, depth_only=depth_only, depth=True)
                waits.append(time.monotonic() - began)
            except EigengateError:
                waits.append(np.inf)

    def reporting():
        for _ in every(2, end):
            door.report(DoorHealth(camera_up=True))

    with ThreadPoolExecutor() as pool:
        jobs = [pool.submit(deciding), pool.submit(reporting)]
        count = sum(turn.release() is None for _ in door.track(frames(), by_motion=True))
    assert not any(job.result() for job in jobs)
    return count, sum(sizes), waits


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("models", type=Path)
    parser.add_argument("--doors", type=int, nargs="+", default=[30, 60])
    parser.add_argument("--seconds", type=int, default=60)
    options = parser.parse_args()
    people, file = depth.crowd(options.data)
    with tempfile.TemporaryDirectory() as folder:
        server = ServerProcess(Path(folder), "--models", options.models.resolve()).start()
        try:
            admin, doors, seconds = server.client(), [], options.seconds
            gallery = admin.create_gallery("staff")
            for person, picture in people.items():
                gallery.enroll(person, picture, pick="largest", force=True)
            gallery.train()
            for name in map(str, range(max(options.doors))):
                admin.create_door(name, "staff", mode="face_only", everyone=True)
                key = admin.create_key(name, scopes="decide", door=name)
                doors.append(Client(server.address, key.secret).door(name))
            work = *prepared(doors[0], file), seconds
            print("doors | decisions | median | 99% | most | frames/s | Mbit/s | server's cores")
            for count in options.doors:
                before, own = video.processor_seconds(server), time.process_time()
                with ThreadPoolExecutor(count) as pool:
                    done = list(pool.map(lambda door: busy(door, *work), doors[:count]))
                frames, sizes, waits = zip(*done, strict=True)
                cores = video.processor_seconds(server) - before - (time.process_time() - own)
                waits = np.concatenate(waits)
                times = np.quantile(waits, [0.5, 0.99, 1], method="higher")
                rates = np.mean(frames), 8e-6 * max(sizes), cores
                figures = (f"{x:.2f}" for x in (*times, *(rate / seconds for rate in rates)))
                print(count, len(waits), *figures, sep=" | ", flush=True)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
