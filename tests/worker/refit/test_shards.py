"""A few people of a large gallery change, and only their shards are coded and shipped."""

import subprocess
from contextlib import ExitStack

import pytest
import sqlalchemy as sa

from benchmarks.speed import generated
from eigengate.store.database import Database, sqlite_url
from tests.support.faces import THESIS, nearest, split
from tests.support.server import EIGENGATE, clean_env
from tests.support.waiting import wait_for_refit, wait_until

PEOPLE = 1010
QUICK = ("--refit-delay", 0.1)
TEXTURE = {"framing": "cropped", "features": "texture"}
SVD = {**THESIS, "method": "svd", "rank": 20}
NAME = "Erased-Person-7f3a"


@pytest.fixture
def fill(orl):
    """Writes a gallery "g" that is just large enough for shards."""
    faces = [file.read_bytes() for files in orl.values() for file in files[:1]]

    def write(where, settings=SVD, people=PEOPLE, models=None):
        generated.gallery(where, "g", settings, faces, people, models)

    return write


@pytest.fixture
def opened():
    with ExitStack() as stack:
        yield lambda server: stack.enter_context(server.client()).gallery("g")


def enrolled(gallery, name, files):
    assert len(gallery.enroll(name, files, force=True).accepted) == len(files)
    return wait_for_refit(gallery)


def answers(gallery, files):
    """The names of each probe's candidates, and all of their scores."""
    found = [gallery.identify(file, top=5).candidates for file in files]
    names = [[one.person_id for one in candidates] for candidates in found]
    return names, pytest.approx([one.score for each in found for one in each], abs=1e-3)


def same(ours, theirs):
    return ours[0] == theirs[0] and ours[1].expected == theirs[1]


def kinds(server, count):
    """Whether each of the server's first so many refits kept the other shards."""
    wait_until(lambda: len(server.events("model published")) >= count, "the refits to be logged")
    return [one["incremental"] for one in server.events("model published")]


def rows(url, query):
    with Database(url, read_only=True) as database, database.read() as connection:
        return connection.execute(sa.text(query)).all()


@pytest.mark.parametrize(
    "settings",
    [TEXTURE, SVD, {**SVD, "method": "nmf"}, {"framing": "cropped", "features": "neural"}],
    ids=["texture", "svd", "nmf", "neural"],
)
def test_an_update_is_a_refit_that_changes_no_answer(
    settings, fill, start_server, opened, orl, tmp_path, request
):
    is_neural = settings["features"] == "neural"
    models = request.getfixturevalue("shared") / "models" if is_neural else None
    options = ("--models", models) if models else ()
    fill(tmp_path, settings, models=models)
    server = start_server(*options, *QUICK, data=tmp_path)
    before = wait_for_refit(gallery := opened(server))
    probes = [orl["s5"][3], orl["s35"][5], orl["s40"][5]]
    answers(gallery, probes)

    enrolled(gallery, "ada", orl["s5"][:2])
    enrolled(gallery, "g7", orl["s35"][:3])
    gallery.create_person("faceless")
    gallery.enroll("ada", orl["s5"][2:4], force=True)
    expected, threshold = answers(gallery, probes), gallery.identify(probes[0]).threshold
    after = wait_for_refit(gallery)
    assert kinds(server, 4) == [False, True, True, True]
    assert after.fits == before.fits + 3
    assert (after.model.people, after.model.faces) == (PEOPLE + 1, PEOPLE + 7)
    assert is_neural or before.model.threshold < after.model.threshold == threshold
    with server.client() as client:
        client.create_door("front", "g", everyone=True, mode="face_only", liveness="off").decide(
            [probes[0]]
        )
        decided = [event.model for event in client.events() if event.model]
    assert decided == [f"{after.extractor}@{after.revision}"]
    assert expected[0][0][0] == "ada"
    if is_neural:  # Its factorization was refitted too.
        assert not after.model.warm_started
        expected = answers(gallery, probes)
    assert same(answers(gallery, probes), expected)
    assert len(server.events("model loaded")) == 1
    assert is_neural or max(x["bytes"] for x in server.events("model published")[1:]) < 200_000

    server.kill()
    assert same(answers(opened(server.restart()), probes), expected)


def test_servers_and_workers_share_shards_with_and_without_redis(
    fill, postgres_url, redis_server, start_server, start_worker, opened, orl, tmp_path
):
    fill(postgres_url)
    options = ("--redis", redis_server.url, *QUICK)
    workers = [start_worker(postgres_url, *options) for _ in range(2)]
    one, other = (start_server("--database", postgres_url, "--no-worker", *options) for _ in "ab")
    gallery, probes = opened(one), [orl["s5"][5], orl["s35"][5]]
    wait_for_refit(gallery)
    answers(opened(other), probes)

    enrolled(gallery, "ada", orl["s5"][:3])
    assert nearest(opened(other), probes[0]) == "ada" and len(other.events("model loaded")) == 1
    digests = {row[0].encode() for row in rows(postgres_url, "SELECT digest FROM shards")}
    with redis_server.client() as cache:
        wait_until(lambda: all(cache.keys(b"*%s*manifest" % x) for x in digests), "the cache")
    assert nearest(opened(other.restart()), probes[0]) == "ada"
    assert [one["source"] for one in other.events("model loaded")] == ["redis"]

    redis_server.kill()
    workers[0].kill()
    enrolled(gallery, "bob", orl["s35"][:3])
    expected = answers(gallery, probes)
    assert [names[0] for names in expected[0]] == ["ada", "bob"]
    assert same(answers(opened(other), probes), expected)
    assert len(other.events("model loaded")) == 1

    file, folder = tmp_path / "backup", tmp_path / "data"
    for words in (
        ("backup", file, "--clear", "--database", postgres_url),
        ("restore", file, "--data", folder),
    ):
        subprocess.run([EIGENGATE, *words], env=clean_env(), check=True, capture_output=True)
    restored = start_server(*QUICK, data=folder)
    assert same(answers(opened(restored), probes), expected)
    assert enrolled(opened(restored), "eve", orl["s40"][:1]).model.people == PEOPLE + 3
    assert kinds(restored, 1) == [True]


