"""Encryption at rest. What must be sealed is searched for, byte by byte, wherever it is kept."""

import base64
import gzip
import io
import json
import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from eigengate.client import EigengateError, FailedPreconditionError
from eigengate.store import backup, sealing
from eigengate.store.database import Database, sqlite_url
from eigengate.store.erasure import Eraser
from eigengate.store.resealing import reseal
from tests.support.faces import enroll_all, split
from tests.support.server import EIGENGATE, SEALING_KEY, clean_env
from tests.support.waiting import wait_until

OWN_KEY = {"EIGENGATE_SEALING_KEY": ""}
RELEASE = Path(__file__).parents[1] / "fixtures/0.2.0"


def secrets_in(url):
    """Pieces of every picture, feature, model and webhook secret, from a clear backup."""
    backup.write(url, file := io.BytesIO())
    pieces, heading = set(), {}
    for line in map(json.loads, gzip.decompress(file.getvalue()).splitlines()):
        if isinstance(line, dict):
            heading = line
            continue
        for one in sealing.BY_TABLE.get(heading["table"], ()):
            value = line[heading["columns"].index(one.name)]
            value = value.encode() if value.startswith("whsec_") else base64.b64decode(value)
            pieces |= {value[at : at + 24] for at in range(6, len(value), len(value) // 3)}
    return [piece for piece in pieces if len(set(piece)) > 12]


def leaks(pieces, data):
    return [piece for piece in pieces if piece in data or piece.hex().encode() in data]


def files(folder):
    return b"".join(file.read_bytes() for file in folder.glob("eigengate.db*"))


def cached(redis_server):
    with redis_server.client() as cache:
        return b"".join(cache.get(key) or b"" for key in cache.scan_iter())


def first(orl):
    """A picture of whom `a_days_work` enrols as s1."""
    return next(iter(split(orl, 1)[0].values()))[0]


def a_days_work(client, orl):
    gallery = client.create_gallery("staff", framing="cropped", adopt=True)
    enroll_all(gallery, {f"s{n}": files for n, files in enumerate(split(orl, 5)[0].values(), 1)})
    gallery.train()
    gallery.update_person("s1", card="1")
    gallery.enroll("again", orl["s40"][:2], force=True)
    gallery.merge_people("again", into="s2")
    gallery.delete_person("s3")
    gallery.wait_for_erasure()
    client.create_webhook("http://127.0.0.1:9/", kinds="restored")
    door = client.create_door("front", "staff", everyone=True, liveness="off")
    assert door.decide(first(orl), card="1").allowed
    return gallery, door


def command(*words, **variables):
    words = [EIGENGATE, *map(str, words)]
    return subprocess.run(words, env=clean_env(**variables), capture_output=True, text=True)


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_nothing_lies_in_the_clear(kind, request, start_server, redis_server, orl, tmp_path):
    shared = kind == "postgresql"
    url = request.getfixturevalue("postgres_url") if shared else sqlite_url(tmp_path)
    server = start_server("--database", url, "--redis", redis_server.url)
    with server.client() as client:
        gallery, _ = a_days_work(client, orl)
        assert not client.sealing().pending
        wait_until(lambda: redis_server.client().keys("*manifest"), "the model to be cached")
        pieces = secrets_in(url)
        assert len(pieces) > 100 and leaks(pieces, gallery.face_image(1))
    file = tmp_path / "backup"
    done = command("backup", file, "--database", url, EIGENGATE_BACKUP_PASSPHRASE="x" * 12)
    assert done.returncode == 0, done.stderr
    stored = request.getfixturevalue("postgres").dump(url) if shared else files(tmp_path)
    assert b"staff" in stored
    assert leaks(pieces, stored + cached(redis_server) + file.read_bytes()) == []


def test_a_missing_or_wrong_key_stops_the_start(start_server, orl):
    server = start_server(env=OWN_KEY)
    with server.client() as client:
        client.create_gallery("staff", framing="cropped").enroll("s1", orl["s1"][0])
    server.stop()
    file = server.data / "sealing.key"
    key = file.read_text()
    assert file.stat().st_mode & 0o777 == 0o600

    def refusal(*options, **variables):
        done = command("serve", "--data", server.data, *options, **OWN_KEY | variables)
        assert done.returncode and "Traceback" not in done.stderr
        return done.stderr

    assert "EIGENGATE_SEALING_KEY has another key" in refusal(EIGENGATE_SEALING_KEY=SEALING_KEY)
    assert "No such file" in refusal("--sealing-key-file", server.data / "elsewhere")
    file.write_text(key[:40])
    assert "64 hex digits" in refusal()
    file.unlink()
    assert f"{file} does not exist" in refusal()
    assert not file.exists()
    file.write_bytes(b"\xef\xbb\xbf" + key.strip().upper().encode() + b"\r\n")
    with server.start().client() as client:
        assert client.gallery("staff").face_image(1).startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "change",
    [
        "crop = (SELECT crop FROM faces WHERE id = 2)",
        "person_key = 2",
        "crop = features",
        "crop = x'89504e47'",
    ],
)
def test_a_value_opens_only_in_its_own_place(start_server, orl, change):
    server = start_server("--no-worker")
    with server.client() as client:
        gallery = client.create_gallery("staff", framing="cropped")
        enroll_all(gallery, {person: orl[person][:1] for person in ("s1", "s2")})
        with closing(sqlite3.connect(server.data / "eigengate.db")) as record, record:
            record.execute(f"UPDATE faces SET {change} WHERE id = 1")
        with pytest.raises(EigengateError, match="damaged, or was moved"):
            gallery.face_image(1)


def while_deciding(door, picture, action):
    done, decisions = threading.Event(), []

    def decide():
        while not done.is_set():
            decisions.append(door.decide(picture, card="1").allowed)

    with ThreadPoolExecutor() as pool:
        deciding = pool.submit(decide)
        try:
            action()
        finally:
            done.set()
        deciding.result()
    assert decisions and all(decisions)


def test_one_machine_rotates_its_key_while_doors_answer(start_server, redis_server, orl):
    server = start_server("--redis", redis_server.url, env=OWN_KEY)
    file = server.data / "sealing.key"
    with server.client() as client:
        gallery, door = a_days_work(client, orl)
        old, picture = client.sealing().key_id, gallery.face_image(1)

        def rotate():
            where = "--server", server.address
            done = command("sealing", "rotate", *where, EIGENGATE_API_KEY=server.key)
            assert "no earlier key is needed" in done.stdout, done.stderr

        while_deciding(door, first(orl), rotate)
        assert len(list(client.events(kinds="sealing_key_rotated"))) == 1
    assert b"sealed1" + bytes.fromhex(old) not in files(server.data) + cached(redis_server)
    server.stop()
    _, new = file.read_text().split()
    file.write_text(new)
    with server.start().client() as client:
        assert client.gallery("staff").face_image(1) == picture
        assert client.door("front").decide(first(orl), card="1").allowed
        assert len(list(client.webhooks())) == 1


def test_several_machines_rotate_once_all_have_the_key(
    start_server, start_worker, postgres_url, orl, tmp_path
):
    (file := tmp_path / "keys").write_text(SEALING_KEY)
    given = "--sealing-key-file", file
    one, another = (
        start_server("--database", postgres_url, "--no-worker", *given, env=OWN_KEY) for _ in "12"
    )
    forgotten = start_server("--database", postgres_url, "--no-worker")
    start_worker(postgres_url, *given, env=OWN_KEY)
    with one.client() as client, another.client() as other:
        gallery, _ = a_days_work(client, orl)
        with pytest.raises(FailedPreconditionError, match="add a new sealing key"):
            client.rotate_sealing_key()
        file.write_text(f"{SEALING_KEY}\n{'a1' * 32}\n")

        def rotate():
            assert client.rotate_sealing_key().pending
            assert other.gallery("staff").enroll("s9", orl["s39"][:1], force=True).accepted
            wait_until(lambda: not client.sealing().pending, "the rotation")

        while_deciding(other.door("front"), first(orl), rotate)
        assert gallery.identify(orl["s39"][0]).person_id == "s9"
    assert not forgotten.ready()
    fresh = start_server("--database", postgres_url, env={"EIGENGATE_SEALING_KEY": "a1" * 32})
    with fresh.client() as client:
        assert client.gallery("staff").train().people == 5


def test_a_released_database_is_sealed_however_often_that_is_cut_off(start_server, tmp_path):
    file, url = tmp_path / "eigengate.db", sqlite_url(tmp_path)
    file.write_bytes(gzip.decompress((RELEASE / "eigengate.db.gz").read_bytes()))
    pieces = secrets_in(url)
    assert len(leaks(pieces, files(tmp_path))) > 0.9 * len(pieces) > 10
    for steps in range(1, 99):
        with Database(url) as database:
            eraser, task = Eraser(database, None), reseal(database)
            for _ in zip(range(steps), task, strict=False):
                eraser.step()
            assert set(secrets_in(url)) == set(pieces)
            with database.read() as connection:
                if not sealing.state(connection).earlier:
                    assert leaks(pieces, files(tmp_path)) == []
                    break
    assert 2 < steps < 98
    with start_server(data=tmp_path).client() as client:
        assert client.gallery("texture").identify(RELEASE / "probe-0.png").person_id == "first"


def test_a_server_seals_what_it_finds_though_it_is_killed(start_server, redis_server, tmp_path):
    (tmp_path / "eigengate.db").write_bytes(
        gzip.decompress((RELEASE / "eigengate.db.gz").read_bytes())
    )
    pieces = secrets_in(sqlite_url(tmp_path))
    with closing(sqlite3.connect(tmp_path / "eigengate.db")) as record:
        query = "SELECT id, model_digest, data FROM galleries JOIN model_chunks ON id = gallery_id"
        for gallery_id, digest, data in record.execute(query):
            redis_server.client().set(f"eigengate:model:{gallery_id}:{digest}:0", data)
    assert leaks(pieces, cached(redis_server))
    server = start_server("--redis", redis_server.url, data=tmp_path, env=OWN_KEY)
    server.kill()
    with server.start().client() as client:
        wait_until(lambda: not client.sealing().pending, "the sealing")
    assert leaks(pieces, files(tmp_path) + cached(redis_server)) == []
