"""Fits. Every library runs with its default settings and threads, on the same float32 faces."""

import warnings
from functools import partial

import cv2
import numpy as np
from sklearn.decomposition import NMF, PCA

from benchmarks.speed.inputs import PIXELS, filled, pixels
from benchmarks.speed.timing import against, once, side_by_side
from eigengate.factor.nmf import nmf
from eigengate.factor.svd import truncated_svd


def run(inputs):
    warnings.simplefilter("ignore")
    images = [pixels(face) for face in inputs.all_faces]
    X = np.array([image.ravel() for image in images], np.float32) / 255

    def fastest(fit, times=5):
        return min(once(fit)[0] for _ in range(times))

    # The peers centre the faces, so centring counts for us too.
    ours = fastest(lambda: truncated_svd((X - X.mean(axis=0)).T, 100))
    against("SVD, rank 100", ours, "scikit-learn PCA", fastest(lambda: PCA(100).fit(X)), 7)
    labels = np.arange(len(images))
    theirs = fastest(lambda: cv2.face.EigenFaceRecognizer_create(100).train(images, labels), 2)
    against("SVD, rank 100", ours, "OpenCV Eigenfaces", theirs, 25)

    for rank, floor in (40, 6), (100, 10):
        theirs, peer = once(partial(NMF(rank, random_state=0).fit, X))
        error = peer.reconstruction_err_ / np.linalg.norm(X)
        ours, fit = min((once(partial(nmf, X.T, rank)) for _ in range(3)), key=lambda x: x[0])
        work = f"NMF, rank {rank}, error {fit.relative_error:.4f}"
        against(work, ours, f"scikit-learn, error {error:.4f},", theirs, floor)
        if fit.relative_error > error:
            print("  MISSED: the error is above the peer's")
        seconds, error = once(partial(_nimfa, X, rank))
        against(work, ours, f"nimfa, error {error:.4f},", seconds)

    with inputs.server() as server, server.client() as client:
        gallery = filled(client, "fits", inputs.faces, **PIXELS)
        (ours,) = side_by_side([lambda _: gallery.train(method="nmf", rank=100)], [0], rounds=3)
        work = f"Train call, NMF rank 100, error {gallery.info().model.relative_error:.4f}"
        against(work, ours, "scikit-learn's fit", theirs, 5)


def _nimfa(X, rank):
    np.mat = np.asmatrix  # nimfa still calls what NumPy 2 removed.
    import nimfa

    fit = nimfa.Nmf(X.T, rank=rank)().fit
    return np.linalg.norm(X.T - fit.fitted()) / np.linalg.norm(X)
