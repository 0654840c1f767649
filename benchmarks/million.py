"""A million generated people who come and go, on PostgreSQL and Redis, through the SDK.

    python -m benchmarks.million DATA --models DIR [--people 1000000] [--seconds 300]

Real faces from `lfw` are enrolled and searched for among them. It runs on Linux.
"""

import argparse
import multiprocessing
import re
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import psycopg

from benchmarks import in_process, protocols
from benchmarks.speed import generated
from benchmarks.speed.timing import at_most, each, once, shown, side_by_side
from eigengate.client import Client, EigengateError
from eigengate.recognition.verdicts import search_threshold
from tests.conftest import running
from tests.support.postgres import running_postgres
from tests.support.redis import RedisProcess
from tests.support.server import ServerProcess
from tests.support.waiting import wait_until


def misses(data, models):
    """Real people's scores, against the threshold that a search of so many would have."""
    measurements = in_process.Measurements(models)
    for name in ("badge", "lfw"):
        protocol = protocols.protocol(data, name)
        enrolled = {p: measurements.usable(x, to_store=True) for p, x in protocol.enrolled.items()}
        matcher, scores = in_process.matcher(enrolled, measurements.pipeline().extractor), []
        for key, person in enumerate(enrolled):
            for features in measurements.of(protocol.probes[person]):
                own = features is not None and matcher.compare(matcher.probe(features), key)
                scores.append(own.score if own else -np.inf)
        for people in (100, 10_000, 100_000, 1_000_000):
            model = matcher.model
            threshold = search_threshold(model.calibration, model.summary.settings, people)
            missed = np.mean(np.array(scores) < threshold)
            print(f"{name} among {people:,}: threshold {threshold:.1f}, {missed:.1%} missed")


def churn(gallery, newcomers, seconds):
    """Five enrolments and one deletion a second."""
    asked, took, behind, began = {}, [], [], time.monotonic()
    with ThreadPoolExecutor(8) as pool:
        enrolments = []
        for tick in range(5 * seconds):
            time.sleep(max(began + tick / 5 - time.monotonic(), 0))
            picture = newcomers[tick % len(newcomers)]
            enrolments.append(pool.submit(gallery.enroll, f"n{tick}", picture, pick="largest"))
            if tick % 5 == 0:
                asked[
                    gallery.delete_person(f"g{gallery.size - 1 - tick * 7919 % gallery.size}")
                ] = time.monotonic()
                behind.append(_settled(gallery, asked, took))
        stored = sum(bool(one.result().accepted) for one in enrolments)
    spent = time.monotonic() - began
    wait_until(lambda: _settled(gallery, asked, took) is None or not asked, "the last erasures")
    print(f"in {spent:.0f} s, {stored} of {len(enrolments)} enrolled and {len(took)} deleted")
    at_most(f"erasures, a median of {shown(np.median(took))}, at worst", max(took), 30, " s")
    print(
        "most revisions that the model lagged, by fifths:",
        [int(max(x)) for x in np.array_split(behind, 5)],
    )


def _settled(gallery, asked, took):
    """Times the erasures that have finished, and returns how far the model lags."""
    info = gallery.info()
    took += [time.monotonic() - asked.pop(x) for x in list(asked) if x <= info.erased_revision]
    return info.revision - info.model.revision


def written(gallery, url):
    """A checkpoint before each makes PostgreSQL log whole pages, which is its worst case."""
    sizes = []
    with psycopg.connect(url, autocommit=True) as database:
        for number in range(5):
            database.execute("CHECKPOINT")
            (start,) = database.execute("SELECT pg_current_wal_lsn()").fetchone()
            gallery.wait_for_erasure(revision=gallery.delete_person(f"g{5 * number * 97 + 1}"))
            sizes += database.execute("SELECT pg_current_wal_lsn() - %s", [start]).fetchone()
    at_most(
        f"WAL of a deletion, a median of {np.median(sizes) / 10**6:.2f} MB",
        float(max(sizes)) / 1e6,
        2,
        " MB",
    )


def _flood(address, key, picture, stop):
    def call(_):
        with Client(address, api_key=key) as client:
            while not stop.is_set():
                with suppress(EigengateError):
                    client.gallery("small").verify("known", picture)

    with ThreadPoolExecutor(100) as pool:
        list(pool.map(call, range(100)))


def tenants(server, client, picture):
    loud, quiet = (client.create_key(name, scopes="identify").secret for name in ("loud", "quiet"))
    context, failures = multiprocessing.get_context("spawn"), []
    with Client(server.address, api_key=quiet, retry_for=0) as other:

        def verify(_):
            try:
                other.gallery("small").verify("known", picture)
            except EigengateError as error:
                failures.append(error)

        def median():
            return np.median([(time.sleep(0.05), each(verify, [0])[0])[1] for _ in range(100)])

        idle, stop = median(), context.Event()
        (
            flood := context.Process(target=_flood, args=(server.address, loud, picture, stop))
        ).start()
        time.sleep(8)
        busy = median()
        stop.set()
        flood.join()
    at_most(
        f"Verify beside 100 callers, {shown(busy)} and {len(failures)} failures, over idle",
        busy / idle,
        3,
    )


def _peak_mebibytes(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 2**10


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", type=Path, required=True)
    parser.add_argument("--people", type=int, default=1_000_000)
    parser.add_argument("--seconds", type=int, default=300)
    options = parser.parse_args()
    models = options.models.resolve()
    pictures = [
        min(folder.iterdir()).read_bytes() for folder in sorted((options.data / "lfw").iterdir())
    ]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = stack.enter_context(running_postgres(folder / "postgres")).create_database()
        redis = stack.enter_context(running(RedisProcess(folder / "redis")))
        for name, size in (("small", 100), ("large", options.people)):
            generated.gallery(url, name, {}, pictures[-150:], size, models)
        with psycopg.connect(url, autocommit=True) as database:
            database.execute("VACUUM ANALYZE")
        given = "--database", url, "--redis", redis.url, "--models", models
        server = stack.enter_context(running(ServerProcess(folder / "server", *given)))
        with server.client() as client:
            wait_until(lambda: server.events("model published")[1:], "the first fits", 900)
            print(
                "the full fit:", shown(server.events("model published")[1]["seconds"]), flush=True
            )
            for name in ("small", "large"):
                client.gallery(name).enroll("known", pictures[0], pick="largest", force=True)
        server.stop()
        seconds, _ = once(lambda: server.start().client().gallery("large").identify(pictures[0]))
        at_most("from a start to an answer", seconds, 15, " s")
        client = stack.enter_context(server.client())
        small, large = client.gallery("small"), client.gallery("large")
        large.size = options.people
        assert large.identify(pictures[0]).person_id == "known"
        few, many = side_by_side([small.identify, large.identify], pictures[:30])
        at_most(f"Identify, {shown(many)}, over among 100", many / few, 1.5)
        written(large, url)
        churn(large, pictures[1:-150], options.seconds)
        at_most("the server's peak memory", _peak_mebibytes(server), 1536, " MiB")
        tenants(server, client, pictures[0])
    misses(options.data, models)


if __name__ == "__main__":
    main()
