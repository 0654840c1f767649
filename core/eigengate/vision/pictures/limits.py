"""What one picture may cost."""

from collections.abc import Iterator

from eigengate.vision.errors import Flaw, PictureError

MAX_BYTES = 32 << 20
MAX_PIXELS = 120_000_000
MAX_SIDE = 65_535
MAX_MEMORY = 448 << 20
# Chunks, segments, strips and the like, each of which is a step in Python.
MAX_PARTS = 100_000


def too_large(message: str) -> PictureError:
    return PictureError(Flaw.TOO_LARGE, message)


def too_many_parts() -> PictureError:
    return too_large(f"the file is split into more parts than the limit of {MAX_PARTS:,}")


def parts() -> Iterator[int]:
    """Counts the steps of a walk through a file, and refuses the file after too many."""
    yield from range(MAX_PARTS)
    raise too_many_parts()
