import cv2
import numpy as np
import pytest
from PIL import Image

from eigengate.vision.features import texture


def chip(path):
    return cv2.resize(
        np.asarray(Image.open(path)), texture.SHAPE[::-1], interpolation=cv2.INTER_AREA
    )


def likeness(a, b):
    x, y = texture.describe(a.astype(np.uint8)), texture.describe(b.astype(np.uint8))
    return x @ y / np.sqrt((x @ x) * (y @ y))


def test_side_light_changes_less_than_a_change_of_person(orl):
    face, other = chip(orl["s5"][0]), chip(orl["s6"][0])
    assert likeness(face, face * np.linspace(0.15, 1, texture.SHAPE[1])) > 0.85
    assert likeness(face, other) < 0.7


def test_covering_the_mouth_leaves_the_top_band_alone(orl):
    face = chip(orl["s5"][0])
    covered = face.copy()
    covered[54:] = np.random.default_rng(0).integers(0, 255, covered[54:].shape)
    a, b = (
        texture.describe(x)[: texture.LAYOUT.views[0]].reshape(texture.LAYOUT.bands, -1)
        for x in (face, covered)
    )
    top, *_, bottom = np.vecdot(a, b) / np.vecdot(a, a)
    assert top > 0.85 and bottom < 0.5


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_blank_chip_has_finite_features(level):
    features = texture.describe(np.full(texture.SHAPE, level, np.uint8))
    assert features.shape == (sum(texture.LAYOUT.views),) and features.dtype == np.float32
    assert np.isfinite(features).all()
