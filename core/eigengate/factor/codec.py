"""A picture as quantized low-rank factors."""

import math
import struct
import zlib
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from eigengate.factor.errors import FactorError
from eigengate.factor.nmf import Solver, nmf
from eigengate.factor.svd import truncated_svd

Pixels = NDArray[np.uint8]

_HEADER = struct.Struct("<2sBHHBH")
MAX_PIXELS = 4096 * 4096


class Factorization(StrEnum):
    SVD = "svd"
    NMF = "nmf"


@dataclass(frozen=True)
class Compressed:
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


def compress(
    pixels: Pixels,
    method: Factorization,
    *,
    rank: int | None = None,
    psnr: float | None = None,
    max_bytes: int | None = None,
    solver: Solver = Solver.HALS,
) -> Compressed:
    if rank is None or psnr is not None or max_bytes is not None:
        raise FactorError("INVALID_REQUEST", "give a rank")
    m, n = pixels.shape[:2]
    if m * n > MAX_PIXELS or max(m, n) > 65535:
        raise FactorError("PICTURE_TOO_LARGE", f"{n} × {m} is past the limit of 16 megapixels")
    planes = np.moveaxis(np.atleast_3d(pixels), 2, 0).astype(np.float64)
    pairs = np.zeros((len(planes), m + n, min(max(rank, 0), m, n)))
    for plane, pair in zip(planes, pairs, strict=True):
        if method is Factorization.NMF:
            parts = nmf(plane, rank)
            pair[:] = np.vstack([parts.W, parts.H.T])
        else:
            svd = truncated_svd(plane, rank)
            pair[:, : len(svd.s)] = np.vstack([svd.U, svd.Vt.T]) * np.sqrt(svd.s)
    header = _HEADER.pack(b"EG", 1, m, n, len(planes), rank)
    data = header + zlib.compress(pairs.astype("<f2").tobytes())
    errors = (decompress(data), _product(pairs, m))
    mse, truncation = (float(np.mean((x.astype(float) - pixels) ** 2)) for x in errors)
    return Compressed(data, rank, mse, truncation, m * n / (rank * (m + n + 1)))


def decompress(data: bytes) -> Pixels:
    try:
        magic, version, m, n, planes, rank = _HEADER.unpack_from(data)
        if (magic, version) != (b"EG", 1) or planes not in (1, 3):
            raise ValueError("unknown format or version")
        if m * n > MAX_PIXELS or not 0 < rank <= min(m, n):
            raise ValueError("impossible size")
        raw = zlib.decompressobj().decompress(data[_HEADER.size :], 2 * planes * (m + n) * rank)
        pairs = np.frombuffer(raw, "<f2").reshape(planes, m + n, rank)
    except (ValueError, struct.error, zlib.error) as error:
        raise FactorError("BAD_COMPRESSED_DATA", f"not a compressed picture: {error}") from error
    return _product(np.nan_to_num(pairs).astype(np.float64), m)


def _product(pairs: NDArray[np.float64], m: int) -> Pixels:
    planes = np.clip(np.rint(pairs[:, :m] @ pairs[:, m:].mT), 0, 255).astype(np.uint8)
    return planes[0] if len(planes) == 1 else np.moveaxis(planes, 0, 2)
