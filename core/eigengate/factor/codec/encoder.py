"""Choose a factorization, a rank and a step for the caller's target."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from eigengate.factor.codec import checkpoints, search
from eigengate.factor.codec.blocks import Layout
from eigengate.factor.codec.container import Factors, pack
from eigengate.factor.codec.decoder import render
from eigengate.factor.codec.exact import Floats, Pixels
from eigengate.factor.codec.limits import MAX_BYTES, MAX_TOKENS, check_size, max_rank
from eigengate.factor.codec.pyramid import TILE, Pyramid
from eigengate.factor.codec.tiles import TileSVD
from eigengate.factor.codec.whole import WholeFactors
from eigengate.factor.errors import FactorError
from eigengate.factor.nmf import Solver, Stop, nmf
from eigengate.factor.svd import truncated_svd

# At a given rank, quantization may add this share to the error: 0.25 dB.
_RANK_SLACK = 1.06
# Multiplications that an NMF of one plane may spend, roughly.
_NMF_WORK = 2e10
_MAX_NMF_RANK = 512
_MAX_NMF_PRODUCT = 1 << 32


class Factorization(StrEnum):
    SVD = "svd"
    NMF = "nmf"


@dataclass(frozen=True)
class Compressed:
    """`mse` and `psnr` are those of `data` once decoded; docs/compression.md has the rest."""

    data: bytes
    rank: int
    mse: float
    truncation_mse: float
    thesis_ratio: float
    iterations: int = 0
    stop: str = ""

    @property
    def psnr(self) -> float:
        return 10 * math.log10(255**2 / self.mse) if self.mse else math.inf


@dataclass(frozen=True)
class _Fit:
    """A whole-picture factorization before quantization."""

    source: WholeFactors
    rank: int
    mse: float
    iterations: int
    stop: str


def compress(
    pixels: Pixels,
    method: Factorization,
    *,
    rank: int | None = None,
    psnr: float | None = None,
    max_bytes: int | None = None,
    solver: Solver = Solver.HALS,
    checkpoint: checkpoints.Checkpoint | None = None,
) -> Compressed:
    """Compress uint8 pixels, H x W or H x W x 3, to one target: a rank, a PSNR or a size.

    `checkpoint` is called between steps, and may raise to stop the work.
    """
    _check(pixels, rank, psnr, max_bytes)
    with checkpoints.calling(checkpoint):
        return _to_target(np.atleast_3d(pixels), method, rank, psnr, max_bytes, solver)


def _to_target(
    pixels: Pixels,
    method: Factorization,
    rank: int | None,
    psnr: float | None,
    max_bytes: int | None,
    solver: Solver,
) -> Compressed:
    if rank is not None:
        return _at_rank(pixels, method, rank, solver)
    is_svd = method == Factorization.SVD
    if psnr is not None:
        # The margin keeps the promise through the rounding of the logarithm.
        mse = 255**2 * 10 ** (-psnr / 10) * (1 - 1e-12)
        found = _tiles_for_error(pixels, mse) if is_svd else _nmf_for_error(pixels, mse, solver)
        target = f"{psnr:g} dB: ask for less"
    else:
        size = min(max_bytes or 0, MAX_BYTES)
        found = _tiles_for_size(pixels, size) if is_svd else _nmf_for_size(pixels, size, solver)
        target = f"{size:,} bytes: allow more"
    if found is None:
        raise FactorError("TARGET_UNREACHABLE", f"{method} cannot store this picture at {target}")
    return found


def _check(pixels: Pixels, rank: int | None, psnr: float | None, max_bytes: int | None) -> None:
    targets = {"rank": rank, "psnr": psnr, "max_bytes": max_bytes}
    given = {name: value for name, value in targets.items() if value is not None}
    if len(given) != 1:
        message = f"expected exactly one of rank, psnr and max_bytes, got {len(given)}"
        raise FactorError("INVALID_REQUEST", message)
    name, value = given.popitem()
    if not value > 0:
        raise FactorError("INVALID_REQUEST", f"expected {name} above 0, got {value}")
    shaped = pixels.ndim >= 2 and pixels.shape[2:] in ((), (3,)) and pixels.size
    if pixels.dtype != np.uint8 or not shaped:
        message = f"expected uint8 pixels, H × W or H × W × 3, got {pixels.dtype} {pixels.shape}"
        raise FactorError("INVALID_REQUEST", message)
    check_size(len(pixels), pixels.shape[1])


def _ratio(m: int, n: int, rank: int) -> float:
    return m * n / (rank * (m + n + 1))


def _rank_limit(pixels: Pixels, method: Factorization) -> int:
    limit = max_rank(*pixels.shape)
    if method == Factorization.SVD:
        return limit
    return min(limit, _MAX_NMF_RANK, _MAX_NMF_PRODUCT // pixels.size)


def _at_rank(pixels: Pixels, method: Factorization, rank: int, solver: Solver) -> Compressed:
    if rank > (limit := _rank_limit(pixels, method)):
        message = f"expected a rank of at most {limit} for this picture, got {rank}"
        raise FactorError("RANK_TOO_LARGE", message)
    fit = _fit_svd(pixels, rank) if method == Factorization.SVD else _fit_nmf(pixels, rank, solver)
    if close := _whole_for_error(fit, pixels, fit.mse * _RANK_SLACK):
        return close
    # With next to no error to begin with, one pixel rounded the other way exceeds the slack.
    finest = fit.source.quantize(0)
    return _whole_result(fit, pixels, pack(finest), _error(finest, pixels))


def _error(factors: Factors, pixels: Pixels) -> float:
    return search.mean_squared_error(render(factors), pixels)


def _planes(pixels: Pixels) -> Iterator[Pixels]:
    for plane in np.moveaxis(pixels, 2, 0):
        checkpoints.reach()
        yield plane


def _fit_svd(pixels: Pixels, rank: int) -> _Fit:
    svds = (truncated_svd(plane.astype(np.float64), rank) for plane in _planes(pixels))
    pairs = [(np.asarray(svd.U * svd.s, float), np.asarray(svd.Vt, float)) for svd in svds]
    source = WholeFactors(Layout.WHOLE, pairs)
    return _Fit(source, rank, search.mean_squared_error(source.unquantized(), pixels), 0, "")


def _fit_nmf(pixels: Pixels, rank: int, solver: Solver) -> _Fit:
    rounds = int(min(max(_NMF_WORK / (pixels[..., 0].size * rank), 20), 500))
    fits = [
        nmf(
            plane.astype(np.float32),
            rank,
            solver=solver,
            max_iterations=rounds,
            on_step=lambda *_: checkpoints.reach(),
        )
        for plane in _planes(pixels)
    ]
    pairs = [(fit.W.astype(float), fit.H.astype(float)) for fit in fits]
    source = WholeFactors(Layout.WHOLE_NON_NEGATIVE, pairs)
    worst = max(fits, key=lambda fit: (fit.stop is not Stop.CONVERGED, fit.iterations))
    mse = search.mean_squared_error(source.unquantized(), pixels)
    return _Fit(source, rank, mse, worst.iterations, worst.stop.value)


def _whole_result(fit: _Fit, pixels: Pixels, data: bytes, mse: float) -> Compressed:
    ratio = _ratio(len(pixels), pixels.shape[1], fit.rank)
    return Compressed(data, fit.rank, mse, fit.mse, ratio, fit.iterations, fit.stop)


def _whole_step(fit: _Fit, pixels: Pixels, added: float) -> search.Start:
    """The step whose noise adds about `added` to the mean squared error."""
    ratio = _ratio(len(pixels), pixels.shape[1], fit.rank)
    return search.Start(search.code_of(math.sqrt(12 * added * ratio)))


def _whole_for_error(fit: _Fit, pixels: Pixels, mse: float) -> Compressed | None:
    found = search.within_error(fit.source, pixels, mse, _whole_step(fit, pixels, mse - fit.mse))
    return found and _whole_result(fit, pixels, pack(found[0]), found[1])


def _svd_errors(pixels: Pixels) -> Floats:
    """The truncated SVD's mean squared error at each rank from 1, which no NMF can beat."""
    limit = _rank_limit(pixels, Factorization.NMF)
    errors = np.zeros(limit)
    for plane in _planes(pixels):
        svd = truncated_svd(plane.astype(np.float64), limit)
        errors += svd.total - np.cumsum(np.pad(svd.s, (0, limit - len(svd.s))) ** 2)
    return np.maximum(errors / pixels.size, 0)


