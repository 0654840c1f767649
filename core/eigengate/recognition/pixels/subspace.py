"""The thesis's two recognizers: the nearest face in a subspace (ch. 1 §4, ch. 4 §3.2)."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from eigengate.factor.robust import RobustCoder
from eigengate.recognition.linear import squares, stretch, unit
from eigengate.recognition.pixels.recognizer import PixelRecognizer
from eigengate.recognition.sample import Floats, Sample
from eigengate.recognition.scoring.recognizer import Probes, Templates


@dataclass(frozen=True)
class SpaceProbes(Probes):
    """length: (m, 1) the squared distance to the mean face.
    variation: (m, 1) the squared length of each picture about its own mean.
    covers: by row, the (d,) entries that seem to be hidden.
    """

    length: Floats
    variation: Floats
    covers: dict[int, NDArray[np.bool_]]

    def relative(self, distances: Floats) -> Floats:
        """The logarithm of squared distances over each picture's own variation, without which
        all dim pictures would be near to each other."""
        logarithms: Floats = np.log(np.maximum(distances, 0) / self.variation + 1e-3)
        return logarithms

    @property
    def remoteness(self) -> Floats:
        """(m, 1) the logarithm of the relative squared distance to face space."""
        return self.relative(self.length - squares(self.coding))


@dataclass(frozen=True)
class FaceSpace(PixelRecognizer):
    """The plane through `mean` (d,) along the orthonormal rows of `basis` (k, d).

    `face_limit` is the thesis's ε1, on the scale of `remoteness`.
    """

    mean: Floats
    basis: Floats
    face_limit: float

    def probes(self, features: Floats) -> SpaceProbes:
        whole = features - self.mean
        sums = features @ self._ones
        variation = np.maximum(squares(features) - sums * sums, 1.0)
        return SpaceProbes(whole @ self.basis.T, whole, squares(whole), variation, {})

    @cached_property
    def _ones(self) -> Floats:
        return np.full((len(self.mean), 1), len(self.mean) ** -0.5, np.float32)

    def sketched(self) -> int:
        return len(self.basis)

    def is_face(self, probes: SpaceProbes) -> bool:
        return bool(probes.remoteness[0, 0] <= self.face_limit)

    def _rows(self, sample: Sample, whole: bool) -> Floats:
        centred: Floats = sample.features - self.mean
        return centred if whole else centred @ self.basis.T


class Eigenfaces(FaceSpace):
    """Euclidean distance from the probe to each face as the basis redraws it.

    That is the distance between codings, with the probe's distance to face space added in squares.
    """

    def templates(self, sample: Sample, *, whole: bool) -> Templates:
        rows = self._rows(sample, whole)
        # -|z - t|² = 2 z·t - |t|² - |z|², so |t|² rides along as a last column.
        return Templates(np.hstack([2 * rows, squares(rows)]), sample.starts, whole)

    def scores(self, probes: SpaceProbes, templates: Templates) -> Floats:
        z, rows = probes.whole if templates.whole else probes.coding, templates.rows
        distances = probes.length - templates.best(z @ rows[:, :-1].T - rows[:, -1])
        return -probes.relative(distances)


class Parts(FaceSpace):
    """Cosine between least-squares codings on W, under the metric WᵀW.

    Parts overlap, so the plain cosine of codings counts shared pixels twice and gets worse with
    the rank. Under WᵀW it is the cosine in any orthonormal basis of W's span, which `basis` is.

    A partly covered probe is compared on its visible entries alone (docs/thesis.md).
    """

    @cached_property
    def _coder(self) -> RobustCoder:
        return RobustCoder(self.basis)

    def probes(self, features: Floats) -> SpaceProbes:
        plain = super().probes(features)
        covers = self._coder.covers(plain.whole, plain.coding)
        return replace(plain, covers=covers)

    def templates(self, sample: Sample, *, whole: bool) -> Templates:
        return Templates(unit(self._rows(sample, whole)), sample.starts, whole)

    def scores(self, probes: SpaceProbes, templates: Templates) -> Floats:
        z = probes.whole if templates.whole else probes.coding
        cosines = z @ templates.rows.T / np.sqrt(probes.length + np.float32(1e-12))
        for row, cover in probes.covers.items():
            cosines[row] = self._visible_cosines(probes.whole[row], cover, templates)
        return stretch(templates.best(cosines))

    def _visible_cosines(self, z: Floats, cover: NDArray[np.bool_], templates: Templates) -> Floats:
        """(rows,) cosines over the entries outside `cover`, with the mean face projected out.

        On what is left of a face, being dimmer or brighter than the mean would outweigh the rest.
        """
        rows, visible = templates.rows, ~cover
        mean = unit(self.mean * visible)
        z = z * visible
        directions = np.stack([unit(z - (z @ mean) * mean), mean])
        if templates.whole:
            lengths = np.einsum("nd,nd,d->n", rows, rows, visible.astype(np.float32))
        else:
            hidden = self.basis.compress(cover, axis=1)
            lengths = np.vecdot(rows - rows @ (hidden @ hidden.T), rows)
            directions = directions @ self.basis.T
        along, brightness = directions @ rows.T
        cosines: Floats = along / np.sqrt(np.maximum(lengths - brightness**2, 1e-4))
        return cosines.clip(-1, 1)
