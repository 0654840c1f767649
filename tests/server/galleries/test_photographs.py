"""Default settings on real faces: strangers, guards, formats and extractors."""

import io
import shutil

import numpy as np
import pytest
from PIL import Image, ImageFilter

from eigengate.client import FailedPreconditionError
from tests.support.faces import enroll_all, split
from tests.support.waiting import wait_for_refit, wait_until


@pytest.fixture
def cropped(client, gallery_name):
    yield client.create_gallery(gallery_name, framing="cropped")
    client.delete_gallery(gallery_name)


@pytest.fixture
def staff(cropped, orl):
    enroll_all(cropped, split(orl, 8)[0])
    return cropped


def photo(*paths):
    """Faces side by side on a plain wall, the first one largest."""
    wall = Image.new("L", (240 * len(paths), 300), 60)
    for place, path in enumerate(paths):
        face = Image.open(path).resize((138, 168) if place else (161, 196))
        wall.paste(face, (40 + 240 * place, 50))
    return wall.convert("RGB")


def saved(image, **options):
    out = io.BytesIO()
    image.save(out, **options)
    return out.getvalue()


def reasons(enrollment):
    return [(rejection.index, rejection.reason) for rejection in enrollment.rejected]


@pytest.mark.parametrize("people", [1, 2, 5, 12])
def test_strangers_stay_unknown_right_after_enrolment_and_after_the_refit(cropped, orl, people):
    enrolled, probes = split(orl, people)
    strangers = [file for name, files in orl.items() if name not in enrolled for file in files]
    enroll_all(cropped, enrolled)
    for _ in range(2):
        admitted = [file for file in strangers if cropped.identify(file).person_id]
        assert len(admitted) <= 0.01 * len(strangers)
        named = [cropped.identify(f).person_id == p for p, files in probes.items() for f in files]
        assert np.mean(named) >= (0.6 if people >= 5 else 0.2)
        wait_for_refit(cropped)


def test_train_reports_the_expected_rates(staff):
    model = staff.train(false_accept_rate=0.01)
    assert model.expected_false_accept_rate is None  # Forty faces are too few to measure it.
    assert 0 <= model.expected_miss_rate < 0.4
    assert staff.train(false_accept_rate=1e-6).expected_miss_rate > model.expected_miss_rate


def test_train_measures_the_false_accept_rate(cropped, orl):
    for name, files in orl.items():
        if files:
            cropped.enroll(name, files, force=True)
    strict, lax = (cropped.train(false_accept_rate=rate) for rate in (0.001, 0.3))
    assert strict.expected_false_accept_rate <= 0.01
    assert 0.05 < lax.expected_false_accept_rate < 0.5 and lax.expected_false_accept_rate != 0.3


def test_a_change_of_pose_is_no_other_person(cropped, shared):
    files = [shared / "data/orl/s31" / f"{number}.pgm" for number in (1, 2, 3)]
    assert cropped.enroll("together", files).rejected == []
    cropped.delete_person("together")
    assert [cropped.enroll("in turn", file).rejected for file in files[::-1]] == [[]] * 3