def _nmf_for_error(pixels: Pixels, mse: float, solver: Solver) -> Compressed | None:
    errors = _svd_errors(pixels)
    if errors[-1] > mse + 1e-6:
        return None
    rank = min(int(np.sum(errors > mse / 2)) + 1, len(errors))
    while True:
        fit = _fit_nmf(pixels, rank, solver)
        if rank == len(errors) or fit.mse <= 0.9 * mse:
            return _whole_for_error(fit, pixels, mse) if fit.mse <= mse else None
        rank = min(rank * 3 // 2 + 1, len(errors))


def _nmf_for_size(pixels: Pixels, size: int, solver: Solver) -> Compressed | None:
    height, width, planes = pixels.shape
    # Rank and precision balance at about three bits a number.
    rank = round(8 * size / (3 * planes * (height + width)))
    fit = _fit_nmf(pixels, min(max(rank, 1), _rank_limit(pixels, Factorization.NMF)), solver)
    found = search.within_bytes(fit.source, pixels, size, _whole_step(fit, pixels, fit.mse / 4))
    return found and _whole_result(fit, pixels, found[1], _error(found[0], pixels))


def _tiles_result(factors: Pyramid, data: bytes, mse: float) -> Compressed:
    tiles = factors.levels[-1]
    planes = zip(tiles.weights, tiles.ranks, strict=True)
    rank = 1 + max(int(plane[1 : ranks.max()].any(axis=(1, 2)).sum()) for plane, ranks in planes)
    return Compressed(data, rank, mse, mse, _ratio(TILE**2, tiles.depths[0].size, rank))


def _tiles_for_error(pixels: Pixels, mse: float) -> Compressed | None:
    code = search.code_of(max(4 * math.sqrt(mse), 0.4))
    source, start = TileSVD(pixels, code), search.Start(code)
    # Below this, it is the rounding to 8 bits that decides the error.
    if mse > 0.1:
        start = search.guess(lambda code: source.estimate(code).mse, mse, code, 1)
    if source.estimate(start.code).nonzero > 1.1 * MAX_TOKENS:
        return None
    found = search.within_error(source, pixels, mse, start)
    if found is None or search.numbers(found[0]) > MAX_TOKENS:
        return None
    return _tiles_result(found[0], pack(found[0]), found[1])


def _tiles_for_size(pixels: Pixels, size: int) -> Compressed | None:
    code = search.code_of(min(2 * pixels.size / size, 64))
    source = TileSVD(pixels, code)
    start = search.guess(lambda code: source.estimate(code).size, size, code, -1)
    found = search.within_bytes(source, pixels, size, start)
    if found is None:
        return None
    result = _tiles_result(*found, _error(found[0], pixels))
    # Once the picture is exact, a finer step only wastes the budget.
    exact = None if result.mse else _tiles_for_error(pixels, 0)
    return exact if exact and len(exact.data) < len(result.data) else result
