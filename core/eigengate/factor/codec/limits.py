"""What bounds the memory and the work of coding a picture."""

from eigengate.factor.errors import FactorError

MAX_PIXELS = 4096 * 4096
MAX_SIDE = 16384
MAX_TOKENS = 1 << 24
MAX_BYTES = 1 << 26
# Multiplications in the product of whole-picture factors.
_MAX_PRODUCT = 1 << 35


def max_rank(height: int, width: int, planes: int) -> int:
    """The highest whole-picture rank. Its factors take at most half of MAX_TOKENS."""
    by_tokens = MAX_TOKENS // (2 * planes * (height + width + 64))
    return min(height, width, _MAX_PRODUCT // (height * width * planes), by_tokens)


def check_size(height: int, width: int, reason: str = "PICTURE_TOO_LARGE") -> None:
    if height * width > MAX_PIXELS or max(height, width) > MAX_SIDE:
        raise FactorError(
            reason,
            f"a picture of {width} × {height} is too large: "
            f"the limits are {MAX_PIXELS:,} pixels and {MAX_SIDE:,} a side",
        )


def damaged(cause: str) -> FactorError:
    return FactorError("BAD_COMPRESSED_DATA", f"cannot decompress: {cause}")
