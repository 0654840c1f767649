"""Generated features with the structure of faces: a common part, a person's part and noise."""

import numpy as np

from eigengate.recognition.sample import Sample
from eigengate.vision.extractor import Extractor, Features

PIXELS = Extractor("cropped/pixels", Features.PIXELS, 400)


def features(person, count, seed=0, size=400):
    common = np.random.default_rng(0).uniform(90, 160, size)
    own = np.random.default_rng([1, person]).normal(0, 20, size)
    noise = np.random.default_rng([2, person, seed]).normal(0, 4, (count, size))
    return np.clip(common + own + noise, 0, 255).astype(np.float32)


def generated(people, each, first=0):
    keys = np.arange(first, first + people)
    rows = np.vstack([np.zeros((0, 400)), *(features(key, each) for key in keys)])
    return Sample(keys, np.arange(people) * each, rows.astype(np.float16))
