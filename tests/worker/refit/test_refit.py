"""The worker, seen from a client."""

import threading
from concurrent.futures import ThreadPoolExecutor

from tests.support.faces import THESIS, enroll_all, nearest, split
from tests.support.waiting import wait_for_refit


def test_a_new_face_is_recognized_as_soon_as_enroll_returns(gallery, orl):
    enroll_all(gallery, split(orl, 6)[0])
    gallery.train()
    gallery.enroll("newcomer", orl["s35"][:5])
    assert gallery.identify(orl["s35"][0]).person_id == "newcomer"


def test_a_deleted_person_is_never_a_candidate(gallery, orl):
    enroll_all(gallery, split(orl, 4)[0])
    gallery.train()
    assert nearest(gallery, orl["s5"][0]) == "s5"
    gallery.delete_person("s5")
    assert "s5" not in [each.person_id for each in gallery.identify(orl["s5"][0]).candidates]


def test_a_burst_of_enrolments_causes_few_refits(gallery, orl):
    pictures = [(name, file) for name, files in split(orl)[0].items() for file in files]
    for name, file in pictures:
        gallery.enroll(name, [file])
    info = wait_for_refit(gallery)
    assert info.model.faces == len(pictures)
    assert 1 <= info.fits <= len(pictures) // 5


def test_the_worker_warm_starts_nmf_and_train_does_not(client, gallery_name, orl):
    gallery = client.create_gallery(gallery_name, method="nmf", rank=10, **THESIS)
    enroll_all(gallery, split(orl, 6)[0])
    assert not gallery.train().warm_started
    gallery.enroll("newcomer", orl["s35"][:2])
    assert wait_for_refit(gallery).model.warm_started
    assert not gallery.train().warm_started


def test_models_are_swapped_without_disturbing_identify(gallery, orl):
    enroll_all(gallery, split(orl, 6)[0])
    done = threading.Event()

    def keep_identifying():
        answers = set()
        while not done.wait(0.005):
            answers.add(nearest(gallery, orl["s5"][0]))
        return answers

    with ThreadPoolExecutor() as pool:
        callers = [pool.submit(keep_identifying) for _ in range(2)]
        try:
            gallery.enroll("newcomer", orl["s35"][:3])
            wait_for_refit(gallery)
            assert gallery.train(method="nmf", rank=8).rank == 8
            assert gallery.train(method="svd", rank=12).rank == 12
        finally:
            done.set()
    assert [caller.result() for caller in callers] == [{"s5"}, {"s5"}]


def test_a_repeated_enrolment_stores_nothing(gallery, orl):
    first = gallery.enroll("ada", orl["s5"][:3])
    before = gallery.info()
    again = gallery.enroll("ada", orl["s5"][:3])
    assert [face.face_id for face in again.accepted] == [face.face_id for face in first.accepted]
    assert all(face.duplicate for face in again.accepted)
    after = gallery.info()
    assert (after.faces, after.revision) == (3, before.revision)


def test_racing_retries_store_a_picture_once(gallery, orl):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: gallery.enroll("ada", orl["s5"][:1]), range(4)))
    assert len({result.accepted[0].face_id for result in results}) == 1
    assert gallery.info().faces == 1
