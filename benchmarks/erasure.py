"""How long SQLite's other writes wait while a person, and then a whole gallery, is erased.

python -m benchmarks.erasure --people 100000
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

from eigengate.recognition.settings import GallerySettings
from eigengate.store import tables
from eigengate.store.database import Database, sqlite_url
from eigengate.store.records import audit, galleries, people
from eigengate.worker.upkeep.chores import upkeep


def fill(database, count):
    """One face a person, of 20 kB of random bytes."""
    with database.write() as connection:
        gallery = galleries.create(connection, "staff", GallerySettings(), "x")
    person = {"gallery_id": gallery.id, "created_at": 0, "search_text": "", "faces": 1}
    face = {"created_at": 0, "extractor": "x", "adopted": False}
    face |= {"features": os.urandom(4000), "crop": os.urandom(16000)}
    for first in range(0, count, 1000):
        names = {key: os.urandom(16).hex() for key in range(first, min(first + 1000, count))}
        with database.write() as connection:
            rows = [{**person, "key": k, "person_id": n} for k, n in names.items()]
            connection.execute(tables.people.insert(), rows)
            rows = [{**face, "person_key": k, "digest": n} for k, n in names.items()]
            connection.execute(tables.faces.insert(), rows)
    return gallery


def watch(database, what, unfinished):
    """Records an event twenty times a second, as a door does, while `unfinished` finds a row."""
    start, waits = time.perf_counter(), []
    with upkeep(database, None, 0):
        while time.perf_counter() < start + 600:
            asked = time.perf_counter()
            with database.write() as connection:
                audit.add(connection, audit.Kind.DECISION, None)
                done = connection.execute(unfinished).first() is None
            waits.append(1000 * (time.perf_counter() - asked))
            if done:
                break
            time.sleep(0.05)
    waits.sort()
    print(
        f"{what}: {time.perf_counter() - start:.1f} s; of {len(waits)} writes, the median took "
        f"{waits[len(waits) // 2]:.0f} ms, the 99th percentile {waits[len(waits) * 99 // 100]:.0f}"
        f" ms and the longest {waits[-1]:.0f} ms",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=100_000)
    count, table = parser.parse_args().people, tables.galleries
    with tempfile.TemporaryDirectory() as folder, Database(sqlite_url(Path(folder))) as database:
        gallery = fill(database, count)
        print(f"{count} people, {Path(folder, 'eigengate.db').stat().st_size / 1e9:.1f} GB")
        with database.write() as connection:
            revision = people.delete(connection, gallery, people.locked(connection, count // 2))
            connection.execute(table.update().values(model_revision=revision))  # As a refit does.
        watch(database, "a person", table.select().where(table.c.erased_revision < revision))
        with database.write() as connection:
            galleries.delete(connection, gallery)
        deleted = tables.deleted_galleries
        watch(database, "the gallery", deleted.select().where(~deleted.c.erased))


if __name__ == "__main__":
    main()
