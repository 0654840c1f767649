"""Verdicts at default settings through a real server, on each protocol in a folder of data sets.

    python -m benchmarks.accuracy DATA [--models DIR] [--small 3] [PROTOCOL ...]

With --small N it also draws N galleries each of 1, 2, 3 and 5 people, and searches them straight
after enrolment, with no Train call.
"""

import argparse
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))  # It also runs as a script.

from benchmarks import protocols
from eigengate.cli.evaluate.figures import Outcomes, figures
from eigengate.cli.temporary import temporary_server

STRANGERS_A_SMALL_GALLERY = 100


def enrol(client, gallery, people):
    """Each person's `Enrollment`, from the labelled face of each of their files."""
    pictures = {p: [protocols.alone(client, file) for file in files] for p, files in people.items()}
    # One by one, since their order decides whom a calibration holds out.
    return [gallery.enroll(person, own, pick="largest") for person, own in pictures.items()]


def identified(gallery, file):
    """The answer for a file's labelled face."""
    answer = gallery.identify(file, top=100)
    place = protocols.labelled(file, [face.box for face in answer.faces])
    return answer.faces[place] if answer.faces else answer


def searched(client, framing, enrolled, probes, *, train):
    """Each probe's person and answer, Verify's threshold, and how many enrolments were refused."""
    gallery = client.create_gallery("measured", framing=framing)
    done = enrol(client, gallery, enrolled)
    known = [person for person, one in zip(enrolled, done, strict=True) if one.accepted]
    if train:
        gallery.train()
    with ThreadPoolExecutor(2) as pool:
        answers = list(pool.map(lambda probe: identified(gallery, probe[1]), probes))
    # Verify gives a candidate's score, so one call shows every comparison that would pass.
    threshold = gallery.verify(known[0], probes[0][1]).threshold if known else np.inf
    client.delete_gallery("measured")
    seen = [(person, answer) for (person, _), answer in zip(probes, answers, strict=True)]
    return seen, threshold, sum(len(one.rejected) for one in done)


def everyone(protocol):
    return [(person, file) for person, files in protocol.probes.items() for file in files]


def summary(seen, enrolled):
    tops = [answer.candidates[0] if answer.candidates else None for _, answer in seen]
    return figures(
        Outcomes(
            person=np.array([person for person, _ in seen]),
            known=np.array([person in enrolled for person, _ in seen]),
            top=np.array([top.person_id if top else "" for top in tops]),
            score=np.array([top.score if top else -np.inf for top in tops]),
            matched=np.array([answer.person_id is not None for _, answer in seen]),
        ),
        rates=(0.01, 0.003),
    )


def verified(seen, enrolled, threshold, alike=lambda one, other: True):
    """The share of comparisons between a stranger and an enrolled person that pass."""
    passed = tried = 0
    for person, answer in seen:
        if person not in enrolled:
            holders = {holder for holder in enrolled if alike(person, holder)}
            passed += sum(c.score >= threshold for c in answer.candidates if c.person_id in holders)
            tried += len(holders)
    return f"{passed / tried:.2%}" if tried else ""


def rates(found):
    known, admitted = found.known_matched, found.strangers_admitted
    missed = f"{1 - known.rate:.1%} ({1 - known.high:.1%} to {1 - known.low:.1%}) of {known.total}"
    if not admitted:
        return f"missed {missed}"
    interval = f"{admitted.low:.2%} to {admitted.high:.2%}"
    return f"missed {missed}, admitted {admitted.count} of {admitted.total} ({interval})"


def report(client, data, name):
    protocol, groups = protocols.protocol(data, name), protocols.groups(data)
    enrolled, framing = protocol.enrolled, protocols.framing(name)
    probes = everyone(protocol)
    seen, threshold, refused = searched(client, framing, enrolled, probes, train=True)
    found = summary(seen, enrolled)
    print(f"{name}: {rates(found)}; {refused} enrolments refused")
    hindsight = (f"{m.missed.rate:.1%} at {m.false_accept_rate:.1%}" for m in found.miss_rates)
    print("  missed in hindsight:", *hindsight)
    print(f"  verified strangers: {verified(seen, enrolled, threshold)}")
    parts = {"held out": protocols.is_held_out}
    if all(person in groups for person in protocol.probes):
        same = verified(seen, enrolled, threshold, lambda a, b: groups[a][0] == groups[b][0])
        print(f"  verified strangers of the holder's sex: {same}")
        labels = {label for person in protocol.probes for label in groups[person] if label}
        parts |= {x: lambda person, x=x: x in groups[person] for x in sorted(labels)}
    for label, belongs in parts.items():
        part = [one for one in seen if belongs(one[0])]
        if any(person in enrolled for person, _ in part):
            print(f"  {label}: {rates(summary(part, enrolled))}")
    if name == "badge":
        women = {p: files for p, files in enrolled.items() if groups[p][0] == "female"}
        theirs = [probe for probe in probes if groups[probe[0]][0] == "female"]
        seen, _, _ = searched(client, framing, women, theirs, train=True)
        print(f"  a gallery of women, probed by women: {rates(summary(seen, women))}")


def small_galleries(client, data, name, size, count):
    protocol, rng = protocols.protocol(data, name), random.Random(size)
    probes = everyone(protocol)
    named, passed, admitted = [], [], []
    for _ in range(count):
        people = {p: protocol.enrolled[p] for p in rng.sample(sorted(protocol.enrolled), size)}
        others = [probe for probe in probes if probe[0] not in people]
        chosen = [probe for probe in probes if probe[0] in people]
        chosen += rng.sample(others, min(len(others), STRANGERS_A_SMALL_GALLERY // count + 10))
        seen, threshold, _ = searched(client, protocols.framing(name), people, chosen, train=False)
        for person, answer in seen:
            if person in people:
                named.append(answer.person_id == person)
                own = [one.score for one in answer.candidates if one.person_id == person]
                passed.append(max(own, default=-np.inf) >= threshold)
            else:
                admitted.append(answer.person_id is not None)
    print(
        f"  galleries of {size}: named {np.mean(named):.1%} and verified {np.mean(passed):.1%} of "
        f"{len(named)}, admitted {sum(admitted)} of {len(admitted)}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("protocols", nargs="*", default=protocols.NAMES)
    parser.add_argument("--models", type=Path)
    parser.add_argument("--small", type=int, default=0)
    options = parser.parse_intermixed_args()
    with temporary_server(options.models) as server:
        for name in options.protocols:
            report(server.client, options.data, name)
            for size in (1, 2, 3, 5) if options.small else ():
                small_galleries(server.client, options.data, name, size, options.small)
            sys.stdout.flush()


if __name__ == "__main__":
    main()
