"""Compare the codec's bytes with the thesis's count, JPEG and WebP at one PSNR.

    python benchmarks/compression.py FOLDER [--psnr 32] [--pictures 40] [--quick]

Pictures are taken at even intervals from the PGM, JPEG and PNG files under FOLDER.
"""

import argparse
import io
import time
from bisect import bisect_left
from pathlib import Path

import numpy as np
from PIL import Image

from eigengate.factor.codec import Factorization, compress, decompress


def reaches(decoded, pixels, psnr):
    return np.mean((np.asarray(decoded, float) - pixels) ** 2) <= 255**2 / 10 ** (psnr / 10)


def thesis_count(pixels, psnr):
    """k(m + n + 1) for each plane, at the lowest rank that reaches `psnr`."""
    planes = np.moveaxis(np.atleast_3d(pixels), 2, 0)
    count, m, n = planes.shape
    U, s, Vt = np.linalg.svd(planes.astype(float), full_matrices=False)

    def enough(k):
        product = (U[..., :k] * s[:, None, :k]) @ Vt[:, :k]
        return reaches(np.clip(np.rint(product), 0, 255), planes, psnr)

    return count * bisect_left(range(min(m, n)), True, key=enough) * (m + n + 1)


def pillow_bytes(pixels, psnr, kind, **options):
    """The size at the lowest quality that reaches `psnr`, or NaN if none does."""
    picture = Image.fromarray(pixels)
    for quality in range(1, 101):
        saved = io.BytesIO()
        picture.save(saved, kind, quality=quality, **options)
        if reaches(Image.open(saved).convert(picture.mode), pixels, psnr):
            return len(saved.getvalue())
    return np.nan


def measure(pixels, psnr, quick):
    began = time.process_time()
    data = compress(pixels, Factorization.SVD, psnr=psnr).data
    packed = time.process_time()
    decoded = decompress(data)
    unpacked = time.process_time()
    assert reaches(decoded, pixels, psnr)
    sizes = {"svd": len(data)}
    if not quick:
        sizes["nmf"] = len(compress(pixels, Factorization.NMF, psnr=psnr).data)
        sizes["thesis"] = thesis_count(pixels, psnr)
    return sizes | {
        "JPEG": pillow_bytes(pixels, psnr, "JPEG", optimize=True),
        "WebP": pillow_bytes(pixels, psnr, "WEBP"),
        "compress ms": 1000 * (packed - began),
        "decompress ms": 1000 * (unpacked - packed),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--psnr", type=float, default=32)
    parser.add_argument("--pictures", type=int, default=40)
    parser.add_argument("--quick", action="store_true", help="leave out NMF and the thesis")
    args = parser.parse_args()
    paths = sorted(p for p in args.folder.rglob("*") if p.suffix in (".pgm", ".jpg", ".png"))
    chosen = paths[:: max(len(paths) // args.pictures, 1)][: args.pictures]
    rows = [measure(np.asarray(Image.open(path)), args.psnr, args.quick) for path in chosen]
    rows = [row for row in rows if not np.isnan(row["JPEG"] + row["WebP"])]
    print(f"means over the {len(rows)} of {len(chosen)} pictures that every format can reach:")
    print(", ".join(f"{name} {np.mean([row[name] for row in rows]):,.0f}" for name in rows[0]))
    shares = [row["svd"] / row["WebP"] for row in rows]
    print(f"svd is {min(shares):.0%} to {max(shares):.0%} of WebP's size, picture by picture")


if __name__ == "__main__":
    main()
