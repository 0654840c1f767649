"""Time the SVD and NMF against scikit-learn, both with default settings, on float32 faces.

    python benchmarks/factorizations.py FOLDER

FOLDER holds one subfolder of PGM pictures for each person, as ORL does.
"""

import argparse
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.decomposition import NMF, PCA
from sklearn.exceptions import ConvergenceWarning

from eigengate.factor.nmf import nmf
from eigengate.factor.svd import truncated_svd


def timed(run, repeats):
    """The result of `run`, and its shortest time in seconds."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        result = run()
        times.append(time.perf_counter() - began)
    return result, min(times)


def report(name, seconds, error, peer_seconds, peer_error):
    print(
        f"{name}: {seconds:.3f} s, error {error:.5f}; "
        f"scikit-learn {peer_seconds:.3f} s, error {peer_error:.5f}; {peer_seconds / seconds:.1f}x"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    paths = sorted(options.folder.glob("*/*.pgm"))
    faces = np.stack([np.asarray(Image.open(path), np.float32).ravel() / 255 for path in paths])

    # PCA centres the faces, so centring counts towards both times.
    svd, seconds = timed(lambda: truncated_svd((faces - faces.mean(0)).T, 100), options.repeats)
    pca, peer_seconds = timed(lambda: PCA(100, random_state=0).fit(faces), options.repeats)
    peer_error = np.sqrt(1 - pca.explained_variance_ratio_.sum())
    report("SVD, rank 100", seconds, svd.relative_error, peer_seconds, peer_error)

    for rank in 40, 100:
        fit, seconds = timed(partial(nmf, faces.T, rank), options.repeats)
        peer, peer_seconds = timed(partial(NMF(rank, random_state=0).fit, faces), options.repeats)
        peer_error = peer.reconstruction_err_ / np.linalg.norm(faces)
        report(f"NMF, rank {rank}", seconds, fit.relative_error, peer_seconds, peer_error)


if __name__ == "__main__":
    main()
