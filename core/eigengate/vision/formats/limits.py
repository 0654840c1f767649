"""What one picture may cost."""

from eigengate.vision.errors import Flaw, PictureError

MAX_BYTES = 32 << 20
MAX_PIXELS = 120_000_000
FRAME_PIXELS = 4096 * 2160
MAX_SIDE = 65_535
MAX_MEMORY = 512 << 20
MAX_SECONDS = 10


def too_large(message: str) -> PictureError:
    return PictureError(Flaw.TOO_LARGE, message)


def allowance(pixels: int, size: int) -> tuple[int, float]:
    """The bytes and processor seconds for a file of that size. No photograph needs half of them."""
    memory = (16 << 20) + 32 * pixels + 8 * size
    return min(memory, MAX_MEMORY), min(1 + (pixels + size) / 2e6, MAX_SECONDS)
