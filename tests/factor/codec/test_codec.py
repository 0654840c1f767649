import io
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from eigengate.factor.codec import Factorization, compress, decompress, lapping, rotations
from eigengate.factor.errors import FactorError
from eigengate.factor.nmf import Solver, Stop

SVD, NMF = Factorization.SVD, Factorization.NMF
sides = st.integers(1, 20)
pictures = arrays(np.uint8, st.tuples(sides, sides) | st.tuples(sides, sides, st.just(3)))


@pytest.fixture(scope="module")
def face(orl):
    return np.asarray(Image.open(next(path for path in orl["s35"] if path.stem == "5")))


def checked(pixels, method, **target):
    result = compress(pixels, method, **target)
    decoded = decompress(result.data)
    assert (decoded.shape, decoded.dtype) == (pixels.shape, np.uint8)
    assert result.mse == pytest.approx(np.mean((decoded.astype(float) - pixels) ** 2))
    return result


@pytest.mark.parametrize(
    ("rank", "mse"),
    [(10, 96.89), (15, 53.69), (20, 32.02), (25, 19.90), (30, 12.78), (35, 8.55), (40, 5.74)],
)
def test_a_rank_reproduces_table_4_1(face, rank, mse):
    result = checked(face, SVD, rank=rank)
    assert round(result.truncation_mse, 2) == mse
    assert result.thesis_ratio == 112 * 92 / (rank * 205)
    assert 10 * math.log10(result.mse / result.truncation_mse) < 0.3
    assert (result.rank, result.iterations, result.stop) == (rank, 0, "")


@pytest.mark.parametrize("solver", Solver)
def test_nmf_reports_its_solver_and_does_not_beat_the_svd(face, solver):
    result = checked(face, NMF, rank=10, solver=solver)
    assert 96.89 < result.truncation_mse < face.var() / 2
    assert result.iterations > 0
    assert result.stop in list(Stop)


def webp(pixels):
    """The size and PSNR of a WebP file, whose quality gives faces about 32 dB."""
    saved = io.BytesIO()
    Image.fromarray(pixels).save(saved, "WEBP", quality=25)
    mse = np.mean((np.asarray(Image.open(saved).convert("L"), float) - pixels) ** 2)
    return len(saved.getvalue()), 10 * math.log10(255**2 / mse)


def test_faces_take_fewer_bytes_than_webp(orl):
    faces = [np.asarray(Image.open(paths[0])) for paths in orl.values() if paths]
    sizes, psnrs = zip(*map(webp, faces), strict=True)
    ours = [compress(face, SVD, psnr=psnr) for face, psnr in zip(faces, psnrs, strict=True)]
    assert sum(len(result.data) for result in ours) < 0.95 * sum(sizes)


def test_the_basis_is_the_pictures_own(monkeypatch):
    y, x = np.mgrid[:256, :256]
    stripes = np.rint(128 + 100 * np.sin(0.9 * x + 0.6 * y)).astype(np.uint8)
    fitted = checked(stripes, SVD, psnr=32)
    monkeypatch.setattr(rotations, "MAX_ROTATIONS", 0)
    assert len(fitted.data) < 0.6 * len(checked(stripes, SVD, psnr=32).data)


def test_the_sharpest_picture_is_stored_exactly():
    # The signs that the filter across the tiles' edges amplifies most.
    line = np.pad(np.sign(np.linalg.inv(lapping._smoothing(8))).ravel(), 4)
    assert checked((255 * (np.outer(line, line) > 0)).astype(np.uint8), SVD, psnr=math.inf).mse == 0


@pytest.mark.parametrize("value", [0, 255])
def test_the_longest_flat_picture_is_exact_in_few_bytes(value):
    result = checked(np.full((2, 16384, 3), value, np.uint8), SVD, max_bytes=10**9)
    assert result.mse == 0
    assert len(result.data) < 200


@given(pictures, st.sampled_from(Factorization), st.floats(1, 60) | st.just(math.inf))
def test_a_psnr_holds_once_decoded(pixels, method, psnr):
    psnr = psnr if method is SVD else min(psnr, 30)
    assert checked(pixels, method, psnr=psnr).psnr >= psnr


# The header and one vector for each of three planes take up to about 100 bytes.
@given(pictures, st.sampled_from(Factorization), st.integers(120, 3000))
def test_a_budget_holds(pixels, method, size):
    assert len(checked(pixels, method, max_bytes=size).data) <= size


@given(pictures, st.sampled_from(Factorization), st.integers(1, 20))
def test_any_rank_stays_near_its_truncation(pixels, method, rank):
    result = checked(pixels, method, rank=min(rank, *pixels.shape[:2]))
    assert result.mse <= 1.06 * result.truncation_mse + 0.5


def test_a_budget_is_used_but_not_wasted(face):
    assert 1900 < len(checked(face, SVD, max_bytes=2000).data) <= 2000
    roomy = checked(face, SVD, max_bytes=10**9)
    assert roomy.mse == 0
    assert len(roomy.data) < face.size


@pytest.mark.parametrize("shape", [(900, 901, 3), (16000, 50, 3)])
def test_large_pictures_keep_the_promise(face, shape):
    plane = np.asarray(Image.fromarray(face).resize(shape[1::-1]))
    pixels = np.dstack([plane, plane[::-1], plane // 2])
    assert 40 <= checked(pixels, SVD, psnr=40).psnr < 40.5


@pytest.mark.parametrize("method", Factorization)
@pytest.mark.parametrize(
    ("target", "reason"),
    [
        ({}, "INVALID_REQUEST"),
        ({"rank": 3, "psnr": 30}, "INVALID_REQUEST"),
        ({"rank": 0}, "INVALID_REQUEST"),
        ({"psnr": math.nan}, "INVALID_REQUEST"),
        ({"max_bytes": -1}, "INVALID_REQUEST"),
        ({"rank": 93}, "RANK_TOO_LARGE"),
        ({"max_bytes": 10}, "TARGET_UNREACHABLE"),
    ],
)
def test_bad_targets_are_refused(face, method, target, reason):
    with pytest.raises(FactorError) as caught:
        compress(face, method, **target)
    assert caught.value.reason == reason


@pytest.mark.parametrize(
    ("shape", "dtype", "reason"),
    [
        ((4097, 4096), np.uint8, "PICTURE_TOO_LARGE"),
        ((1, 20000), np.uint8, "PICTURE_TOO_LARGE"),
        ((0, 4), np.uint8, "INVALID_REQUEST"),
        ((4, 4, 4), np.uint8, "INVALID_REQUEST"),
        ((4, 4), float, "INVALID_REQUEST"),
    ],
)
def test_bad_pictures_are_refused(shape, dtype, reason):
    with pytest.raises(FactorError) as caught:
        compress(np.zeros(shape, dtype), SVD, psnr=30)
    assert caught.value.reason == reason
