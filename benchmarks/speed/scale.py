"""Scale, on SQLite, with generated people beside the real ones whose faces are searched for.

`python -m benchmarks.speed.scale` runs only the costly case: a refit's memory at 300,000 faces.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.speed import generated
from benchmarks.speed.inputs import CROPPED, PIXELS, Inputs
from benchmarks.speed.timing import at_most, each, median, once, shown, side_by_side
from tests.support.server import EIGENGATE
from tests.support.waiting import wait_for_refit, wait_until

SIZES = (100, 10_000, 100_000)
# Refits happen only when Train asks, so that they do not disturb the other timings.
QUIET = ("--refit-delay", "3600")
NEURAL = {"framing": "cropped", "features": "neural"}


def run(inputs):
    at_most("eigengate --help", _command(EIGENGATE, "--help"), 0.3, " s")
    at_most(
        "importing the SDK", _command(sys.executable, "-c", "import eigengate.client"), 0.3, " s"
    )
    _bulk(inputs)
    for label, settings in _kinds(inputs).items():
        print(f"\n{label}:")
        with tempfile.TemporaryDirectory() as folder:
            _sizes(inputs, Path(folder), settings)


def _kinds(inputs):
    return {"texture": CROPPED, "pixels and SVD": PIXELS} | (
        {"neural": NEURAL} if inputs.models else {}
    )


def _command(*words):
    return median(lambda _: subprocess.run(words, check=True, capture_output=True), range(7))


def _bulk(inputs):
    people = inputs.photos if inputs.models else inputs.faces
    with inputs.server(*QUIET) as server, server.client() as client:
        settings = {} if inputs.models else CROPPED
        warm, single, bulk = (client.create_gallery(name, **settings) for name in "abc")
        warm.enroll("a", next(iter(people.values())), pick="largest")
        slow, _ = once(lambda: [single.enroll(*one, pick="largest") for one in people.items()])
        before = _processor_seconds(server)
        fast, _ = once(lambda: list(bulk.enroll_many(people, pick="largest")))
        cores, count = (_processor_seconds(server) - before) / fast, sum(map(len, people.values()))
        print(
            f"bulk enrolment, {count} pictures: {count / fast:.0f} a second on {cores:.2f} cores; "
            f"call by call {count / slow:.0f}"
        )


def _sizes(inputs, folder, settings):
    real = {name: faces for name, faces in inputs.faces.items() if len(faces) > 5}
    newcomers = dict(real.popitem() for _ in range(10))
    probes = [(name, faces[5]) for name, faces in real.items()]
    with inputs.server("--no-worker", folder=folder) as server, server.client() as client:
        for size in SIZES:
            people = {name: faces[:5] for name, faces in real.items()}
            list(client.create_gallery(f"g{size}", **settings).enroll_many(people, force=True))
    for size in SIZES:
        _generate(inputs, folder, f"g{size}", settings, size - len(real))

    with inputs.server(*QUIET, folder=folder) as server, server.client() as client:
        small, middle, large = galleries = [client.gallery(f"g{size}") for size in SIZES]
        _, tenth, whole = (once(gallery.train)[0] for gallery in galleries)
        at_most(f"refit of 100,000 faces, {shown(whole)}, over 10,000", whole / tenth, 12)
        at_most("its memory", _fitter_mebibytes(server), 700, " MiB")
        full = _published(server, large)
        right = np.mean(
            [large.identify(face).candidates[0].person_id == name for name, face in probes]
        )
        print(f"real people named first among 100,000: {right:.0%}")

        runs = [lambda probe, g=g: g.identify(probe[1]) for g in (small, large)]
        few, many = side_by_side(runs, probes * 3)
        at_most(f"Identify among 100,000, {shown(many)}, over 100", many / few, 2)
        if settings is not PIXELS:
            for gallery in middle, large:
                _during_refit(gallery, probes)

    with inputs.server("--refit-delay", "3", folder=folder) as server, server.client() as client:
        client.gallery(small.name).train()  # The process that fits has then started.
        _update(server, client.gallery(large.name), newcomers, full)

    with inputs.server(*QUIET, folder=folder) as server, server.client() as client:
        small, large = client.gallery(small.name), client.gallery(large.name)
        for what, call in {
            "Enroll": lambda g, probe: g.enroll(*probe),
            "DeletePerson": lambda g, probe: g.delete_person(probe[0]),
        }.items():
            few, many = (
                median(lambda probe, g=g, f=call: f(g, probe), probes) for g in (small, large)
            )
            print(f"{what}: {shown(many)} among 100,000; {shown(few)} among 100")
        server.stop()
        seconds, _ = once(
            lambda: server.start().client().gallery(middle.name).identify(probes[0][1])
        )
        at_most("from a restart to an answer on 10,000 faces", seconds, 2, " s")


def _generate(inputs, folder, name, settings, people):
    generated.gallery(folder / "data", name, settings, inputs.all_faces, people, inputs.models)


def _published(server, gallery):
    """The worker's log of the gallery's latest refit, timed from its claim to its publication."""
    info = wait_for_refit(gallery)
    wanted = info.name, info.revision

    def logged():
        events = server.events("model published")
        return [one for one in events if (one["gallery"], one["revision"]) == wanted]

    return wait_until(logged, "the refit to be logged")[0]


def _update(server, gallery, newcomers, full):
    list(gallery.enroll_many({name: faces[:5] for name, faces in newcomers.items()}, force=True))
    update = _published(server, gallery)
    took, shipped = shown(update["seconds"]), f"{update['bytes'] / 1e3:,.0f} kB"
    what = "ten new people among 100,000"
    at_most(f"{what}, {took}, over a full refit", update["seconds"] / full["seconds"], 0.05)
    at_most(f"the bytes that ship them, {shipped}, likewise", update["bytes"] / full["bytes"], 0.05)


def _growth(inputs, folder, settings):
    peaks, models = [], []
    for more in 100_000, 200_000:
        _generate(inputs, folder, "g", settings, more)
        with inputs.server(*QUIET, folder=folder) as server, server.client() as client:
            model = client.gallery("g").train()
            peaks.append(_fitter_mebibytes(server))
            size = _published(server, client.gallery("g"))["bytes"]
            models.append(size / 2**20)
        print(f"{model.faces:,} faces: {peaks[-1]:.0f} MiB, for a model of {models[-1]:.0f} MiB")
    growth = (peaks[1] - peaks[0]) / (models[1] - models[0])
    at_most("the memory that they add, over what the model gains", growth, 1)


def _during_refit(gallery, probes):
    def search(probe):
        gallery.identify(probe[1])

    search(probes[0])
    idle, busy = each(search, probes * 50), []
    with ThreadPoolExecutor(1) as pool:
        fit = pool.submit(gallery.train)
        while not fit.done():
            busy += each(search, probes)
        fit.result()
    idle, busy = np.quantile(idle, 0.99), np.quantile(busy, 0.99)
    people = gallery.info().people
    at_most(f"p99 among {people:,} during a refit, {shown(busy)}, over idle", busy / idle, 2)


def _processor_seconds(server):
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def _fitter_mebibytes(server):
    """The highest resident size of the server's child processes."""
    tasks = Path(f"/proc/{server.process.pid}/task").glob("*/children")
    children = [pid for task in tasks for pid in task.read_text().split()]
    states = [Path(f"/proc/{pid}/status").read_text() for pid in children]
    return max(int(re.search(r"VmHWM:\s*(\d+)", state)[1]) for state in states) / 2**10


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--models", type=Path)
    options = parser.parse_args()
    given = Inputs.read(options.data, options.models)
    for kind, chosen in _kinds(given).items():
        print(f"\n{kind}:", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            _growth(given, Path(scratch), chosen)
