"""What each release stored, from scripts/make_fixtures.py. A failure here is a broken upgrade."""

import gzip
import io
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from eigengate.store import backup
from eigengate.store.database import sqlite_url
from tests.support.waiting import wait_for_refit

FIXTURES = Path(__file__).parents[1] / "fixtures"


def stored(pattern):
    paths = sorted(FIXTURES.glob(f"*/{pattern}"))
    assert paths
    return pytest.mark.parametrize("path", paths, ids=lambda p: f"{p.parent.name}/{p.name}")


def check(server, release):
    expected = json.loads((release / "expected.json").read_text())
    with server.client() as client:
        for name, wanted in expected["galleries"].items():
            gallery = client.gallery(name)
            faces = {p.person_id: list(gallery.faces(p.person_id)) for p in gallery.people()}
            assert {person: len(own) for person, own in faces.items()} == wanted["faces"]
            for file, person in expected["probes"].items():
                assert gallery.identify(release / file).person_id == person
            model = gallery.info().model
            assert (model.rank, model.seconds) == (wanted["rank"], wanted["fit"])
        if door := expected.get("door"):
            decisions = client.events(door=door["name"], kinds=["decision"])
            assert [event.reason for event in decisions] == door["reasons"]
            assert client.door(door["name"]).decide(release / "probe-0.png", door["card"]).allowed
            if card := door.get("blocked"):
                assert client.door(door["name"]).decide([], card).reason == "blocked_card"
    loaded = {event["gallery"] for event in server.events("model loaded")}
    assert loaded == set(expected["galleries"])


@stored("eigengate.db.gz")
def test_a_database_opens(path, start_server, tmp_path):
    (tmp_path / "eigengate.db").write_bytes(gzip.decompress(path.read_bytes()))
    check(start_server("--no-worker", data=tmp_path), path.parent)


@stored("eigengate.backup")
@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_a_backup_restores(path, kind, request, start_server, tmp_path):
    url = sqlite_url(tmp_path) if kind == "sqlite" else request.getfixturevalue("postgres_url")
    with path.open("rb") as file:
        backup.restore(url, backup.rewound(file))
    check(start_server("--no-worker", "--database", url), path.parent)


@stored("*.egc")
def test_a_compressed_picture_decodes_to_the_same_pixels(path, client):
    decoded = Image.open(io.BytesIO(client.decompress(path.read_bytes())))
    with Image.open(path.with_suffix(".png")) as expected:
        np.testing.assert_array_equal(decoded, expected)


def test_a_gallery_of_the_first_release_moves_to_new_features_by_itself(start_server, tmp_path):
    release = FIXTURES / "0.1.0"
    (tmp_path / "eigengate.db").write_bytes(
        gzip.decompress((release / "eigengate.db.gz").read_bytes())
    )
    server = start_server("--no-worker", data=tmp_path)
    with server.client() as client:
        model = client.gallery("texture").info().model
        assert (model.extractor, model.expected_false_accept_rate) == ("cropped/texture-1", None)
    server.stop()
    with start_server(data=tmp_path).client() as client:
        gallery = client.gallery("texture")
        wait_for_refit(gallery)
        assert gallery.info().model.extractor == "cropped/texture-2"
        assert gallery.identify(release / "probe-0.png").person_id == "first"
        assert all(face.quality for face in gallery.faces("first"))


def test_the_first_release_s_spaces_and_cursor_are_migrated(start_server, tmp_path):
    file = tmp_path / "eigengate.db"
    file.write_bytes(gzip.decompress((FIXTURES / "0.1.0/eigengate.db.gz").read_bytes()))
    with closing(sqlite3.connect(file)) as database:
        database.executescript("""
            UPDATE galleries SET name = 'texture ' WHERE name = 'texture';
            UPDATE events SET gallery = 'texture ' WHERE gallery = 'texture';
            UPDATE people SET person_id = ' first' WHERE person_id = 'écru';
            INSERT INTO api_keys (id, digest, name, scopes, galleries, configured, created_at)
                VALUES ('limited', 'none', 'limited', '["enrol"]', '["texture "]', 0, 0);
            INSERT INTO cursors (name, position) VALUES ('mqtt', 3);
        """)
    with start_server("--no-worker", data=tmp_path).client() as client:
        gallery = client.gallery("texture")
        assert {"first", "first (2)"} <= {person.person_id for person in gallery.people()}
        assert gallery.identify(FIXTURES / "0.1.0/probe-0.png").person_id == "first"
        assert list(client.events(gallery="texture"))
        keys = client.keys()
        assert [x.galleries for x in keys if x.name == "limited"] == [["texture"]]
    with closing(sqlite3.connect(file)) as database:
        positions = dict(database.execute("SELECT name, position FROM cursors"))
    assert positions["mqtt-decisions"] == positions["mqtt"] == 3
