"""What each term of the score is worth, on the people who are not held out.

    python -m benchmarks.ablation DATA [--models DIR] [--cache FILE]

It fits and judges in this process. Each row turns one term off, and gives the share of known probes
missed and of strangers admitted, then that of odd strangers who are verified as one odd person.
"""

import argparse
import functools
import random
import shelve
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import protocols
from eigengate.recognition.calibration import impostors
from eigengate.recognition.fitting import fit
from eigengate.recognition.sample import Sample
from eigengate.recognition.scoring import formula, oddity, projection
from eigengate.recognition.search.matcher import Matcher
from eigengate.recognition.settings import GallerySettings
from eigengate.recognition.verdicts import Judge
from eigengate.vision.extractor import Embedding, Features, Framing
from eigengate.vision.extractors import Vision

NAMES = ("badge", "lfw", "orl", "yaleb", "sunglasses")
ODD = ("blurred", "sunglasses", "mask", "overexposed", "lit from a side", "patterned mask")
WITHOUT = {
    "nothing": [],
    "the penalty on two poor faces": [(formula, "_POOR_PAIR", 0)],
    "texture beside the embedding": [(formula, "_QUALITY_GAP", np.inf)],
    "texture's offset": [
        (oddity, "shared", lambda bands, *_: np.zeros(bands.shape[1], np.float32))
    ],
    "the weights of bands": [(oddity, "trust", lambda *_: 1)],
    "what all cells share": [(oddity, "common", lambda *_: 0)],
    "the mean face's direction": [(projection, "_beside_mean", lambda bands, *_: bands)],
    "fine texture": [(formula, "_FINE_SPREAD", np.inf)],
    "the nuisance subspace": [(Embedding, "damped", lambda _, vectors: vectors)],
    "room for similar impostors": [(impostors, "_NEURAL", replace(impostors._NEURAL, fewest=1))],
    "the gallery's own impostors": [
        (impostors, "calibrate", lambda *given: impostors.Calibration([given[3]], [], []))
    ],
}


def judge(people, extractor):
    people = {name: rows for name, rows in people.items() if rows}
    counts = np.array([len(rows) for rows in people.values()])
    features = np.array([row for rows in people.values() for row in rows], np.float16)
    sample = Sample(np.arange(len(people)), list(people), np.cumsum(counts) - counts, features)
    return Judge(Matcher.of(fit(sample, GallerySettings(), extractor, 1)))


def measured(data, vision, cache):
    """For each protocol its extractor, enrolled people and probes; and the odd faces by kind."""

    def features(pipeline, file, kind=None, enrolled=False):
        key = f"{pipeline.extractor.name} {file} {kind} {enrolled}"
        if key not in cache:
            found = pipeline.find(file.read_bytes())
            if found and kind:
                found = pipeline.find(protocols.spoiled(kind, found[0]))
            measure = pipeline.template if enrolled else pipeline.measure
            usable = found and not found[0].flaw
            cache[key] = measure(found[0]).astype(np.float16) if usable else None
        return None if cache[key] is None else cache[key].astype(np.float32)

    sets = {}
    for name in (*NAMES, "london"):
        pipeline = vision.choose(Framing(protocols.framing(name)), Features.AUTO)
        protocol, of = protocols.protocol(data, name), functools.partial(features, pipeline)
        enrolled, probes = (
            {p: files for p, files in people.items() if not protocols.is_held_out(name, p)}
            for people in (protocol.enrolled, protocol.probes)
        )
        sets[name] = (
            pipeline.extractor,
            {
                p: [x for f in files if (x := of(f, enrolled=True)) is not None]
                for p, files in enrolled.items()
            },
            [(person, of(file)) for person, files in probes.items() for file in files],
        )
    odd = {kind: {p: of(files[0], kind) for p, files in probes.items()} for kind in ODD}
    return sets, {kind: {p: x for p, x in odd[kind].items() if x is not None} for kind in odd}


def missed_and_admitted(extractor, enrolled, probes):
    gallery, missed, admitted = judge(enrolled, extractor), [], []
    for person, features in probes:
        named = None if features is None else gallery.identify(features, 1).person_id
        if person in enrolled:
            missed.append(named != person)
        else:
            admitted.append(named is not None)
    return f"{np.mean(missed):.1%} / {np.mean(admitted):.2%}"


def odd_admitted(extractor, enrolled, odd, clear):
    rng, admitted = random.Random(0), []
    for faces in odd.values():
        for holder in sorted(faces)[:6]:
            others = rng.sample(sorted(enrolled.keys() - {holder}), clear)
            gallery = judge({holder: [faces[holder]]} | {p: enrolled[p] for p in others}, extractor)
            strangers = (x for p, x in faces.items() if p != holder and p not in others)
            admitted += [gallery.verify(x, holder).person_id is not None for x in strangers]
    return f"{np.mean(admitted):.1%}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", type=Path)
    parser.add_argument("--cache", type=Path, help="Keeps the features for the next run.")
    options = parser.parse_args()
    threadpool_limits(1)
    with (
        tempfile.TemporaryDirectory() as folder,
        shelve.open(str(options.cache or Path(folder, "features"))) as cache,
    ):
        sets, odd = measured(options.data, Vision(options.models), cache)
    print("without", *NAMES, "odd, alone", "odd, among eight", sep=" | ")
    for term, changes in WITHOUT.items():
        with ExitStack() as stack:
            for change in changes:
                stack.enter_context(mock.patch.object(*change))
            row = [missed_and_admitted(*sets[name]) for name in NAMES]
            row += [odd_admitted(*sets["london"][:2], odd, clear) for clear in (0, 8)]
        print(term, *row, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
