"""How long a door waits while the server is under stress, and how much memory the server takes.

    python -m benchmarks.doors DATA [--models DIR] [--costly DIR]

--costly names a folder of small files that are dear to decode. Linux only.
"""

import argparse
import io
import re
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.speed import generated
from eigengate.client import Client, EigengateError
from tests.support.server import ServerProcess
from tests.support.silent import silent_callers

SECONDS = 8


def silent(address, key, keyed):
    path = "/eigengate.v1.DoorService/Decide"
    with silent_callers(address, path, 600, key if keyed else None):
        time.sleep(3)


def sending(address, key, pictures, callers):
    def send(number):
        with Client(address, key) as client:
            while time.monotonic() < end:
                with suppress(EigengateError):
                    client.gallery("staff").identify(pictures[number % len(pictures)])
                time.sleep(0.1)

    end = time.monotonic() + SECONDS
    with ThreadPoolExecutor(callers) as pool:
        list(pool.map(send, range(callers)))


def importing(address, key):
    with Client(address, key) as client:
        for group in ("new", "changed"):
            rows = (
                {"person_id": f"p{n}", "display_name": f"P {n}", "card": f"c{n}", "groups": group}
                for n in range(10_000)
            )
            assert not client.gallery("staff").import_people(rows).problems


def deleting(address, key):
    with Client(address, key) as client:
        client.delete_gallery("large")
    time.sleep(SECONDS)


def photo(face):
    """Twelve megapixels, with a sensor's noise."""
    pixels = np.asarray(Image.open(face).resize((4000, 3000)), np.float32)
    pixels += 4 * np.random.default_rng(0).standard_normal(pixels.shape, np.float32)
    out = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(out, "JPEG", quality=92)
    return out.getvalue()


def beside(server, door, frame, label, stress, *arguments):
    """Decides five times a second while another process applies the stress."""
    waits, failed, status = [], 0, Path(f"/proc/{server.process.pid}/status")
    status.with_name("clear_refs").write_text("5")  # Forgets the peak so far.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(time.sleep, 0).result()
        job, pause = pool.submit(stress, server.address, server.key, *arguments), threading.Event()
        while not job.done():
            began = time.perf_counter()
            try:
                failed += not door.decide(frame, card="1").allowed
            except EigengateError:
                failed += 1
            waits.append(time.perf_counter() - began)
            pause.wait(0.2)
        job.result()
    peak = int(re.search(r"VmHWM:\s+(\d+)", status.read_text())[1]) >> 10
    times = (f"{1000 * seconds:.0f} ms" for seconds in (np.median(waits), max(waits)))
    print(label, len(waits), failed, *times, f"{peak} MiB", sep=" | ", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", type=Path)
    parser.add_argument("--costly", type=Path)
    options = parser.parse_args()
    badge, frame = (options.data / f"london/002/002_{view}.jpg" for view in ("03", "08"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        faces = [file.read_bytes() for file in sorted(options.data.glob("orl/s*/1.pgm"))]
        generated.gallery(
            folder / "data", "large", {"framing": "cropped", "features": "texture"}, faces, 3000
        )
        models = ["--models", options.models.resolve()] if options.models else []
        server = ServerProcess(folder, *models).start()
        try:
            client = server.client()
            client.gallery("large").train()
            staff = client.create_gallery("staff")
            staff.enroll("holder", badge)
            staff.update_person("holder", card="1")
            scene = (
                server,
                client.create_door("front", "staff", everyone=True, liveness="off"),
                frame.read_bytes(),
            )
            print("beside | decisions | failed | median | longest | server's peak")
            beside(*scene, "600 silent callers with no key", silent, False)
            beside(*scene, "600 silent callers with a key", silent, True)
            beside(*scene, "80 callers sending 12 megapixels", sending, [photo(badge)], 80)
            if options.costly:
                files = [file.read_bytes() for file in sorted(options.costly.iterdir())]
                beside(*scene, f"{len(files)} costly pictures", sending, files, len(files))
            beside(*scene, "two imports of 10,000 rows", importing)
            beside(*scene, "deleting 3,000 people's gallery", deleting)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
