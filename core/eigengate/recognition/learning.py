"""What each kind of features is asked to learn from a gallery, and what it gives back."""

from dataclasses import dataclass

from eigengate.recognition.calibration.holdout import Fold
from eigengate.recognition.calibration.impostors import ImpostorScores
from eigengate.recognition.factorizing import Factorized
from eigengate.recognition.scoring.recognizer import Recognizer


@dataclass(frozen=True)
class Learning:
    """`folds` hold scores of held-out faces, from a sample of so many `people`. `prior` is what is
    known of impostors' scores without them."""

    recognizer: Recognizer
    factorized: Factorized
    prior: ImpostorScores | None
    folds: list[Fold]
    people: int
