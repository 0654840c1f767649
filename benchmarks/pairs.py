"""`Compare` at default settings through a real server, on random pairs of a protocol's pictures.

python -m benchmarks.pairs DATA --models DIR [--others 1000] [PROTOCOL ...]
"""

import argparse
import random
from collections import defaultdict
from pathlib import Path

from benchmarks import protocols
from eigengate.cli.temporary import temporary_server


def pairs(data, name, others):
    """One true pair for each person with two pictures, and so many pairs of different people."""
    protocol, by_person = protocols.protocol(data, name), defaultdict(list)
    for person, pictures in (*protocol.enrolled.items(), *protocol.probes.items()):
        by_person[person] += pictures
    people, rng = list(by_person.values()), random.Random(0)
    true = [rng.sample(own, 2) for own in people if len(own) > 1]
    return true, [[rng.choice(own) for own in rng.sample(people, 2)] for _ in range(others)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("protocols", nargs="*", default=("lfw", "orl"))
    parser.add_argument("--models", type=Path)
    parser.add_argument("--others", type=int, default=1000)
    options = parser.parse_intermixed_args()
    with temporary_server(options.models) as server:
        for name in options.protocols:
            drawn = pairs(options.data, name, options.others)
            for kind, some in zip(("true", "other"), drawn, strict=True):
                passed = sum(server.client.compare(*pair).verdict == "match" for pair in some)
                print(f"{name}: passed {passed} of {len(some)} {kind} pairs", flush=True)


if __name__ == "__main__":
    main()
