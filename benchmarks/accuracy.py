"""Accuracy at default settings through a real server, on each protocol in a folder of data sets.

    python benchmarks/accuracy.py DATA [--models DIR] [--small 3] [PROTOCOL ...]

With --small N it also draws N galleries each of 1, 2 and 5 people, and searches them straight
after enrolment, with no Train call.
"""

import argparse
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from eigengate.cli.evaluate.protocol import load
from eigengate.cli.evaluate.run import run
from eigengate.cli.options import Settings
from eigengate.cli.temporary import temporary_server

# Whether the pictures are cropped, and the miss rates of the best OpenCV recognizer and of dlib.
PROTOCOLS = {
    "orl": (True, 16.0, 0.0),
    "yale": (False, 45.2, 0.0),
    "yaleb": (True, 39.7, 8.5),
    "sunglasses": (True, 8.3, 35.7),
    "scarf": (True, 11.9, 6.0),
    "london": (False, 10.0, 0.0),
    "lfw": (False, 94.4, 15.8),
}
MOST_STRANGERS = 300


def small_galleries(client, protocol, framing, size, count):
    """The shares of known probes matched and of strangers admitted, over `count` galleries."""
    rng, known, strangers = random.Random(size), [], []
    for _ in range(count):
        people = rng.sample(sorted(protocol.enrolled), size)
        gallery = client.create_gallery("small", framing=framing)
        for person in people:
            gallery.enroll(person, protocol.enrolled[person], pick="largest")
        probes = [(person, file) for person, files in protocol.probes.items() for file in files]
        others = [probe for probe in probes if probe[0] not in people]
        probes = [probe for probe in probes if probe[0] in people]
        probes += rng.sample(others, min(len(others), MOST_STRANGERS))
        with ThreadPoolExecutor(2) as pool:
            answers = pool.map(gallery.identify, [file for _, file in probes])
            for (person, _), seen in zip(probes, answers, strict=True):
                if person in people:
                    known.append(seen.person_id == person)
                else:
                    strangers.append(seen.person_id is not None)
        client.delete_gallery("small")
    return f"{sum(known) / len(known):.0%} / {sum(strangers) / len(strangers):.2%}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("protocols", nargs="*", default=list(PROTOCOLS))
    parser.add_argument("--models", type=Path)
    parser.add_argument("--small", type=int, default=0)
    options = parser.parse_intermixed_args()
    sizes = (1, 2, 5) if options.small else ()
    print("protocol | miss | OpenCV | dlib | rank-1 | refused | matched / admitted: all", *sizes)
    with temporary_server(options.models) as server:
        client = server.client
        for name in options.protocols:
            cropped, opencv, dlib = PROTOCOLS[name]
            framing = "cropped" if cropped else "detect"
            protocol = load(options.data / "protocols" / f"{name}.csv")
            done = run(client, protocol, Settings(framing=framing))
            found = done.figures
            (miss,) = (one.missed.rate for one in found.miss_rates if one.false_accept_rate == 0.01)
            print(
                f"{name} | {miss:.1%} | {opencv}% | {dlib}% | {found.rank_1.rate:.1%}",
                done.refused_by_reason,
                f"{found.known_matched.rate:.0%} / {found.strangers_admitted.rate:.2%}",
                *(small_galleries(client, protocol, framing, n, options.small) for n in sizes),
                sep=" | ",
                flush=True,
            )


if __name__ == "__main__":
    main()
