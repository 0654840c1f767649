"""Every method and kind of features on galleries with next to nothing in them."""

import math

import pytest


@pytest.mark.parametrize("features", ["pixels", "texture"])
@pytest.mark.parametrize("method", ["metric", "svd", "nmf"])
def test_every_call_answers(client, gallery_name, orl, method, features):
    gallery = client.create_gallery(
        gallery_name, framing="cropped", features=features, method=method, rank=300
    )
    face, other = orl["s5"][0], orl["s6"][0]
    assert gallery.identify(face).candidates == []
    for count in 1, 2, 6:
        for number in range(count):
            gallery.enroll(f"same {number}", face, force=True)
        for refit in (lambda: None), gallery.train:
            refit()
            seen = gallery.identify(face)
            assert seen.person_id == ("same 0" if count == 1 else None)
            assert all(math.isfinite(candidate.score) for candidate in seen.candidates)
            assert gallery.identify(other).person_id is None
            assert gallery.verify("same 0", other).verdict != "match"
            assert gallery.model_pictures(picture=other).reconstruction
    for person in gallery.people():
        gallery.delete_person(person.person_id)
    gallery.wait_for_erasure(60)
    assert gallery.identify(face).candidates == [] and gallery.info().model.faces == 0
    client.delete_gallery(gallery_name)
