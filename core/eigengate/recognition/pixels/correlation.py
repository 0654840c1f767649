"""Recognition for a gallery too small to learn from.

A basis fitted to two people makes everyone look like one of them, and they offer no impostors to
calibrate on. So they are compared in full, by a measure whose spread among impostors is known.
"""

from dataclasses import dataclass

from eigengate.recognition.linear import stretch
from eigengate.recognition.pixels.recognizer import PixelRecognizer, standard
from eigengate.recognition.sample import Floats, Sample
from eigengate.recognition.scoring.recognizer import Probes, Templates


@dataclass(frozen=True)
class Correlation(PixelRecognizer):
    def probes(self, features: Floats) -> Probes:
        whole = standard(features)
        return Probes(whole, whole)

    def templates(self, sample: Sample, *, whole: bool) -> Templates:
        rows = standard(sample.features.astype("float32"))
        return Templates(rows, sample.starts, whole)

    def scores(self, probes: Probes, templates: Templates) -> Floats:
        return stretch(templates.best(probes.whole @ templates.rows.T))

    def sketched(self) -> int:
        return 0
