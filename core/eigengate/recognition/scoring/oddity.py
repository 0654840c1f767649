"""What a template's texture may owe to its pictures, and so share with any stranger pictured alike.

Everything here is measured on coarse texture, as bands (b, p, w) of p templates. Two faces'
*kinship* is their cosine with nothing subtracted.
"""

import numpy as np

from eigengate.recognition.linear import squares
from eigengate.recognition.sample import Floats
from eigengate.vision import texture

_BAND = 2 * texture.CELLS_A_BAND  # The squared length of one picture's band.
# The mean of pictures that vary is shorter than this, as a share of one picture's squared length.
_VARIED = 0.85
# Kinship between people who are photographed in one way, and in an identical pose and light.
_USUAL, _POSED = 0.44, 0.61
# A template whose kinship with the others is this far below the gallery's is isolated.
_SLACK = 0.05
_ISOLATION_COST, _SINGLE_COST, _HIGHEST_SINGLE_COST = 55.0, 30.0, 2.1
# A single picture's band that falls this far below its others is doubted, and then ignored.
_DOUBTED, _IGNORED = 0.05, 0.14


def kinships(bands: Floats, mean: Floats, people: Floats | int) -> Floats:
    """(b, p) each one's kinship with the others, if `mean` (b, w) is of `people`, them included."""
    share = 1 / np.maximum(people, 2)
    with_others: Floats = (bands @ mean[..., None])[..., 0] - share * squares(bands)[..., 0]
    return with_others / ((1 - share) * _BAND)


def singleness(bands: Floats) -> Floats:
    """(p,) 1 for a template of one picture or its copies, down to 0 for one of varied pictures."""
    length: Floats = squares(bands)[..., 0].mean(axis=0) / _BAND
    return ((length - _VARIED) / (1 - _VARIED)).clip(0, 1)


def common(bands: Floats, mean: Floats) -> Floats:
    """(p, cells · size) what a single picture has in every cell alike, such as grain or shading."""
    cells = (bands - mean[:, None]).reshape(*bands.shape[:2], texture.CELLS_A_BAND, texture.CELL)
    shared = singleness(bands)[:, None] * cells.mean(axis=(0, 2))
    return np.tile(shared, len(bands) * texture.CELLS_A_BAND)


def offsets(kinship: Floats, single: Floats, usual: float) -> Floats:
    """(p,) what strangers who are pictured like each template gain against it.

    A template may be unlike the gallery, whose kinship is `usual`. And one picture keeps the pose,
    light and expression that several would average out.
    """
    mean = kinship.mean(axis=0)
    isolated = _ISOLATION_COST * (max(usual, _USUAL) - _SLACK - mean)
    posed = (_SINGLE_COST * single * (_POSED - mean)).clip(0, _HIGHEST_SINGLE_COST)
    return np.asarray(np.maximum(isolated, posed), np.float32)


def trust(kinship: Floats, single: Floats) -> Floats:
    """(b, p, 1) the weight of each band. One far less like a face than the rest is covered."""
    short = single * (np.median(kinship, axis=0) - kinship)
    return np.asarray(np.interp(short, (_DOUBTED, _IGNORED), (1, 0)), np.float32)[..., None]
