"""The pictures that are timed, and a server to send them to."""

import io
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from eigengate.cli.studies.demo import orl_pictures
from tests.support.server import ServerProcess

CROPPED = {"framing": "cropped", "features": "texture"}
PIXELS = {"framing": "cropped", "features": "pixels", "method": "svd"}


def jpeg(image):
    out = io.BytesIO()
    image.save(out, "JPEG", quality=90)
    return out.getvalue()


def pixels(data):
    return np.asarray(Image.open(io.BytesIO(data)))


@dataclass(frozen=True)
class Inputs:
    """`faces` are cropped and `photos` are 250 × 250, each as files' bytes by person."""

    faces: dict
    photos: dict
    models: Path | None
    scenes: list
    crowd: Path | None

    @classmethod
    def read(cls, data, models):
        people = _by_folder(data / "orl") if data else orl_pictures()
        faces = {name: [file.read_bytes() for file in files] for name, files in people.items()}
        if data:
            several = [item for item in _by_folder(data / "lfw").items() if len(item[1]) > 3][:40]
            photos = {name: [file.read_bytes() for file in files] for name, files in several}
        else:
            photos = {name: list(map(_on_a_wall, files)) for name, files in faces.items()}
        files = sorted((data / "nonface").glob("*.jpg")) if data else []
        scenes = [Image.open(file).convert("RGB") for file in files] or [
            Image.new("RGB", (1, 1), "grey")
        ]
        crowd = data and data / "doorway/crowd.mp4"
        return cls(faces, photos, models and models.resolve(), scenes, crowd)

    @property
    def all_faces(self):
        return [face for faces in self.faces.values() for face in faces]

    @contextmanager
    def server(self, *options, folder=None):
        with tempfile.TemporaryDirectory() as scratch:
            weights = ("--models", self.models) if self.models else ()
            server = ServerProcess(folder or Path(scratch), *weights, *options)
            try:
                yield server.start()
            finally:
                server.stop()


def filled(client, name, people, **settings):
    gallery = client.create_gallery(name, **settings)
    list(gallery.enroll_many(people, pick="largest", force=True))
    gallery.train()
    return gallery


def _by_folder(folder):
    return {one.name: sorted(one.iterdir()) for one in sorted(folder.iterdir()) if one.is_dir()}


def _on_a_wall(face):
    wall = Image.new("RGB", (250, 250), (70, 70, 70))
    wall.paste(Image.open(io.BytesIO(face)).resize((115, 140)), (67, 55))
    return jpeg(wall)
