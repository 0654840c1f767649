import io
import itertools
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageFilter

from eigengate.vision.errors import ExtractorMissing, Flaw
from eigengate.vision.extractor import Features, Framing
from eigengate.vision.extractors import Vision


def saved(image, format="PNG", **options):
    out = io.BytesIO()
    image.save(out, format, **options)
    return out.getvalue()


def scene(size, *placed):
    """Each of `placed` is a head, its left, its top and its width."""
    canvas = Image.new("L", size, 60)
    for head, x, y, width in placed:
        canvas.paste(head.resize((width, width * 112 // 92)), (x, y))
    return canvas


def detecting(vision):
    return vision.choose(Framing.DETECT, Features.AUTO)


def found(pipeline, data, **how):
    return pipeline.find(data, **how).faces


def likeness(one, other):
    return np.corrcoef(one, other)[0, 1]


def lies_on(box, x, y, width):
    centred = x < box.x + box.width / 2 < x + width and y < box.y + box.height / 2 < y + 1.2 * width
    return centred and 0.6 * width < box.width < 1.3 * width


def test_cropped_pixels_are_the_picture(heads):
    pipeline = Vision(None).choose(Framing.CROPPED, Features.PIXELS)
    (face,) = found(pipeline, saved(heads[0]))
    assert np.array_equal(pipeline.features(face), np.ravel(heads[0]))


@pytest.mark.parametrize("scale", [0.5, 1, 8])
def test_finds_a_face_that_fills_the_frame(vision, heads, scale):
    for head in heads:
        (face,) = found(detecting(vision), saved(head.resize((int(92 * scale), int(112 * scale)))))
        assert detecting(vision).measure(face).flaw is None


@pytest.mark.parametrize("width", [260, 2000])
def test_finds_a_face_in_a_huge_photo(vision, heads, width):
    photo = scene((6000, 4000), (heads[0], 3000, 900, width))
    (face,) = found(detecting(vision), saved(photo, "JPEG"))
    assert lies_on(face.box, 3000, 900, width)
    assert detecting(vision).measure(face).flaw is None
    assert 150 < max(face.crop.shape) <= 210


def test_finds_everyone_in_a_group_largest_first(vision, heads):
    places = [(40 + 250 * at, 100 * at + 50, w) for at, w in enumerate((200, 130, 90, 66, 48))]
    photo = scene((1400, 900), *[(h, *p) for h, p in zip(heads, places, strict=False)])
    faces = found(detecting(vision), saved(photo))
    assert [lies_on(f.box, *p) for f, p in zip(faces, places, strict=True)] == [True] * 5


def test_a_crowd_is_cut_short(vision, heads):
    crowd = [(heads[0], 80 * x, 90 * y, 60) for x in range(8) for y in range(5)]
    assert len(found(detecting(vision), saved(scene((640, 450), *crowd)))) == 32


@pytest.mark.parametrize("size", [(1, 1), (2, 3), (3000, 2), (2, 3000), (300, 200)])
def test_blank_and_noise_show_no_face(vision, size):
    noise = np.random.default_rng(0).integers(0, 256, size[::-1], np.uint8)
    assert found(detecting(vision), saved(Image.fromarray(noise))) == []
    for framing in Framing:
        pipeline = vision.choose(framing, Features.AUTO)
        assert found(pipeline, saved(Image.new("RGB", size, "teal"))) == []
        for face in found(pipeline, saved(Image.fromarray(noise))):
            assert np.isfinite(pipeline.features(face)).all()


def test_no_face_in_pictures_without_people(vision, shared):
    paths = sorted((shared / "data/nonface").glob("*g"))
    assert paths
    assert [path.name for path in paths if found(detecting(vision), path.read_bytes())] == []


@pytest.mark.parametrize("framing", Framing)
@pytest.mark.parametrize(
    ("spoil", "flaw"),
    [
        (lambda head: head.resize((16, 19)), Flaw.TOO_SMALL),
        (lambda head: head.filter(ImageFilter.GaussianBlur(4)), Flaw.TOO_BLURRED),
        (lambda head: head.point(lambda level: level // 16), Flaw.TOO_DARK),
    ],
)
def test_a_poor_face_is_flagged(vision, heads, framing, spoil, flaw):
    pipeline = vision.choose(framing, Features.AUTO)
    (face,) = found(pipeline, saved(spoil(heads[0])))
    assert pipeline.measure(face).flaw.flaw is flaw


def test_every_form_of_a_picture_gives_one_face(vision, heads):
    pipeline, photo = detecting(vision), scene((400, 300), (heads[0], 130, 60, 140))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Make] = 6, "Secret"
    (first,) = found(pipeline, saved(photo))
    likenesses = []
    for data in (
        saved(photo.rotate(90, expand=True), "JPEG", exif=exif),
        saved(photo.convert("CMYK"), "JPEG"),
        saved(photo, "WEBP"),
        saved(photo.resize((3200, 2400)), "JPEG"),
    ):
        (face,) = found(pipeline, data)
        likenesses.append(likeness(pipeline.portrait(face), pipeline.portrait(first)))
        assert b"Secret" not in pipeline.keep(face)
    assert min(likenesses) > 0.95


def test_a_kept_face_gives_the_same_features(vision, heads):
    data = saved(scene((400, 300), (heads[0], 130, 60, 140)))
    for framing, features in itertools.product(Framing, (Features.AUTO, Features.PIXELS)):
        pipeline = vision.choose(framing, features)
        (face,) = found(pipeline, data)
        vector = pipeline.features(face)
        assert (vector.shape, vector.dtype) == ((pipeline.extractor.size,), np.float32)
        assert np.array_equal(pipeline.features(pipeline.restore(pipeline.keep(face))), vector)


@pytest.mark.parametrize("tight", [True, False])
def test_a_kept_face_serves_every_other_pipeline(vision, heads, tight):
    data = saved(heads[0] if tight else scene((400, 300), (heads[0], 130, 60, 140)))
    pipelines = [v.choose(f, Features.AUTO) for v in (Vision(None), vision) for f in Framing]
    for old, new in itertools.permutations(pipelines, 2):
        face = new.restore(old.keep(found(old, data)[0]))
        assert np.isfinite(new.features(face)).all()
        expected = new.portrait(found(new, data)[0])
        if not tight and (old.framing, new.framing) == (Framing.DETECT, Framing.CROPPED):
            expected = old.portrait(found(old, data)[0])
        # YuNet places landmarks a little differently on resampled pixels.
        assert likeness(new.portrait(face), expected) > 0.9


def test_a_kept_picture_without_a_face_is_restored(vision):
    cropped, new = vision.choose(Framing.CROPPED, Features.PIXELS), detecting(vision)
    kept = cropped.keep(found(cropped, saved(Image.linear_gradient("L")))[0])
    assert np.isfinite(new.features(new.restore(kept))).all()


@pytest.mark.parametrize("framing", Framing)
def test_embeddings_tell_people_apart(weighted, orl, framing):
    pipeline = weighted.choose(framing, Features.AUTO)
    one, same, other = (
        pipeline.features(found(pipeline, path.read_bytes())[0])[:-2]
        for path in (*orl["s1"][:2], orl["s2"][0])
    )
    assert one @ one == pytest.approx(1)
    assert one @ same > 0.6 > one @ other


def test_threads_and_pickled_copies_agree(vision, heads):
    def features(vision, data):
        return detecting(vision).features(found(detecting(vision), data)[0])

    files = [saved(head) for head in heads] * 2
    expected = [features(vision, data) for data in files]
    copy = pickle.loads(pickle.dumps(vision))
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(features, [copy] * len(files), files)), expected)


def test_without_weights_the_errors_say_what_to_do(tmp_path):
    vision = Vision(tmp_path / "absent")
    assert detecting(vision).extractor.features is Features.TEXTURE
    with pytest.raises(ExtractorMissing, match="eigengate models pull"):
        vision.choose(Framing.DETECT, Features.NEURAL)
    with pytest.raises(ExtractorMissing, match="no YuNet"):
        vision.named("detect/yunet/pixels")
    with pytest.raises(ExtractorMissing, match="another version"):
        vision.named("cropped/texture-0")


def test_a_cascade_gallery_outlives_the_arrival_of_weights(weighted):
    extractor = detecting(Vision(None)).extractor
    assert weighted.named(extractor.name).extractor == extractor


def test_the_heavy_libraries_load_late():
    code = "import sys, eigengate.vision.extractors as p; p.Vision(None); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"cv2", "onnxruntime"} & set(loaded)


def test_faces_that_are_measured_together_get_their_own_features(shared, london):
    pipeline = detecting(Vision(shared / "models", cores=2))
    group = Image.new("RGB", (960, 320))
    for at, (portrait, _) in enumerate(london[:3]):
        group.paste(portrait.resize((320, 320)), (320 * at, 0))
    group = pipeline.find(saved(group))
    together = [face.features for face in pipeline.measure_all(group)]
    assert len(together) == 3
    np.testing.assert_allclose(together, [*map(pipeline.features, group.faces)], atol=1e-3)


@pytest.mark.parametrize("size", [(640, 480), (1280, 720), (1920, 1080)])
def test_a_small_far_face_is_found_beside_a_nearer_one(weighted, london, size):
    frame = Image.new("RGB", size, "grey")
    frame.paste(london[0][0].resize((size[1] // 2,) * 2), (50, 50))
    frame.paste(london[1][0].resize((70, 70), Image.LANCZOS), (size[0] - 120, 30))
    near, far = found(detecting(weighted), saved(frame, "JPEG"))
    assert far.box.height < 36 < near.box.height


@pytest.mark.parametrize("side", [140, 200, 280, 400])
def test_a_search_for_the_nearest_finds_whoever_is_over_half_their_size(weighted, london, side):
    frame = Image.new("RGB", (1280, 720), "grey")
    for (portrait, _), x, share in zip(london, (50, 600), (1, 0.6), strict=False):
        frame.paste(portrait.resize((round(side * share),) * 2, Image.LANCZOS), (x, 90))
    near, behind = found(detecting(weighted), saved(frame, "JPEG"), nearest=True)
    assert near.box.x < 600 < behind.box.x
