import numpy as np
import pytest

from eigengate.factor.codec import Factorization, compress, decompress, lapping, pyramid, rotations


@pytest.mark.parametrize("top", [False, True])
def test_smoothing_in_float32_is_exact(top):
    tiles = np.random.default_rng(0).choice([-32767.0, 32767.0], (8, 8, 20, 20))
    single, double = (lapping.smooth(tiles, top, top, single) for single in (True, False))
    np.testing.assert_array_equal(single, double)
    # No order of adding can pass 2^24, in 128ths, even after the first pass.
    assert 128 * 2**15 * np.abs(lapping._smoothing(8)).sum(axis=1).max() ** 2 < 2**24


def test_the_pixels_do_not_depend_on_the_bands(monkeypatch):
    pixels = np.random.default_rng(0).integers(0, 256, (300, 21, 3), np.uint8)
    data = compress(pixels, Factorization.SVD, psnr=15).data
    at_once = decompress(data)
    monkeypatch.setattr(pyramid, "_BAND", 1)
    np.testing.assert_array_equal(decompress(data), at_once)


def test_jacobi_finds_the_singular_vectors():
    rng = np.random.default_rng(0)
    X = np.linalg.qr(rng.normal(size=(6, 6)))[0] * 1.5 ** np.arange(6) @ rng.normal(size=(6, 500))
    basis = rotations.rotated(2**20 * np.eye(6), rotations.jacobi(X @ X.T, 0.01)) / 2**20
    np.testing.assert_allclose(basis.T @ basis, np.eye(6), atol=1e-5)
    assert np.abs(np.linalg.svd(X)[0].T @ basis).max(axis=1).min() > 0.995
