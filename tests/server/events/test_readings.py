"""Reading personal data is an event that says whose it was."""

import io
import json
import zipfile

from eigengate.client import Client

READINGS = ["faces_viewed", "events_exported", "model_drawn", "person_exported"]


def test_a_subjects_export_lists_who_looked(server_on_each_database, gallery_name, orl):
    server = server_on_each_database
    with server.client() as client:
        gallery = client.create_gallery(gallery_name, framing="cropped", features="pixels")
        ids = {p: gallery.enroll(p, orl[p][0]).accepted[0].face_id for p in ("s1", "s2", "s3")}
        other = client.create_gallery(f"{gallery_name}-2", framing="cropped", features="pixels")
        foreign = other.enroll("s4", orl["s4"][0]).accepted[0].face_id
        gallery.train()
        secret = client.create_key("reception", scopes=["enrol", "audit"]).secret
        with Client(server.address, api_key=secret) as desk:
            desk.gallery(gallery_name).face_image(ids["s3"])
            found = desk.gallery(gallery_name).face_images([ids["s1"], ids["s2"], foreign, 10**9])
            assert list(found) == [ids["s1"], ids["s2"]]
            list(desk.export_events(gallery=gallery_name, person_id="s1", kinds="enrolled"))
        gallery.model_pictures()

        events = client.events(gallery=gallery_name, kinds=READINGS)
        assert [(one.kind, one.subject_ids) for one in events] == [
            ("faces_viewed", ["s3"]),
            ("faces_viewed", ["s1", "s2"]),
            ("events_exported", ["s1"]),
            ("model_drawn", []),
        ]
        archive = zipfile.ZipFile(io.BytesIO(gallery.export_person("s1")))
        readers = json.loads(archive.read("readers.json"))
        assert [one["kind"] for one in readers] == READINGS
        assert [one["key_name"] for one in readers[:2]] == ["reception"] * 2
        assert b'"s2"' not in archive.read("events.json")

        gallery.merge_people("s2", into="s1")
        gallery.delete_person("s3")
        viewed = client.events(gallery=gallery_name, kinds="faces_viewed")
        assert [one.subject_ids for one in viewed] == [[], ["s1"]]
