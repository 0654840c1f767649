"""Generated people, for galleries larger than any set of faces at hand. They serve for timing only.

Each is a random blend of real faces' features.
"""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import sqlalchemy as sa

from eigengate.recognition.settings import GallerySettings
from eigengate.store import sealing, tables
from eigengate.store.database import Database, sqlite_url
from eigengate.store.errors import NotFound
from eigengate.store.records import galleries
from eigengate.vision.extractor import Features
from eigengate.vision.extractors import Vision

_BATCH = 2000


def gallery(where, name, settings, faces, people, models=None):
    """Writes people of one face each straight into a data folder or a database's URL, unfitted.

    The gallery is created unless it is there.
    """
    settings = GallerySettings.parse(settings)
    pipeline = Vision(models).choose(settings.framing, settings.features)
    found = [pipeline.find(face).faces[0] for face in faces]
    real = np.array([pipeline.features(face) for face in found])
    mean = real.mean(axis=0)
    # A small crop keeps the database from being mostly pictures that nothing here reads.
    crop = pipeline.keep(
        type(found[0])(
            found[0].box, found[0].crop[:: len(found[0].crop) // 14, :: len(found[0].crop) // 14]
        )
    )
    url = sqlite_url(where) if isinstance(where, Path) else where
    with Database(url) as database, database.write() as connection:
        try:
            made = galleries.get(connection, name, lock=True)
        except NotFound:
            settings = replace(settings, embedder=pipeline.extractor.embedder)
            made = galleries.create(connection, name, settings, pipeline.extractor.name)
        revision = galleries.bump(connection, made, people=people, faces=people)
        seal, seal_crop = sealing.FEATURES.sealer(connection), sealing.CROP.sealer(connection)
        last = connection.scalar(sa.select(sa.func.max(tables.people.c.key))) or 0
        shared, rng = {"created_at": time.time()}, np.random.default_rng(made.people)
        for first in range(0, people, _BATCH):
            numbers = range(made.people + first, made.people + min(first + _BATCH, people))
            blend = rng.standard_normal((len(numbers), len(real)), np.float32) / len(real) ** 0.5
            features = (mean + blend @ (real - mean)).astype("<f2")
            if settings.features is not Features.PIXELS:  # A blend of qualities may exceed 1.
                features[:, -2:] = rng.choice(real[:, -2:], len(blend))
            person = {**shared, "gallery_id": made.id, "faces": 1, "revision": revision}
            keys = [last + 1 + number - made.people for number in numbers]
            rows = [
                {
                    **person,
                    "key": key,
                    "person_id": f"g{n}",
                    "search_text": f"g{n}",
                    "sort_text": f"g{n}",
                }
                for key, n in zip(keys, numbers, strict=True)
            ]
            _insert(connection, tables.people, rows)
            face = {**shared, "extractor": made.extractor, "adopted": False, "digest": ""}
            rows = [
                {
                    **face,
                    "person_key": key,
                    "features": seal(row.tobytes(), key, ""),
                    "crop": seal_crop(crop, key, ""),
                }
                for key, row in zip(keys, features, strict=True)
            ]
            _insert(connection, tables.faces, rows)
        if database.shared:
            connection.exec_driver_sql(f"SELECT setval('people_key_seq', {last + people})")


def _insert(connection, table, rows):
    if connection.dialect.name != "postgresql":
        connection.execute(table.insert(), rows)
        return
    statement = f"COPY {table.name} ({', '.join(rows[0])}) FROM STDIN"
    with connection.connection.cursor().copy(statement) as copy:
        for row in rows:
            copy.write_row(list(row.values()))
