"""Count the acknowledged enrolments that are lost when a server is killed with SIGKILL.

    python -m benchmarks.durability [--kills 50] [--database sqlite|postgresql]

Three clients enrol without a pause, and the server dies at a random moment. This ends a process,
not the machine: it does not show what a disk keeps when the power fails.
"""

import argparse
import contextlib
import io
import itertools
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from eigengate.client import Client
from eigengate.client.errors import UnavailableError
from tests.support.faces import THESIS, nearest
from tests.support.postgres import running_postgres
from tests.support.server import ServerProcess
from tests.support.waiting import wait_until

GALLERY = "durable"
CLIENTS = 3
PICTURES = 2


@dataclass(frozen=True)
class Outcome:
    """Counts of enrolments. A torn one is stored in part, whether acknowledged or not."""

    acknowledged: int
    lost: int
    torn: int
    stored_unacknowledged: int


def picture(person, shot=0):
    """A generated PNG. Those of one person differ only by noise."""
    own = np.random.default_rng(person).uniform(40, 215, (14, 12)).repeat(8, 0).repeat(8, 1)
    noise = np.random.default_rng([person, shot + 1]).normal(0, 4, own.shape)
    file = io.BytesIO()
    Image.fromarray(np.clip(own + noise, 0, 255).astype(np.uint8)).save(file, "PNG")
    return file.getvalue()


def enrol(gallery, person):
    """Enrols a generated person, and returns the ids of their faces."""
    enrolment = gallery.enroll(str(person), [picture(person, shot) for shot in range(PICTURES)])
    assert len(enrolment.accepted) == PICTURES, enrolment
    return {face.face_id for face in enrolment.accepted}


def impatient(server):
    """A client that reports the first failure."""
    return Client(server.address, api_key=server.key, retry_for=0)


def audit(gallery, acknowledged):
    """Compares a gallery with the face ids that were acknowledged for each person."""
    stored = {
        int(person.person_id): {face.face_id for face in gallery.faces(person.person_id)}
        for person in gallery.people()
    }
    assert gallery.info().faces == sum(map(len, stored.values()))
    return Outcome(
        acknowledged=len(acknowledged),
        lost=sum(stored.get(person) != faces for person, faces in acknowledged.items()),
        torn=sum(len(faces) != PICTURES for faces in stored.values()),
        stored_unacknowledged=len(stored.keys() - acknowledged.keys()),
    )


def survive(server, kills):
    """Kills and restarts a running server while it enrols."""
    acknowledged, people, moments = {}, itertools.count(), random.Random(0)
    with server.client() as client:
        client.create_gallery(GALLERY, method="svd", rank=20, **THESIS)
    for _ in range(kills):
        _kill_while_enrolling(server, people, acknowledged, moments.uniform(0, 0.1))
        server.restart()
    with server.client() as client:
        gallery, last = client.gallery(GALLERY), max(acknowledged)
        assert nearest(gallery, picture(last)) == str(last)
        return audit(gallery, acknowledged)


def _kill_while_enrolling(server, people, acknowledged, delay):
    def keep_enrolling():
        with impatient(server) as client, contextlib.suppress(UnavailableError):
            for person in people:
                acknowledged[person] = enrol(client.gallery(GALLERY), person)

    before = len(acknowledged)
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(keep_enrolling) for _ in range(CLIENTS)]
        try:
            wait_until(lambda: len(acknowledged) > before, "an enrolment")
            time.sleep(delay)
        finally:
            server.kill()
        for client in clients:
            client.result()


@contextlib.contextmanager
def serving(database, *args):
    """A running server on an empty database of that kind."""
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if database == "postgresql":
            postgres = stack.enter_context(running_postgres(folder / "postgres"))
            args += ("--database", postgres.create_database())
        server = ServerProcess(folder / "server", *args)
        stack.callback(server.stop)
        yield server.start()


def main():
    databases = ["sqlite", "postgresql"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--database", choices=databases, help="default: each in turn")
    options = parser.parse_args()
    for database in [options.database] if options.database else databases:
        with serving(database) as server:
            print(f"{database}, {options.kills} kills:", survive(server, options.kills), flush=True)


if __name__ == "__main__":
    main()