def test_one_file_gets_one_id_in_bulk_too(cropped, orl):
    people = {f"id {number}": orl["s5"][number // 6] for number in range(12)}
    accepted = [one.person_id for one in cropped.enroll_many(people) if one.enrollment.accepted]
    assert len({people[person] for person in accepted}) == len(accepted) > 0


def test_verify_is_calibrated_for_one_comparison(staff, orl):
    checks = [staff.verify("s5", file) for name in orl if name != "s5" for file in orl[name]]
    assert sum(check.verdict == "match" for check in checks) <= 0.01 * len(checks)
    assert staff.verify("s5", orl["s5"][7]).verdict == "match"


def test_verify_asks_less_than_a_search_among_many(cropped, orl):
    enroll_all(cropped, split(orl, 30)[0])
    cropped.train()
    own = cropped.verify("s5", orl["s5"][7])
    assert own.verdict == "match" and own.threshold < cropped.identify(orl["s5"][7]).threshold


def test_a_face_is_not_enrolled_under_two_names_unless_forced(staff, orl):
    pictures = orl["s5"][:5]
    assert {reason for _, reason in reasons(staff.enroll("twin", pictures))} == {
        "enrolled_as_someone_else"
    }
    assert [person.person_id for person in staff.people(search="twin")] == []
    assert len(staff.enroll("twin", pictures, force=True).accepted) == 5
    assert staff.enroll("twin", pictures).rejected == []

    for _ in range(2):
        seen = staff.identify(orl["s5"][7])
        assert seen.verdict == "unknown"
        assert {candidate.person_id for candidate in seen.candidates[:2]} == {"s5", "twin"}
        staff.train()


def test_someone_elses_face_is_refused_unless_forced(staff, orl):
    assert reasons(staff.enroll("s6", [orl["s6"][6], orl["s1"][0]])) == [(1, "not_this_person")]
    assert staff.enroll("s6", [orl["s1"][0]], force=True).accepted
    assert reasons(staff.enroll("new", [orl["s36"][0], *orl["s34"][:6]])) == [
        (0, "not_this_person")
    ]


def test_poor_pictures_are_named_as_such(staff, orl):
    face = Image.open(orl["s5"][7])
    poor = {
        "too_small": face.resize((13, 16)),
        "too_blurred": face.filter(ImageFilter.GaussianBlur(9)),
        "too_dark": face.point(lambda level: level // 30),
    }
    assert reasons(staff.enroll("s5", poor.values())) == list(enumerate(poor))
    assert {staff.identify(picture).verdict for picture in poor.values()} == {"poor_quality"}


def test_photographs_with_default_settings(client, gallery_name, orl):
    gallery = client.create_gallery(gallery_name)
    enrolled, _ = split(orl, 6)
    for name, files in enrolled.items():
        assert gallery.enroll(name, map(photo, files)).accepted
    pair = photo(orl["s5"][0], orl["s10"][0])
    assert reasons(gallery.enroll("s5", [pair])) == [(0, "several_faces")]
    assert gallery.enroll("s5", [pair], pick="largest").accepted

    seen = gallery.identify(pair)
    assert [face.person_id for face in seen.faces] == ["s5", "s10"]
    assert seen.faces[0].box.x < 240 < seen.faces[1].box.x
    assert gallery.identify(Image.linear_gradient("L")).verdict == "no_face"

    one, turned = photo(orl["s10"][0]), Image.Exif()
    turned[0x0112] = 6
    forms = [saved(one, format=name) for name in ("PNG", "GIF", "WEBP", "TIFF", "BMP", "AVIF")]
    forms.append(saved(one.convert("CMYK"), format="JPEG", progressive=True))
    forms.append(saved(one.rotate(90, expand=True), format="JPEG", exif=turned))
    forms.append(saved(one.resize((3600, 4500)), format="JPEG"))
    assert {gallery.identify(form).person_id for form in forms} == {"s10"}


@pytest.mark.parametrize("method", ["svd", "nmf"])
def test_texture_is_factorized_by_any_method(staff, orl, method):
    assert staff.train(method=method).rank > 0
    assert staff.identify(orl["s5"][7]).person_id == "s5"
    assert staff.identify(orl["s1"][0]).person_id is None


def test_train_moves_a_gallery_to_neural_features_that_a_server_must_have(
    start_server, shared, orl
):
    server = start_server()
    with server.client() as client:
        enroll_all(client.create_gallery("staff", framing="cropped"), split(orl, 6)[0])
        with pytest.raises(FailedPreconditionError, match="models pull"):
            client.gallery("staff").train(features="neural")

    shutil.copytree(shared / "models", server.data / "models")
    with server.restart().client() as client:
        staff = client.gallery("staff")
        assert "neural" in staff.train().extractor
        assert staff.identify(orl["s5"][7]).person_id == "s5"
        assert len(staff.model_pictures(count=3).basis) == 3

    (server.data / "models").rename(server.data / "elsewhere")
    server.launch()
    wait_until(lambda: "gRPC on" in server.stdout.read_text(), "the server to listen")
    assert not server.ready()
    with server.client() as client, pytest.raises(FailedPreconditionError) as refusal:
        client.gallery("staff").identify(orl["s5"][7])
    assert refusal.value.reason == "EXTRACTOR_MISSING"


@pytest.mark.parametrize("framing", ["detect", "cropped"])
def test_no_picture_without_a_face_matches(client, gallery_name, shared, orl, framing):
    gallery = client.create_gallery(gallery_name, framing=framing)
    for name, files in split(orl, 6)[0].items():
        gallery.enroll(name, files)
    pictures = [file for file in (shared / "data" / "nonface").iterdir() if file.suffix != ".txt"]
    assert len(pictures) > 20
    assert [file for file in pictures if gallery.identify(file).person_id] == []
