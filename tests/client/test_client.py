import io

import numpy as np
import pytest
from PIL import Image

from eigengate import client as sdk

THESIS = {"framing": "cropped", "features": "pixels", "method": "svd"}


@pytest.fixture
def staff(client, gallery_name, orl):
    gallery = client.create_gallery(gallery_name, **THESIS)
    for person in ("s1", "s2", "s3"):
        gallery.enroll(person, orl[person][:3])
    return gallery


def test_every_form_of_a_picture_is_the_same_face(staff, orl):
    path = orl["s1"][0]
    with Image.open(path) as image, path.open("rb") as file:
        for picture in (path, str(path), path.read_bytes(), file, image, np.asarray(image)):
            assert staff.identify(picture).person_id == "s1"
            assert len(staff.enroll("s1", picture).accepted) == 1


def test_indexes_refer_to_the_callers_list(staff, orl, tmp_path):
    done = staff.enroll("s1", [tmp_path / "missing", *[orl["s1"][0]] * 101, b"text", tmp_path])
    assert [one.index for one in done.accepted] == list(range(1, 102))
    assert all(one.duplicate for one in done.accepted)
    assert [(one.index, one.reason) for one in done.rejected] == [
        (index, "unreadable") for index in (0, 102, 103)
    ]


def test_train_changes_only_the_given_settings(staff):
    seen = []
    model = staff.train(method=sdk.Method.NMF, rank=4, on_progress=seen.append)
    assert (model.rank, model.settings.method, model.settings.framing) == (4, "nmf", "cropped")
    assert seen
    assert all(0 <= one.fraction <= 1 for one in seen)
    assert staff.info().model.settings == model.settings


def test_people_and_faces(client, staff, orl):
    assert staff.verify("s2", orl["s2"][0]).verdict is sdk.Verdict.MATCH
    assert staff.create_person("Zoë").faces == 0
    assert [one.person_id for one in staff.people(search="zo")] == ["Zoë"]
    first, *rest = staff.faces("s1")
    assert Image.open(io.BytesIO(staff.face_image(first.face_id))).format == "PNG"
    staff.delete_face(first.face_id)
    assert staff.person("s1").faces == len(rest)
    staff.delete_person("s1")
    assert staff.info().people == 3
    assert staff.name in [one.name for one in client.galleries()]
    client.delete_gallery(staff.name)
    assert staff.name not in [one.name for one in client.galleries()]


def test_compression_reports_the_decoded_error(client, orl):
    original = np.asarray(Image.open(orl["s1"][0]), dtype=float)
    small = client.compress(orl["s1"][0], rank=10)
    decoded = np.asarray(Image.open(io.BytesIO(client.decompress(small.data))))
    assert small.mse == pytest.approx(np.mean((original - decoded) ** 2), rel=1e-4)


@pytest.mark.parametrize(
    ("call", "kind", "reason"),
    [
        (lambda c, g: c.gallery("?").enroll("a", ""), sdk.NotFoundError, "GALLERY_NOT_FOUND"),
        (lambda c, g: g.person("nobody"), sdk.NotFoundError, "PERSON_NOT_FOUND"),
        (lambda c, g: c.create_gallery(g.name, **THESIS), sdk.AlreadyExistsError, "GALLERY_EXISTS"),
        (lambda c, g: g.identify(b"text"), sdk.InvalidRequestError, "UNREADABLE_PICTURE"),
        (lambda c, g: g.train(method="pca"), sdk.InvalidRequestError, "INVALID_SETTINGS"),
        (lambda c, g: g.train(rank=2**40), sdk.InvalidRequestError, "INVALID_REQUEST"),
        (lambda c, g: g.person("\udc80"), sdk.InvalidRequestError, "INVALID_REQUEST"),
        (lambda c, g: g.enroll("a", []), sdk.InvalidRequestError, "INVALID_REQUEST"),
    ],
)
def test_errors(client, staff, call, kind, reason):
    with pytest.raises(kind) as caught:
        call(client, staff)
    assert (caught.value.code, caught.value.reason) == (kind.code, reason)


def test_any_call_finds_a_restarted_server(start_server):
    server = start_server()
    with server.client() as client:
        server.stop()
        with pytest.raises(sdk.UnavailableError):
            client.create_gallery("staff", **THESIS)
        server.start()
        assert client.create_gallery("staff", **THESIS).info().faces == 0
