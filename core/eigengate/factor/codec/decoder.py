"""Bytes back to pixels."""

import numpy as np

from eigengate.factor.codec import checkpoints
from eigengate.factor.codec.blocks import Layout
from eigengate.factor.codec.container import Factors, unpack
from eigengate.factor.codec.exact import Pixels
from eigengate.factor.codec.plain_tiles import render_plain_tiles
from eigengate.factor.codec.pyramid import Pyramid, render_pyramid
from eigengate.factor.codec.whole import render_whole


def decompress(data: bytes, *, checkpoint: checkpoints.Checkpoint | None = None) -> Pixels:
    """The uint8 pixels, H x W or H x W x 3, of bytes that `compress` made.

    `checkpoint` is called between steps, and may raise to stop the work.
    """
    with checkpoints.calling(checkpoint):
        pixels = render(unpack(data))
    return np.ascontiguousarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)


def render(factors: Factors) -> Pixels:
    """The picture, H x W x planes, that the factors stand for."""
    if isinstance(factors, Pyramid):
        return render_pyramid(factors)
    return render_plain_tiles(factors) if factors.layout is Layout.TILES else render_whole(factors)
