"""Solvers, thresholds, the update step and the pictures of a model, through the SDK."""

import io

import numpy as np
import pytest
from PIL import Image

from eigengate.client import EigengateError, Solver
from tests.support.faces import THESIS, accuracy, enroll_all, split


@pytest.fixture
def staff(client, gallery_name, orl):
    gallery = client.create_gallery(gallery_name, **THESIS)
    enroll_all(gallery, split(orl, 8)[0])
    yield gallery
    client.delete_gallery(gallery_name)


def grey(png):
    return np.asarray(Image.open(io.BytesIO(png)), float)


def speckled(path, seed, strength=3):
    pixels = np.asarray(Image.open(path), float)
    noise = np.random.default_rng(seed).normal(0, strength, pixels.shape)
    return np.clip(pixels + noise, 0, 255).astype(np.uint8)


def test_the_default_method_is_the_metric_at_a_chosen_rank(staff, orl):
    model = staff.train()
    assert (model.settings.method, model.settings.rank) == ("metric", 0)
    assert 1 <= model.rank < model.faces
    assert accuracy(staff, split(orl, 8)[1]) >= 0.9


def test_the_metric_works_with_one_picture_a_person(client, gallery_name, orl):
    gallery = client.create_gallery(gallery_name, **THESIS)
    enrolled, probes = split(orl, 8)
    enroll_all(gallery, {name: files[:1] for name, files in enrolled.items()})
    assert gallery.train().rank == 7
    assert accuracy(gallery, probes) >= 0.7


@pytest.mark.parametrize("solver", list(Solver))
def test_a_gallery_and_a_compress_call_pick_a_solver(client, staff, orl, solver):
    model = staff.train(method="nmf", rank=8, solver=solver)
    assert model.settings.solver is solver
    assert model.iterations > 0 and model.stop and model.relative_error < 0.3
    small = client.compress(orl["s5"][0], method="nmf", rank=8, solver=solver)
    assert small.iterations > 0 and small.stop and small.psnr > 22


def test_the_equal_error_threshold_is_laxer(staff):
    strict = staff.train(method="svd")
    assert staff.train(threshold="equal_error").threshold < strict.threshold


def test_nothing_is_adopted_by_default(staff, orl):
    seen = staff.identify(speckled(orl["s5"][0], 0))
    assert (seen.person_id, seen.faces[0].adopted, staff.person("s5").faces) == ("s5", False, 5)


def test_adopted_faces_are_marked_capped_and_removed_together(staff, orl):
    before = staff.train(method="svd", adopt=True).revision
    assert not staff.identify(orl["s5"][0]).faces[0].adopted
    adopted = [staff.identify(speckled(orl["s5"][0], n)).faces[0].adopted for n in range(12)]
    assert adopted == [True] * 10 + [False] * 2
    assert [face.adopted for face in staff.faces("s5")] == [False] * 5 + [True] * 10
    assert staff.info().revision == before + 10

    assert staff.delete_adopted_faces("s6") == 0
    assert staff.delete_adopted_faces() == 10
    assert staff.person("s5").faces == 5


def test_a_stranger_cannot_morph_in_by_small_steps(staff, orl):
    staff.train(method="svd", adopt=True)
    known, stranger = (np.asarray(Image.open(orl[name][0]), float) for name in ("s5", "s2"))
    shares = np.linspace(0.1, 1, 10)
    seen = [staff.identify((known + x * (stranger - known)).astype(np.uint8)) for x in shares]
    adopted = [one.faces[0].adopted for one in seen]
    assert adopted[0] and not any(adopted[5:])
    assert seen[-1].verdict != "match"


@pytest.mark.parametrize("method", ["metric", "svd", "nmf"])
def test_the_model_is_drawn(staff, orl, method):
    model = staff.train(method=method)
    probe = orl["s5"][0]
    drawn = staff.model_pictures(count=4, picture=probe)
    faces = [np.asarray(Image.open(f), float) for fs in split(orl, 8)[0].values() for f in fs]
    np.testing.assert_allclose(grey(drawn.mean), np.mean(faces, axis=0), atol=0.51)
    assert [np.ptp(grey(image)) for image in drawn.basis] == [255] * 4
    assert len(drawn.spectrum) == model.rank and drawn.spectrum == sorted(drawn.spectrum)[::-1]
    original = np.asarray(Image.open(probe), float)
    assert np.std(grey(drawn.reconstruction) - original) < np.std(grey(drawn.mean) - original)


def test_an_empty_gallery_has_nothing_to_draw(client, gallery_name):
    with pytest.raises(EigengateError, match="no fitted faces"):
        client.create_gallery(gallery_name, **THESIS).model_pictures()
