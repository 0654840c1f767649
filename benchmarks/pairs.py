"""The share of pairs that `Compare` and `Verify` pass at default settings, in this process.

    python -m benchmarks.pairs DATA --models DIR [--fitted]

It scores every pair within each of FairFace's groups, and every true pair of `lfw`, among the
people who are held out, or with --fitted among the others.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks import in_process, protocols
from eigengate.recognition.verdicts import Judge


def fairface_groups(data, held_out=True):
    """The files of each age, and of each race and sex together."""
    ages, others = defaultdict(list), defaultdict(list)
    for row in protocols.fairface(data):
        if protocols.is_held_out(row["path"]) == held_out:
            ages[f"aged {row['age']}"].append(data / row["path"])
            others[f"{row['race']}, {row['sex']}"].append(data / row["path"])
    return dict(sorted(ages.items()) + sorted(others.items()))


def lfw_people(data, held_out=True):
    lfw = protocols.protocol(data, "lfw")
    people = (person for person in lfw.enrolled if protocols.is_held_out(person) == held_out)
    return [[*lfw.enrolled[person], *lfw.probes[person]] for person in people]


def passed(measurements, extractor, files):
    """For Compare and then for Verify, whether each pair of the usable faces passes."""
    threshold = Judge(in_process.matcher({}, extractor)).pair_threshold
    probes, stored = (measurements.usable(files, to_store=x) for x in (False, True))
    pairs = np.triu_indices(len(probes), 1)
    return np.array(
        [in_process.pair_scores(extractor, probes, x)[pairs] >= threshold for x in (probes, stored)]
    )


def true_pairs_passed(measurements, extractor, people):
    """Their shares by Compare and by Verify, and their number. One with an unusable face fails."""
    total = sum(len(files) * (len(files) - 1) // 2 for files in people)
    return sum(passed(measurements, extractor, x).sum(axis=1) for x in people) / total, total


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", type=Path, required=True)
    parser.add_argument("--fitted", action="store_true")
    options = parser.parse_args()
    measurements = in_process.Measurements(options.models)
    extractor, held_out = measurements.pipeline().extractor, not options.fitted
    print("pairs | of | Compare | Verify")
    for group, files in fairface_groups(options.data, held_out).items():
        pairs = passed(measurements, extractor, files)
        print(group, pairs.shape[1], *(f"{x:.2%}" for x in pairs.mean(axis=1)), sep=" | ")
    shares, total = true_pairs_passed(measurements, extractor, lfw_people(options.data, held_out))
    print("one person in lfw", total, *(f"{x:.2%}" for x in shares), sep=" | ")


if __name__ == "__main__":
    main()
