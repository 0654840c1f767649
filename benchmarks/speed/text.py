"""SVD and NMF of a sparse text matrix, beside scikit-learn's with their default settings.

The documents are pieces of 40 lines from Python's standard library, weighted by tf-idf.
"""

import sysconfig
import warnings
from pathlib import Path

import numpy as np
from sklearn import decomposition
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.speed.timing import against, once
from eigengate.factor import NMF, SVD


def matrix(documents=20_000):
    pieces = []
    for file in sorted(Path(sysconfig.get_path("stdlib")).rglob("*.py")):
        if "site-packages" not in file.parts:
            lines = file.read_text("utf-8", "ignore").splitlines()
            pieces += ["\n".join(lines[at : at + 40]) for at in range(0, len(lines), 40)]
    words = TfidfVectorizer(token_pattern="[a-z]{3,}", min_df=2, stop_words="english")
    return words.fit_transform(pieces[:documents])


def timed(model, X):
    """The best of three fits' seconds, and the share of X's squared norm that the fit explains."""
    fits = [once(lambda: model.fit_transform(X)) for _ in range(3)]
    seconds, W, H = min(seconds for seconds, _ in fits), fits[-1][1], model.components_
    return seconds, (2 * np.sum(W * (X @ H.T)) - np.sum((W.T @ W) * (H @ H.T))) / X.power(2).sum()


def run(inputs):
    warnings.simplefilter("ignore")
    X = matrix()
    print(f"{X.shape[0]:,} × {X.shape[1]:,}, with {X.nnz:,} entries")
    pairs = {"SVD": (SVD, decomposition.TruncatedSVD), "NMF": (NMF, decomposition.NMF)}
    for name, rank in ("SVD", 20), ("SVD", 100), ("NMF", 10), ("NMF", 40):
        (ours, kept), (theirs, held) = (timed(kind(rank), X) for kind in pairs[name])
        peer = f"scikit-learn, {held:.2%},"
        against(f"{name}, rank {rank}, explains {kept:.2%}", ours, peer, theirs, 2)
