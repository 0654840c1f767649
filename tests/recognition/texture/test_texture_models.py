"""Texture models on real faces, where photographs of different kinds share a gallery."""

import cv2
import numpy as np
import pytest
from PIL import Image

from eigengate.recognition import archive
from eigengate.recognition.fitting import fit
from eigengate.recognition.sample import Sample
from eigengate.recognition.search.matcher import Matcher
from eigengate.recognition.settings import GallerySettings
from eigengate.recognition.verdicts import Judge
from eigengate.vision.features import texture
from eigengate.vision.features.chip import Chip
from tests.support.faces import split

TEXTURE = texture.Texture().extractor("cropped")


def describe(file, close_up=False, spoil=np.asarray):
    pixels = spoil(np.asarray(Image.open(file))).clip(0, 255).astype(np.uint8)
    pixels = pixels[35:100, 18:74] if close_up else pixels
    chip = cv2.resize(pixels, texture.SHAPE[::-1], interpolation=cv2.INTER_AREA)
    return np.append(texture.describe(chip), np.float32([Chip(chip).clarity, 0]))


def sample(people, first=0):
    rows = np.array([row for faces in people.values() for row in faces], np.float16)
    counts = np.array([len(faces) for faces in people.values()])
    return Sample(first + np.arange(len(people)), np.cumsum(counts) - counts, rows)


@pytest.fixture(scope="module")
def enrolled(orl):
    return {name: [describe(file) for file in files] for name, files in split(orl, 12)[0].items()}


@pytest.mark.parametrize("late", [False, True])
def test_sharing_a_camera_with_one_person_does_not_make_a_stranger_them(orl, enrolled, late):
    lone = {"s40": [describe(file, close_up=True) for file in orl["s40"][:5]]}
    matcher = Matcher.of(
        fit(sample(enrolled if late else enrolled | lone), GallerySettings(), TEXTURE, 1)
    )
    if late:
        matcher = matcher.updated([], sample(lone, first=12))
    strangers = [file for name, files in orl.items() if name != "s40" for file in files]
    admitted = [f for f in strangers if Judge(matcher).identify(describe(f, True), 1).key == 12]
    assert len(admitted) <= 0.01 * len(strangers)
    own = Judge(matcher).identify(describe(orl["s40"][0], True), 1)
    assert own.candidates[0].key == 12 and (late or own.key == 12)


def test_late_people_score_as_fitted_ones_do(orl, enrolled):
    matcher = Matcher.of(
        archive.loads(archive.dumps(fit(sample(enrolled), GallerySettings(), TEXTURE, 1)))
    )
    again = matcher.updated([0], sample({"s5": enrolled["s5"]}))
    probe = describe(orl["s5"][8])
    scores = [Judge(each).verify(probe, 0).candidates[0].score for each in (matcher, again)]
    assert scores[0] == pytest.approx(scores[1], abs=0.01)


def shaded(pixels):
    return pixels * np.linspace(0.2, 1.1, pixels.shape[1])


def shaken(pixels):
    return cv2.blur(pixels, (9, 1))


def grainy(pixels):
    return pixels + np.random.default_rng(0).normal(0, 25, pixels.shape)


def masked(pixels):
    cloth = np.random.default_rng(0).integers(0, 256, (9, 23))
    return np.vstack([pixels[:76], np.kron(cloth, np.ones((4, 4)))])


@pytest.mark.parametrize("spoil", [shaded, shaken, grainy, masked])
def test_one_odd_picture_does_not_admit_strangers_who_look_odd_too(orl, enrolled, spoil):
    odd = {
        name: describe(files[0], spoil=spoil) for name, files in orl.items() if name not in enrolled
    }
    admitted = []
    for holder in list(odd)[:6]:
        key = list(people := enrolled | {holder: [odd[holder]]}).index(holder)
        model = fit(sample(people), GallerySettings(), TEXTURE, 1)
        judge = Judge(Matcher.of(model))
        admitted += [
            judge.verify(odd[name], key).verdict == "match" for name in odd.keys() - {holder}
        ]
    assert np.mean(admitted) <= 0.01


def nearer(pixels):
    return pixels[8:-4, 5:-5]


@pytest.mark.parametrize("others", [2, 4, 12])
@pytest.mark.parametrize("spoil", [nearer, shaded, masked])
def test_several_pictures_from_another_camera_admit_no_strangers_at_it(orl, spoil, others):
    badges = {name: [describe(files[0], True)] for name, files in list(orl.items())[:others]}
    at_door = {
        name: [describe(file, spoil=spoil) for file in files[:3]]
        for name, files in list(orl.items())[12:]
        if files
    }
    admitted = []
    for holder in list(at_door)[:5]:
        key = list(people := badges | {holder: at_door[holder]}).index(holder)
        model = fit(sample(people), GallerySettings(), TEXTURE, 1)
        judge, strangers = Judge(Matcher.of(model)), at_door.keys() - {holder}
        admitted += [judge.verify(x, key).verdict == "match" for s in strangers for x in at_door[s]]
    assert np.mean(admitted) <= 0.01
