import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from eigengate.vision.extractor import Features, Framing
from eigengate.vision.extractors import Vision
from eigengate.vision.finding import roll
from eigengate.vision.networks import runtime


def saved(image):
    out = io.BytesIO()
    image.save(out, "BMP")
    return out.getvalue()


def found(pipeline, data):
    return pipeline.find(data).faces


def rolled(image, degrees, **options):
    return image.rotate(-degrees, Image.BICUBIC, **options)


def framed(head):
    canvas = Image.new("L", (300, 300), 60)
    canvas.paste(head.resize((138, 168)), (81, 66))
    return canvas


def embedding(pipeline, face):
    vector = pipeline.features(face)[:-2]
    return vector / np.linalg.norm(vector)


def likeness(one, other):
    return np.corrcoef(one, other)[0, 1]


@pytest.fixture(scope="module")
def detecting(weighted):
    return weighted.choose(Framing.DETECT, Features.AUTO)


@pytest.fixture(scope="module")
def cropping(weighted):
    return weighted.choose(Framing.CROPPED, Features.AUTO)


@pytest.fixture(scope="module")
def portraits(shared):
    return [Image.open(path) for path in sorted(shared.glob("data/london/*/*_08.jpg"))[:4]]


@pytest.mark.parametrize("degrees", [-17, 6, 13])
def test_symmetry_follows_a_roll(heads, degrees):
    for head in heads:
        before, after = (
            roll.of_symmetry(np.asarray(rolled(framed(head), by).crop((90, 100, 210, 220))))
            for by in (0, degrees)
        )
        assert after - before == pytest.approx(degrees, abs=3)


def test_a_blank_square_has_a_finite_roll():
    assert np.isfinite(roll.of_symmetry(np.zeros((70, 70), np.uint8)))


@pytest.mark.parametrize("quarters", range(4))
def test_a_quarter_turn_is_undone_exactly(quarters):
    pixels = np.arange(35, dtype=np.uint8).reshape(5, 7)
    upright, _ = roll.undone(np.rot90(pixels, -quarters).copy(), roll.rounded(90 * quarters - 3, 8))
    assert np.array_equal(upright, pixels)


@pytest.mark.parametrize("degrees", [-20, 15])
def test_without_weights_a_leaning_face_is_most_like_itself(heads, degrees):
    pipeline = Vision(None).choose(Framing.DETECT, Features.TEXTURE)
    upright = [pipeline.features(found(pipeline, saved(framed(head)))[0]) for head in heads]
    for own, head in enumerate(heads):
        (face,) = found(pipeline, saved(rolled(framed(head), degrees, fillcolor=60)))
        likenesses = [likeness(pipeline.features(face), other) for other in upright]
        assert np.argmax(likenesses) == own
        assert likenesses[own] > 0.65
        assert abs(roll.of_landmarks(face.landmarks)) <= 8


@pytest.mark.parametrize("degrees", [28, 50, 90, 133, 180, 217, 270, 301])
def test_a_face_is_found_upright_at_any_roll(detecting, portraits, degrees):
    portrait = portraits[degrees % 4]
    (upright,) = found(detecting, saved(portrait))
    (face,) = found(detecting, saved(rolled(portrait, degrees, fillcolor="white")))
    assert embedding(detecting, face) @ embedding(detecting, upright) > 0.9
    assert abs(roll.of_landmarks(face.landmarks)) <= 8
    x, y, width, height = vars(face.box).values()
    assert x < 320 < x + width
    assert y < 320 < y + height
    assert 0.7 < width * height / (upright.box.width * upright.box.height) < 1.4
    restored = detecting.restore(detecting.keep(face))
    assert np.array_equal(detecting.features(restored), detecting.features(face))


def test_each_face_in_a_group_has_its_own_roll(detecting, portraits):
    group = Image.new("RGB", (800, 800))
    for at, degrees in enumerate((0, 95, 180, -50)):
        tile = rolled(portraits[at].resize((400, 400)), degrees, fillcolor="white")
        group.paste(tile, (at % 2 * 400, at // 2 * 400))
    faces = sorted(found(detecting, saved(group)), key=lambda f: (f.box.y // 400, f.box.x))
    for face, portrait in zip(faces, portraits, strict=True):
        (alone,) = found(detecting, saved(portrait))
        assert embedding(detecting, face) @ embedding(detecting, alone) > 0.85


def test_small_faces_are_found_in_a_sideways_frame(detecting, portraits):
    frame = Image.new("RGB", (1280, 720), "grey")
    for at, portrait in enumerate(portraits):
        frame.paste(portrait.resize((130, 130)), (100 + 300 * at, 80 + 120 * at))
    faces = found(detecting, saved(rolled(frame, 90, expand=True)))
    for face, portrait in zip(sorted(faces, key=lambda f: f.box.y), portraits, strict=True):
        (alone,) = found(detecting, saved(portrait))
        assert embedding(detecting, face) @ embedding(detecting, alone) > 0.6


def test_a_clear_upright_probe_costs_one_scan_and_one_alignment(detecting, portraits, monkeypatch):
    runs, run = [], runtime.run
    monkeypatch.setattr(runtime, "run", lambda *args, **kw: runs.append(1) or run(*args, **kw))
    assert detecting.find(saved(portraits[0])).total == 1
    assert len(runs) == 2


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_turned_crop_gives_the_upright_pixels(cropping, heads, degrees):
    (face,) = found(cropping, saved(rolled(heads[0], degrees, expand=True)))
    assert np.array_equal(face.crop, heads[0])
    restored = cropping.restore(cropping.keep(face))
    assert np.array_equal(cropping.features(restored), cropping.features(face))


@pytest.mark.parametrize("folder", ["orl", "yaleb", "sunglasses", "scarf"])
def test_an_upright_crop_keeps_its_pixels(cropping, shared, folder):
    paths = sorted(shared.glob(f"data/{folder}/*/*"))
    for path in paths[:: len(paths) // 12]:
        assert np.array_equal(found(cropping, path.read_bytes())[0].crop, Image.open(path))


@pytest.mark.parametrize("quarters", range(4))
def test_a_face_stored_with_no_regard_to_roll_is_restored_upright(detecting, portraits, quarters):
    (face,) = found(detecting, saved(portraits[0]))
    stored = replace(face, crop=np.rot90(face.crop, quarters).copy(), placed_by="yunet")
    restored = detecting.restore(detecting.keep(stored))
    assert embedding(detecting, restored) @ embedding(detecting, face) > 0.9
