"""Bad input gets a clear answer, never INTERNAL, and harms nothing that is stored."""

import io
import math

import grpc
import pytest
from PIL import Image

from eigengate.client import EigengateError
from tests.support.faces import THESIS, enroll_all, nearest, split

Code = grpc.StatusCode


def png(image):
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


BLACK = png(Image.new("L", (92, 112)))


def refusal(code, call, *args, **options):
    """Checks that a call fails with the code and a reason; returns the message."""
    with pytest.raises(EigengateError) as caught:
        call(*args, **options)
    assert caught.value.code == code
    assert caught.value.reason
    return str(caught.value)


@pytest.fixture
def broken_files(orl):
    with Image.open(orl["s5"][9]) as face:
        whole = png(face)
    return [b"", b"not a picture", whole[: len(whole) // 2], orl["s5"][9].read_bytes()[:5000]]


def test_broken_files_are_rejected_and_the_good_one_is_kept(gallery, orl, broken_files):
    done = gallery.enroll("ada", [*broken_files, orl["s5"][0]])
    assert [each.reason for each in done.rejected] == ["unreadable"] * len(broken_files)
    assert len(done.accepted) == gallery.info().faces == 1
    assert nearest(gallery, orl["s5"][0]) == "ada"


def test_broken_files_are_errors_in_every_other_call(client, gallery, orl, broken_files):
    gallery.enroll("ada", orl["s5"][:2])
    for file in broken_files:
        refusal(Code.INVALID_ARGUMENT, gallery.identify, file)
        refusal(Code.INVALID_ARGUMENT, gallery.verify, "ada", file)
        refusal(Code.INVALID_ARGUMENT, client.compress, file, rank=2)
        refusal(Code.INVALID_ARGUMENT, client.decompress, file)
    assert nearest(gallery, orl["s5"][0]) == "ada"


def test_an_unknown_gallery_is_named_in_the_error(client, gallery_name, orl):
    gone = client.create_gallery(gallery_name, method="svd", **THESIS)
    client.delete_gallery(gallery_name)
    picture = orl["s5"][0]
    assert gallery_name in refusal(Code.NOT_FOUND, gone.identify, picture)
    assert gallery_name in refusal(Code.NOT_FOUND, gone.verify, "ada", picture)
    assert gallery_name in refusal(Code.NOT_FOUND, gone.enroll, "ada", [picture])
    assert gallery_name in refusal(Code.NOT_FOUND, gone.train)


def test_an_unknown_person_is_named_in_the_error(gallery, orl):
    gallery.enroll("ada", orl["s5"][:2])
    assert "grace" in refusal(Code.NOT_FOUND, gallery.verify, "grace", orl["s5"][0])
    assert "grace" in refusal(Code.NOT_FOUND, gallery.delete_person, "grace")


@pytest.mark.parametrize("rank", [-1, 0, 93])
def test_compress_refuses_a_rank_beyond_the_picture(client, orl, method, rank):
    picture = orl["s5"][0]
    message = refusal(Code.INVALID_ARGUMENT, client.compress, picture, method=method, rank=rank)
    assert "rank" in message


def test_train_refuses_a_rank_beyond_the_faces(gallery, orl):
    enroll_all(gallery, split(orl, 2)[0])
    settings = gallery.info().settings
    assert "rank" in refusal(Code.INVALID_ARGUMENT, gallery.train, rank=500)
    assert gallery.info().settings == settings
    assert nearest(gallery, orl["s5"][0]) == "s5"


def test_a_gallery_with_no_face_knows_nobody(gallery, orl):
    seen = gallery.identify(orl["s5"][0])
    assert (seen.verdict, seen.person_id, list(seen.candidates)) == ("unknown", None, [])
    assert "face" in refusal(Code.FAILED_PRECONDITION, gallery.train)


def test_a_gallery_with_one_face_tells_it_from_a_stranger(gallery, orl):
    gallery.enroll("ada", orl["s5"][:1])
    assert gallery.train().faces == 1
    assert gallery.identify(orl["s5"][0]).person_id == "ada"
    assert gallery.identify(orl["s35"][0]).person_id is None


def test_identical_faces_give_finite_figures(gallery, orl):
    twins = {"ada", "grace", "hedy"}
    enroll_all(gallery, dict.fromkeys(twins, orl["s5"][:1]))
    assert math.isfinite(gallery.train().relative_error)
    candidates = gallery.identify(orl["s5"][0]).candidates
    assert {each.person_id for each in candidates} == twins
    assert all(math.isfinite(each.score) for each in candidates)
    assert gallery.identify(orl["s35"][0]).person_id is None


def test_a_black_picture_is_nobody(gallery, orl):
    enroll_all(gallery, split(orl, 3)[0])
    (rejection,) = gallery.enroll("shadow", [BLACK]).rejected
    assert rejection.reason in {"no_face", "too_dark"}
    assert gallery.identify(BLACK).verdict in {"no_face", "poor_quality"}
    assert gallery.verify("s5", BLACK).verdict in {"no_face", "poor_quality"}
    assert gallery.info().people == 3


def test_a_black_picture_compresses_exactly(client, method):
    small = client.compress(BLACK, method=method, rank=3)
    assert small.mse == 0
    assert Image.open(io.BytesIO(client.decompress(small.data))).getextrema() == (0, 0)


def test_pictures_of_mixed_sizes_share_a_gallery(gallery, orl):
    sizes = {"s5": (92, 112), "s6": (184, 224), "s10": (100, 100)}
    for name, size in sizes.items():
        gallery.enroll(name, [Image.open(file).resize(size) for file in orl[name][:5]])
    assert gallery.train().faces == 15
    assert [nearest(gallery, orl[name][0]) for name in sizes] == list(sizes)


ODD_IDS = [
    "../../escape",
    "a/b\\c",
    "'; DROP TABLE people; --",
    "%_*",
    "李雷 🙂",
    "a\nb",
    "é" * 256,
]


def test_person_ids_are_any_text_and_never_a_path(server, gallery, orl):
    people = dict(zip(ODD_IDS, split(orl)[0].values(), strict=False))
    enroll_all(gallery, people)
    gallery.train()
    assert [nearest(gallery, files[0]) for files in people.values()] == ODD_IDS
    assert not list(server.folder.parent.rglob("escape*"))
    gallery.delete_person("%_*")
    assert gallery.info().people == len(ODD_IDS) - 1


def test_person_ids_are_normalized(gallery, orl):
    gallery.enroll("Zoe\u0308", orl["s5"][:1])
    gallery.enroll("Zo\u00eb", orl["s5"][1:2])
    assert gallery.info().people == 1
    assert nearest(gallery, orl["s5"][0]) == "Zo\u00eb"


@pytest.mark.parametrize("person_id", ["", "x" * 257, "a\0b"], ids=["empty", "long", "nul"])
def test_impossible_person_ids_are_refused(gallery, orl, person_id):
    assert "person" in refusal(Code.INVALID_ARGUMENT, gallery.enroll, person_id, orl["s5"][:1])
    assert gallery.info().people == 0
