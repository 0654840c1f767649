"""Fits the population models that are shipped, on the faces that no figure is measured on.

    python -m benchmarks.calibrate DATA MODEL.onnx ...

Each embedder's folder must hold YuNet too, or its parent.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import protocols
from eigengate.vision.networks import population_files
from eigengate.vision.networks.catalog import KNOWN_MODELS


def link_faces(data, folder):
    """Two thirds of `fairface`, and two thirds of the strangers of `lfw`."""
    for row in protocols.fairface(data):
        if not protocols.is_held_out(row["path"]):
            (folder / Path(row["path"]).name).symlink_to(data / row["path"])
    lfw = protocols.protocol(data, "lfw")
    for person in lfw.probes.keys() - lfw.enrolled.keys():
        if not protocols.is_held_out(person):
            (folder / person).symlink_to(data / "lfw" / person)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("embedders", type=Path, nargs="+")
    options = parser.parse_args()
    known = {model.file: model for model in KNOWN_MODELS.values()}
    for embedder in map(Path.resolve, options.embedders):
        with tempfile.TemporaryDirectory() as faces, tempfile.TemporaryDirectory() as models:
            link_faces(options.data.resolve(), Path(faces))
            yunet = (folder / KNOWN_MODELS["yunet"].file for folder in embedder.parents)
            for file in (embedder, next(filter(Path.exists, yunet))):
                Path(models, file.name).symlink_to(file)
            target = population_files.shipped(known[embedder.name].population)
            command = [Path(sys.executable).with_name("eigengate"), "models", "calibrate", faces]
            subprocess.run([*command, "--models", models, "-o", target, "--force"], check=True)


if __name__ == "__main__":
    main()
