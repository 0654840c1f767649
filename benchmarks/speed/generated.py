"""Generated people, for galleries larger than any set of faces at hand. They serve for timing only.

Each is a random blend of real faces' features.
"""

import time

import numpy as np

from eigengate.recognition.settings import GallerySettings
from eigengate.store import tables
from eigengate.store.database import Database, sqlite_url
from eigengate.store.records import galleries
from eigengate.vision.extractors import Vision

_BATCH = 2000


def gallery(folder, name, settings, faces, people):
    """Writes a gallery of one face a person straight into a data folder, and leaves it unfitted."""
    settings = GallerySettings.parse(settings)
    pipeline = Vision().choose(settings.framing, settings.features)
    found = [pipeline.find(face)[0] for face in faces]
    real = np.array([pipeline.measure(face) for face in found])
    mean, rng = real.mean(axis=0), np.random.default_rng(0)
    # A small crop keeps the database from being mostly pictures that nothing here reads.
    crop = pipeline.keep(type(found[0])(found[0].box, found[0].crop[::8, ::8]))
    with Database(sqlite_url(folder)) as database, database.write() as connection:
        made = galleries.create(connection, name, settings, pipeline.extractor.name)
        shared = {"created_at": time.time()}
        for first in range(0, people, _BATCH):
            numbers = range(first, min(first + _BATCH, people))
            blend = rng.standard_normal((len(numbers), len(real)), np.float32) / len(real) ** 0.5
            features = (mean + blend @ (real - mean)).astype("<f2")
            person = {**shared, "gallery_id": made.id, "faces": 1, "revision": 1}
            rows = [{**person, "person_id": f"g{n}", "search_text": f"g{n}"} for n in numbers]
            insert = tables.people.insert().returning(
                tables.people.c.key, sort_by_parameter_order=True
            )
            face = {
                **shared,
                "extractor": made.extractor,
                "adopted": False,
                "crop": crop,
                "digest": "",
            }
            keys = connection.scalars(insert, rows).all()
            rows = [
                {**face, "person_key": key, "features": row.tobytes()}
                for key, row in zip(keys, features, strict=True)
            ]
            connection.execute(tables.faces.insert(), rows)
        galleries.bump(connection, made, people=people, faces=people)
