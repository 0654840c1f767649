"""Writes what this release stores to tests/fixtures/VERSION, for later releases to open.

Run it before each release, as `.venv/bin/python -m scripts.make_fixtures`. Every picture is
generated, and the sealing key is that of the tests. The folders of earlier releases are
left alone.
"""

import gzip
import json
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import numpy as np
from PIL import Image

from eigengate.factor.codec import Factorization, compress, decompress
from eigengate.store import backup
from eigengate.store.database import sqlite_url
from tests.support.server import SEALING_KEY, ServerProcess

FOLDER = Path(__file__).resolve().parents[1] / "tests" / "fixtures" / version("eigengate")
PEOPLE = ["first", "écru"]
FACES_EACH = 2
GALLERIES = {"pixels": "svd", "texture": "metric"}
CODEC_MODES = {
    "tiles": (Factorization.SVD, {"psnr": 30}),
    "lossless": (Factorization.SVD, {"psnr": float("inf")}),
    "whole": (Factorization.SVD, {"rank": 4}),
    "non-negative": (Factorization.NMF, {"rank": 4}),
}


def pattern(person, shot):
    """A person's own blocks of grey, 92 × 112, of which each shot changes a few."""
    blocks = np.random.default_rng(person).integers(40, 216, (14, 12), dtype=np.uint8)
    changed = np.random.default_rng([person, shot + 1]).random(blocks.shape) < 0.05
    blocks[changed] = 128
    return np.kron(blocks, np.ones((8, 8), np.uint8))[:, :92]


def enrol(client, name, method):
    """Fills and fits a gallery, and returns what it must yield."""
    gallery = client.create_gallery(name, features=name, framing="cropped", method=method)
    for number, person in enumerate([*PEOPLE, "deleted"]):
        shots = [pattern(number, shot) for shot in range(FACES_EACH)]
        done = gallery.enroll(person, shots, force=True)
        assert not done.rejected, done.rejected
    gallery.delete_person("deleted")
    model = gallery.train()
    return {"faces": dict.fromkeys(PEOPLE, FACES_EACH), "rank": model.rank, "fit": model.seconds}


def use_a_door(client):
    """Leaves a card, a door and its decisions behind, and returns what they must yield."""
    client.gallery("texture").update_person("first", display_name="Één", card="007", groups="lab")
    client.gallery("texture").add_card("first", "008")
    client.gallery("texture").block_card("008")
    door = client.create_door("front", "texture", groups=["lab"], liveness="off")
    door.report_camera(True)
    reasons = [door.decide(pattern(who, FACES_EACH), card="007").reason for who in (0, 1)]
    return {"name": "front", "card": "007", "blocked": "008", "reasons": reasons}


def write_database(scratch):
    server = ServerProcess(scratch, data=scratch)
    try:
        with server.start().client() as client:
            galleries = {name: enrol(client, name, method) for name, method in GALLERIES.items()}
            door = use_a_door(client)
    finally:
        server.stop()
    with (FOLDER / "eigengate.backup").open("wb") as file:
        backup.write(sqlite_url(scratch), file)
    path = scratch / "eigengate.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("VACUUM")
    (FOLDER / "eigengate.db.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))
    probes = {f"probe-{number}.png": person for number, person in enumerate(PEOPLE)}
    for number, file in enumerate(probes):
        Image.fromarray(pattern(number, FACES_EACH)).save(FOLDER / file)
    expected = {"galleries": galleries, "probes": probes, "door": door}
    (FOLDER / "expected.json").write_text(json.dumps(expected, indent=2) + "\n")


def write_compressed():
    # Neither side is a whole number of tiles or segments.
    y, x = np.mgrid[:37, :43]
    waves = [128 + 70 * np.sin(x / n + y * y / 200) + 50 * (x > y + n) for n in (3, 5, 8)]
    colour = np.dstack(waves).astype(np.uint8)
    for kind, pixels in {"grey": colour[..., 0], "colour": colour}.items():
        for mode, (method, target) in CODEC_MODES.items():
            data = compress(pixels, method, **target).data
            (FOLDER / f"{mode}-{kind}.egc").write_bytes(data)
            Image.fromarray(decompress(data)).save(FOLDER / f"{mode}-{kind}.png")


if __name__ == "__main__":
    os.environ["EIGENGATE_SEALING_KEY"] = SEALING_KEY
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as folder:
        write_database(Path(folder))
    write_compressed()
    print(f"Wrote {sum(file.stat().st_size for file in FOLDER.iterdir()):,} bytes to {FOLDER}")
