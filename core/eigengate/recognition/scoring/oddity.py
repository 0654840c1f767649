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
# Two people's kinship when each has one picture, in an identical pose and light. Pictures that vary
# make a shorter template, and it falls by this much for each unit of squared length that is lost.
_POSED, _POSED_A_LENGTH = 0.61, 0.55
# A person's own looks may explain this much of the distance between them and the gallery.
_SLACK = 0.04
# Removing what is `common` to its cells rids a single picture of this share of what it had shared.
_LEVELLED = 0.5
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


def shared(bands: Floats, mean: Floats, people: Floats | int, usual: float) -> Floats:
    """(p,) the cosine, once `mean` is subtracted, of a stranger who is pictured like each template.

    That stranger is as akin to the gallery as the template is, and more so to the template. The
    gallery's own people have the `usual` kinship.
    """
    length = squares(bands)[..., 0].mean(axis=0) / _BAND
    others, single = kinships(bands, mean, people).mean(axis=0), singleness(bands)
    alike = np.maximum(_POSED - _POSED_A_LENGTH * (1 - length), others)
    alike -= (2 * (usual - others)).clip(0, _SLACK * (1 - single))
    # Products with the mean: the template's, the stranger's and its own.
    ours, theirs = (others + (x - others) / people for x in (length, alike))
    own = squares(mean).mean() / _BAND
    lengths = (length - 2 * ours + own) * (1 - 2 * theirs + own)
    cosine = (alike - ours - theirs + own) / np.sqrt(np.maximum(lengths, 1e-6))
    return np.asarray(cosine.clip(0, 1) * (1 - _LEVELLED * single), np.float32)


def trust(kinship: Floats, single: Floats) -> Floats:
    """(b, p, 1) the weight of each band. One far less like a face than the rest is covered."""
    short = single * (np.median(kinship, axis=0) - kinship)
    return np.asarray(np.interp(short, (_DOUBTED, _IGNORED), (1, 0)), np.float32)[..., None]
