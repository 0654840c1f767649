"""Odd enrolments, rolled heads, second ids and wrong pictures, through a real server at defaults.

    python -m benchmarks.guards DATA --models DIR [--no-weights]

The models place the drawn sunglasses and masks. With --no-weights the server runs without them.
"""

import argparse
import io
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks import accuracy, protocols
from eigengate.cli.temporary import temporary_server
from eigengate.vision.extractor import Features, Framing
from eigengate.vision.extractors import Vision

HOLDERS = 10
POOL = ThreadPoolExecutor(2)


def odd_enrolments(client, framing, kind, clear, odd):
    """Forces each of a few odd faces into a gallery, and tries every other odd face as them."""
    row = []
    for company in (0, 8):
        others, passed = dict(list(clear.items())[:company]), []
        strangers = {person: file for person, file in odd.items() if person not in others}
        for holder in list(strangers)[-HOLDERS:]:
            gallery = client.create_gallery("odd", framing=framing)
            list(gallery.enroll_many(others, pick="largest"))
            if gallery.enroll(holder, strangers[holder], pick="largest", force=True).accepted:
                gallery.train()
                files = [file for person, file in strangers.items() if person != holder]
                checks = POOL.map(gallery.verify, [holder] * len(files), files)
                passed += [check.verdict == "match" for check in checks]
            client.delete_gallery("odd")
        row.append(f"{sum(passed)} of {len(passed)}")
    print(f"{kind}: strangers verified, alone {row[0]}, among eight {row[1]}", flush=True)


def rolled(file, degrees):
    out = io.BytesIO()
    Image.open(file).rotate(degrees, Image.BICUBIC, fillcolor="white").save(out, "JPEG", quality=90)
    return out.getvalue()


def rolls(client, london, angles):
    gallery = client.create_gallery("rolls")
    list(gallery.enroll_many(london.enrolled))
    gallery.train()
    for degrees in angles:
        probes = [rolled(london.probes[person][0], degrees) for person in london.enrolled]
        named = [answer.person_id for answer in POOL.map(gallery.identify, probes)]
        right = np.equal(named, list(london.enrolled))
        print(f"rolled by {degrees}°: {right.sum()} of {len(right)} named", flush=True)


def second_ids(client, name, protocol):
    """How many of the enrolled people get another id from another picture."""
    gallery = client.create_gallery(name)
    accuracy.enrol(client, gallery, protocol.enrolled)
    again = {f"{person} again": protocol.probes[person][:1] for person in protocol.enrolled}
    passed = sum(bool(one.accepted) for one in accuracy.enrol(client, gallery, again))
    client.delete_gallery(name)
    return passed


def wrong_pictures(client, data, name):
    """Whether each stranger's picture was enrolled, and whether each true one was refused.

    Half of the people get a stranger of their sex among two pictures of theirs. The rest get one
    picture, and then the stranger's and one more of their own, each in a call by itself.
    """
    protocol, groups, rng = protocols.protocol(data, name), protocols.groups(data), random.Random(0)
    strangers = [(p, x) for p, x in accuracy.everyone(protocol) if p not in protocol.enrolled]
    gallery, enrolled, refused = client.create_gallery(name), [], []
    for number, (person, files) in enumerate(protocol.enrolled.items()):
        alike = [file for other, file in strangers if groups[other][0] == groups[person][0]]
        true = [files[0], rng.choice(protocol.probes[person])]
        first, second, wrong = (protocols.alone(client, x) for x in (*true, rng.choice(alike)))
        calls = [[wrong, first, second]] if number % 2 else [[first], [wrong], [second]]
        for call in calls:
            accepted = {one.index for one in gallery.enroll(person, call, pick="largest").accepted}
            enrolled += [at in accepted for at, x in enumerate(call) if x is wrong]
            refused += [at not in accepted for at, x in enumerate(call) if x is not wrong]
    client.delete_gallery(name)
    return enrolled, refused


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", type=Path, required=True)
    parser.add_argument("--no-weights", action="store_true")
    options = parser.parse_args()
    london = protocols.protocol(options.data, "london")
    pipeline = Vision(options.models).choose(Framing.DETECT, Features.AUTO)
    faces = {
        p: pipeline.find(files[-1].read_bytes()).faces[0] for p, files in london.probes.items()
    }
    with temporary_server(None if options.no_weights else options.models) as server:
        client = server.client
        rolls(client, london, (-15, 15) if options.no_weights else (28, -50, 90, 135, 180, -110))
        for name in ("london",) if options.no_weights else ("london", "badge"):
            protocol = protocols.protocol(options.data, name)
            passed = second_ids(client, name, protocol)
            print(f"{name}: {passed} of {len(protocol.enrolled)} second ids passed", flush=True)
        for name in () if options.no_weights else ("london", "turned", "badge"):
            shares = (f"{sum(x)} of {len(x)}" for x in wrong_pictures(client, options.data, name))
            print("{}: {} strangers' pictures enrolled, {} true ones refused".format(name, *shares))
        for kind in protocols.ODD:
            odd = {p: protocols.spoiled(kind, face) for p, face in list(faces.items())[:34]}
            odd_enrolments(client, "detect", kind, london.enrolled, odd)
        for name in ("sunglasses", "scarf"):
            covered = protocols.protocol(options.data, name)
            odd = {person: files[0] for person, files in covered.probes.items()}
            odd_enrolments(client, "cropped", f"`{name}`", covered.enrolled, odd)


if __name__ == "__main__":
    main()
