"""What a template's texture may owe to its pictures, and so share with any stranger pictured alike.

Everything here is measured on coarse texture, as bands (b, p, w) of p templates, and in units of
one picture's squared length. `mean` (b, w) is that of so many `people`, each template included.
"""

import numpy as np

from eigengate.recognition.linear import squares
from eigengate.recognition.sample import Floats
from eigengate.vision.features.texture import LAYOUT

# Two people's cosine when each has one picture, in an identical pose and light. Pictures that vary
# make a shorter template, and it falls by this much for each unit of squared length that is lost.
_POSED, _POSED_A_LENGTH = 0.61, 0.55


def cosines(bands: Floats, mean: Floats, people: Floats | int) -> Floats:
    """(b, p) each one's mean cosine with the others, with nothing subtracted."""
    share = 1 / np.maximum(people, 2)
    with_others: Floats = (bands @ mean[..., None])[..., 0] - share * squares(bands)[..., 0]
    return with_others / ((1 - share) * 2 * LAYOUT.cells_a_band)


def by_all_cells(bands: Floats, mean: Floats) -> Floats:
    """(p, cells · size) what a single picture has in every cell alike, such as grain or shading."""
    shape = (*bands.shape[:2], LAYOUT.cells_a_band, LAYOUT.coarse_cell)
    common = _singleness(bands)[:, None] * (bands - mean[:, None]).reshape(shape).mean(axis=(0, 2))
    return np.tile(common, len(bands) * LAYOUT.cells_a_band)


def with_strangers(bands: Floats, mean: Floats, people: Floats | int, usual: float) -> Floats:
    """(p,) the cosine, once `mean` is subtracted, of a stranger who is pictured like each template.

    That stranger is as like the gallery as the template is, and more like the template. The
    gallery's own people have the `usual` cosine.
    """
    length, single = _length(bands), _singleness(bands)
    others = cosines(bands, mean, people).mean(axis=0)
    alike = np.maximum(_POSED - _POSED_A_LENGTH * (1 - length), others)
    # A person's own looks may explain a little of the distance between them and the gallery.
    alike -= (2 * (usual - others)).clip(0, 0.04 * (1 - single))
    # Products with the mean: the template's, the stranger's and its own.
    ours, theirs = (others + (x - others) / people for x in (length, alike))
    own = _length(mean[:, None])
    lengths = (length - 2 * ours + own) * (1 - 2 * theirs + own)
    cosine = (alike - ours - theirs + own) / np.sqrt(np.maximum(lengths, 1e-6))
    # Removing what is shared `by_all_cells` has rid a single picture of half of this.
    return np.asarray(cosine.clip(0, 1) * (1 - single / 2), np.float32)


def band_weights(bands: Floats, mean: Floats, people: Floats | int) -> Floats:
    """(b, p, 1). A single picture's band that is far less like a face than the rest is covered."""
    each = cosines(bands, mean, people)
    short = _singleness(bands) * (np.median(each, axis=0) - each)
    return np.asarray(np.interp(short, (0.05, 0.14), (1, 0)), np.float32)[..., None]


def _length(bands: Floats) -> Floats:
    """(p,) squared. Each cell of one picture holds two vectors of length 1."""
    length: Floats = squares(bands)[..., 0].mean(axis=0) / (2 * LAYOUT.cells_a_band)
    return length


def _singleness(bands: Floats) -> Floats:
    """(p,) 1 for a template of one picture or its copies, down to 0 for one of varied pictures."""
    return np.asarray(np.interp(_length(bands), (0.85, 1), (0, 1)), np.float32)
