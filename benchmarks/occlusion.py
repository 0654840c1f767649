"""Measure recognition on pixels with and without reweighting, for SVD and NMF bases.

    python benchmarks/occlusion.py FOLDER

FOLDER holds protocols/NAME.csv, with the columns role, person and path (from FOLDER).
"""

import argparse
import csv
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from eigengate.factor.nmf import nmf
from eigengate.factor.svd import truncated_svd
from eigengate.recognition import factorizing
from eigengate.recognition.pixels.subspace import Eigenfaces, FaceSpace, Parts
from eigengate.recognition.sample import Sample

PROTOCOLS = ("sunglasses", "scarf", "yaleb", "orl")


class Unweighted(Parts):
    """The same cosine, with no search for a cover."""

    probes = FaceSpace.probes


class Levelled(Parts):
    """Scores as for a covered face, with nothing left out: only the brightness is removed."""

    def probes(self, features):
        plain = FaceSpace.probes(self, features)
        nothing = np.zeros(features.shape, bool)
        return replace(plain, covers=dict(enumerate(nothing)))


def pixels(path):
    return np.asarray(Image.open(path).convert("L").resize((92, 112), Image.Resampling.BOX)).ravel()


def read(folder, protocol, role):
    """People and features, sorted by person."""
    with (folder / "protocols" / f"{protocol}.csv").open() as file:
        rows = sorted((r["person"], r["path"]) for r in csv.DictReader(file) if r["role"] == role)
    people, paths = zip(*rows, strict=True)
    return np.array(people), np.array([pixels(folder / path) for path in paths], np.float32)


def recognizers(X, people):
    rank, mean = factorizing.chosen_rank(X, people), X.mean(axis=0)
    svd = factorizing.eigenfaces(X, rank).factors.basis
    span = np.ascontiguousarray(truncated_svd(nmf(X.T, rank).W.T).Vt)
    return {
        "SVD, distance": Eigenfaces(mean, svd, 0),
        "SVD, cosine": Unweighted(mean, svd, 0),
        "NMF": Unweighted(mean, span, 0),
        "NMF, levelled": Levelled(mean, span, 0),
        "SVD, IRLS": Parts(mean, svd, 0),
        "NMF, IRLS": Parts(mean, span, 0),
    }


def measure(space, gallery, whole, people, features):
    templates = space.templates(gallery, whole=whole)
    began = time.perf_counter()
    probes = [space.probes(face[None]) for face in features]
    scores = np.vstack([space.scores(probe, templates) for probe in probes])
    milliseconds = 1000 * (time.perf_counter() - began) / len(features)
    known, best = np.isin(people, gallery.keys), scores.max(axis=1)
    right = np.array(gallery.keys)[scores.argmax(axis=1)] == people
    threshold = np.quantile(best[~known], 0.99)
    miss = 1 - (right & (best > threshold))[known].mean()
    covered = np.mean([bool(p.covers) and p.covers[0].any() for p in probes])
    return (
        f"rank-1 {right[known].mean():6.1%}  miss {miss:6.1%}"
        f"  threshold {threshold:5.2f}  covered {covered:4.0%}  {milliseconds:.2f} ms"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for protocol in PROTOCOLS:
        owners, X = read(folder, protocol, "enrol")
        names, starts = np.unique(owners, return_index=True)
        gallery = Sample(names, starts, X.astype(np.float16))
        people, features = read(folder, protocol, "probe")
        for label, space in recognizers(X, len(names)).items():
            print(f"{protocol:11}{label:20}{measure(space, gallery, False, people, features)}")
        # Every other person is fitted, and only the rest are enrolled and probed as known.
        early, late = np.isin(owners, names[::2]), gallery.of(np.arange(1, len(names), 2))
        kept = ~np.isin(people, names[::2])
        spaces = recognizers(X[early], len(names[::2]))
        for label in ("NMF", "NMF, IRLS"):
            figures = measure(spaces[label], late, True, people[kept], features[kept])
            print(f"{protocol:11}{label + ', late':20}{figures}")


if __name__ == "__main__":
    main()
