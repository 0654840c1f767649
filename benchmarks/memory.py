"""Follow the resident memory of a server and its fit process over many mixed calls.

    python -m benchmarks.memory [--calls 100000] [--seconds 600] [--database sqlite|postgresql]

Two galleries of generated pictures, one SVD and one NMF, keep their size while people come and
go, so refits never cease. It reads /proc, and so needs Linux.
"""

import argparse
import random
import re
import subprocess
import time
from collections import deque
from pathlib import Path

from benchmarks.durability import enrol, picture, serving
from tests.support.faces import THESIS

PEOPLE = 20
SAMPLES = 20
MIX = {"identify": 45, "verify": 20, "info": 17, "person": 15, "people": 2, "change": 1}


class Crowd:
    """A gallery in which each change enrols a newcomer or deletes the earliest person."""

    def __init__(self, client, method):
        self.gallery = client.create_gallery(method, method=method, rank=10, **THESIS)
        self.present = deque()
        self.arrivals = 0
        for _ in range(PEOPLE):
            self.change()

    def change(self):
        if len(self.present) > PEOPLE:
            self.gallery.delete_person(self.present.popleft()[0])
        else:
            enrol(self.gallery, self.arrivals)
            self.present.append((str(self.arrivals), picture(self.arrivals, 9)))
            self.arrivals += 1

    def call(self, chance):
        name, probe = chance.choice(self.present)
        calls = {
            "identify": lambda: self.gallery.identify(probe),
            "verify": lambda: self.gallery.verify(name, probe),
            "info": self.gallery.info,
            "person": lambda: self.gallery.person(name),
            "people": lambda: list(self.gallery.people()),
            "change": self.change,
        }
        calls[chance.choices(list(MIX), list(MIX.values()))[0]]()


def resident(pid):
    """In MiB."""
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def fit_process(server):
    query = ["pgrep", "--parent", str(server.process.pid), "--full", "spawn_main"]
    return int(subprocess.check_output(query))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--calls", type=int, default=100_000)
    parser.add_argument("--seconds", type=float, default=600, help="stop early after this long")
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="sqlite")
    options = parser.parse_args()
    with serving(options.database, "--refit-delay", 0.2) as server, server.client() as client:
        crowds = [Crowd(client, method) for method in ("svd", "nmf")]
        chance, began, fitter = random.Random(0), time.monotonic(), fit_process(server)
        print("  calls  seconds  refits  server MiB  fit MiB")
        for done in range(1, options.calls + 1):
            chance.choice(crowds).call(chance)
            seconds = time.monotonic() - began
            last = done == options.calls or seconds > options.seconds
            if last or done % max(1, options.calls // SAMPLES) == 0:
                print(
                    f"{done:7} {seconds:8.0f} {len(server.events('model published')):7}",
                    f"{resident(server.process.pid):11.1f} {resident(fitter):8.1f}",
                    flush=True,
                )
            if last:
                break


if __name__ == "__main__":
    main()
