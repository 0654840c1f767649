"""What each part of the score is worth, in this process.

    python -m benchmarks.ablation DATA [--models DIR] [--cache FILE] [--fitted]

Each row takes one part away. It is measured on the people who are held out, or with --fitted on the
others. Galleries hold everyone, since a third of them would be another size.
"""

import argparse
import random
import shelve
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import accuracy, in_process, pairs, protocols
from eigengate.recognition.calibration import impostors
from eigengate.recognition.neural import population
from eigengate.recognition.neural import recognizer as neural
from eigengate.recognition.scoring import projection
from eigengate.recognition.texture import formula, shared
from eigengate.recognition.verdicts import Answer, Judge, Verdict

NAMES = ("badge", "lfw", "orl", "yaleb")
NEURAL = neural.Neural


def _unmeasured(impostor, genuine, people, prior):
    return impostors.Calibration([prior], [], [])


def _no_mean(model, mean, axes, damping):
    return NEURAL(model, 0 * mean, axes, 0 * damping)


def _no_axes(model, mean, axes, damping):
    return NEURAL(model, mean, axes, 0 * damping)


def plain_cosine(measurements, data, model):
    """One component at the mean of all faces, scaled as a population model is."""
    lfw = protocols.protocol(data, "lfw")
    strangers = (
        p for p in sorted(lfw.probes.keys() - lfw.enrolled.keys()) if not protocols.is_held_out(p)
    )
    faces = [
        x
        for name, files in pairs.fairface_groups(data, False).items()
        if "aged" in name
        for x in files
    ]
    features = measurements.usable([*faces, *(lfw.probes[person][0] for person in strangers)][::4])
    zeros = np.zeros((1, features.shape[1] - 2), np.float32)
    one = {
        "nuisance": zeros[:0],
        "weights": zeros.T,
        "biases": zeros[:, 0],
        "axes": zeros[None],
        "floors": zeros[:, 0] + 1,
    }
    draft = replace(model, **one, means=zeros + features[:, :-2].mean(axis=0), centre=0, spread=1)
    return population.calibrated(draft, features, np.arange(len(features)))


def variants(measurements, data):
    """By name, the patches that take a part away, and the population model to use."""
    if not (model := measurements.pipeline().extractor.population):
        return {
            "nothing": ([], None),
            "the term for two poor faces": ([(formula, "poor_pair", lambda *_: 0)], None),
            "the offset": ([(shared, "with_strangers", lambda x, *_: 0 * x[0, :, 0])], None),
            "the weights of bands": ([(shared, "band_weights", lambda *_: 1)], None),
            "what all cells share": ([(shared, "by_all_cells", lambda *_: 0)], None),
            "the mean face's direction": ([(projection, "_beside_mean", lambda x, *_: x)], None),
        }
    cosine = plain_cosine(measurements, data, model)
    return {
        "nothing": ([], model),
        "the population's mixture": ([], cosine),
        "the term for two poor faces": ([(population, "_POOR_PAIR", 0)], model),
        "the gallery's factorization": ([(neural, "Neural", _no_mean)], model),
        "only its axes": ([(neural, "Neural", _no_axes)], model),
        "the gallery's own impostors": ([(impostors, "calibrate", _unmeasured)], model),
    }


def searches(measurements, extractor, data, name, is_counted):
    """The shares missed, admitted, and missed in hindsight at 1%. Then the score that 1 stranger's
    search in 10 reaches."""
    protocol, framing = protocols.protocol(data, name), protocols.framing(name)
    enrolled = {
        person: measurements.usable(files, framing, to_store=True)
        for person, files in protocol.enrolled.items()
    }
    judge = Judge(in_process.matcher(enrolled, extractor))
    seen = [
        (person, Answer(Verdict.NO_FACE, []) if features is None else judge.identify(features, 1))
        for person in filter(is_counted, protocol.probes)
        for features in measurements.of(protocol.probes[person], framing)
    ]
    seen = [(person, in_process.named(answer, enrolled)) for person, answer in seen]
    found = accuracy.summary(seen, enrolled)
    shares = (
        1 - found.known_matched.rate,
        found.strangers_admitted.rate,
        found.miss_rates[0].missed.rate,
    )
    best = [answer.score for person, answer in seen if person not in enrolled and answer.candidates]
    return " / ".join([*(f"{share:.1%}" for share in shares), f"{np.quantile(best, 0.9):.1f}"])


def odd_admitted(measurements, extractor, data, is_counted, clear):
    """The worst share of odd strangers who are verified as someone who was enrolled like them."""
    london, rng, shares = protocols.protocol(data, "london"), random.Random(0), {}
    people = sorted(filter(is_counted, london.probes))
    enrolled = {p: measurements.usable(x, to_store=True) for p, x in london.enrolled.items()}
    for kind in protocols.ODD:
        files = [london.probes[person][-1] for person in people]
        faces = zip(people, measurements.of(files, odd=kind), strict=True)
        faces, admitted = {person: x for person, x in faces if x is not None}, []
        for holder in faces:
            others = {p: enrolled[p] for p in rng.sample(sorted(enrolled.keys() - {holder}), clear)}
            judge = Judge(in_process.matcher(others | {holder: [faces[holder]]}, extractor))
            strangers = (x for p, x in faces.items() if p != holder and p not in others)
            admitted += [judge.verify(x, clear).key is not None for x in strangers]
        shares[kind] = np.mean(admitted or 0)
    return f"{max(shares.values()):.1%}, {max(shares, key=shares.get)}"


def row(measurements, model, data, held_out):
    extractor = replace(measurements.pipeline().extractor, population=model)

    def is_counted(person):
        return protocols.is_held_out(person) == held_out

    if model:
        groups = pairs.fairface_groups(data, held_out).items()
        shares = {name: pairs.passed(measurements, extractor, x)[0].mean() for name, x in groups}
        yield f"{max(shares.values()):.2%}, {max(shares, key=shares.get)}"
        people = pairs.lfw_people(data, held_out)
        yield f"{pairs.true_pairs_passed(measurements, extractor, people)[0][0]:.1%}"
    yield from (searches(measurements, extractor, data, name, is_counted) for name in NAMES)
    yield from (odd_admitted(measurements, extractor, data, is_counted, n) for n in (0, 8))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", type=Path)
    parser.add_argument("--cache", type=Path, help="Keeps the features for the next run.")
    parser.add_argument("--fitted", action="store_true")
    options = parser.parse_args()
    threadpool_limits(1)
    compared = ("worst group's pairs", "true pairs") if options.models else ()
    print("without", *compared, *NAMES, "odd, alone", "odd, among eight", sep=" | ")
    with (
        tempfile.TemporaryDirectory() as folder,
        shelve.open(str(options.cache or Path(folder, "features")), writeback=True) as cache,
    ):
        measurements = in_process.Measurements(options.models, cache)
        for part, (patches, model) in variants(measurements, options.data).items():
            with ExitStack() as stack:
                for patch in patches:
                    stack.enter_context(mock.patch.object(*patch))
                cells = row(measurements, model, options.data, not options.fitted)
                print(part, *cells, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