def test_train_drift_and_damage_each_bring_a_full_refit(
    fill, postgres_url, start_server, opened, orl
):
    fill(postgres_url)
    server = start_server("--database", postgres_url, *QUICK)
    wait_for_refit(gallery := opened(server))
    enrolled(gallery, "ada", orl["s5"][:1])
    assert not gallery.train().warm_started
    # The sixth takes them past a twentieth of the faces.
    for name in split(orl, 6)[0]:
        enrolled(gallery, name, orl[name][:9])
    assert kinds(server, 9) == [False, True, False, *[True] * 5, False]

    with Database(postgres_url) as database, database.write() as connection:
        connection.execute(sa.text("UPDATE model_chunks SET data = 'damaged'"))
    fits = gallery.info().fits
    fill(postgres_url, people=1)
    wait_until(lambda: gallery.info().fits > fits, "a fit from scratch")
    assert len(server.events("fit failed")) == 1
    assert nearest(gallery, orl["s5"][9]) == "s5"


@pytest.mark.parametrize("how", ["person", "merge", "face", "gallery"])
def test_an_erasure_rewrites_only_the_shard_of_someone_whom_the_basis_never_saw(
    how, fill, start_server, redis_server, opened, orl, tmp_path
):
    fill(tmp_path, people=5000)
    server = start_server("--redis", redis_server.url, *QUICK, data=tmp_path)
    wait_for_refit(gallery := opened(server))
    enrolled(gallery, NAME, orl["s40"][:1])
    assert nearest(gallery, orl["s40"][0]) == NAME

    def shards():
        return rows(sqlite_url(tmp_path), "SELECT digest, data FROM shards ORDER BY first_key")

    def found():
        files = b"".join(file.read_bytes() for file in tmp_path.glob("eigengate.db*"))
        return [data[100:132] in files, bool(redis_server.client().keys(f"*{digest}*"))]

    *others, (digest, data) = shards()
    wait_until(lambda: all(found()), "the shard to be cached")
    if how == "gallery":
        server.client().delete_gallery("g")
        wait_until(lambda: not any(found()), "the gallery's bytes to go")
        return
    if how == "merge":
        gallery.merge_people(NAME, into="g4999")
    elif how == "face":
        gallery.delete_face(next(gallery.faces(NAME)).face_id)
    else:
        gallery.delete_person(NAME)
    assert nearest(gallery, orl["s40"][0]) != NAME
    gallery.wait_for_erasure(90)
    assert not any(found()) and shards()[:-1] == others != []
    assert kinds(server, 3) == [False, True, True] and len(server.events("model loaded")) == 1
    assert gallery.info().model.people == 5000


def test_a_neural_gallery_forgets_anyone_with_no_full_fit(
    fill, start_server, opened, shared, orl, tmp_path
):
    fill(tmp_path, {"framing": "cropped", "features": "neural"}, 1500, shared / "models")
    server = start_server("--models", shared / "models", *QUICK, data=tmp_path)
    wait_for_refit(gallery := opened(server))
    enrolled(gallery, "ada", orl["s5"][:3])
    before = rows(sqlite_url(tmp_path), "SELECT model_digest, revision FROM galleries")
    gallery.rename_person("ada", "grace")
    assert nearest(gallery, orl["s5"][0]) == "grace"
    assert rows(sqlite_url(tmp_path), "SELECT model_digest, revision FROM galleries") == before

    gallery.wait_for_erasure(revision=gallery.delete_person("grace", reference="ticket 7"))
    assert rows(sqlite_url(tmp_path), "SELECT model_digest FROM galleries")[0][0] != before[0][0]
    assert nearest(gallery, orl["s5"][0]) != "grace" and kinds(server, 3) == [False, True, True]
    (event,) = server.client().events(kinds="person_deleted")
    assert event.detail == '{"reference": "ticket 7"}'


def test_a_small_gallery_does_not_wait_for_a_large_one(fill, start_server, opened, orl, tmp_path):
    fill(tmp_path, TEXTURE, people=8000)
    server = start_server(*QUICK, data=tmp_path)
    large, small = opened(server), server.client().create_gallery("small", **THESIS)
    small.enroll("ada", orl["s5"][:2])
    small.train()
    assert large.info().progress and not large.info().model


def test_a_large_gallery_is_measured_again_in_parts(fill, start_server, opened, orl, tmp_path):
    fill(tmp_path, people=2100)
    gallery = opened(start_server("--refit-delay", 3600, data=tmp_path))
    gallery.enroll("ada", orl["s5"][:5], force=True)
    model = gallery.train(features="texture", method="metric")
    assert (model.people, model.faces) == (2101, 2105)
    assert rows(sqlite_url(tmp_path), "SELECT DISTINCT extractor FROM faces") == [
        (model.extractor,)
    ]
    assert nearest(gallery, orl["s5"][5]) == "ada"
