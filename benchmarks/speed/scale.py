"""Scale, on SQLite, with generated people beside the real ones whose faces are searched for."""

import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.speed import generated
from benchmarks.speed.inputs import CROPPED, PIXELS
from benchmarks.speed.timing import at_most, each, median, once, shown, side_by_side
from tests.support.server import EIGENGATE

SIZES = (100, 10_000, 100_000)
# Refits happen only when Train asks, so that they do not disturb the other timings.
QUIET = ("--refit-delay", "3600")


def run(inputs):
    at_most("eigengate --help", _command(EIGENGATE, "--help"), 0.3, " s")
    at_most(
        "importing the SDK", _command(sys.executable, "-c", "import eigengate.client"), 0.3, " s"
    )
    _bulk(inputs)
    for label, settings in ("texture", CROPPED), ("pixels and SVD", PIXELS):
        print(f"\n{label}:")
        with tempfile.TemporaryDirectory() as folder:
            _sizes(inputs, Path(folder), settings)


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
    probes = [(name, faces[5]) for name, faces in real.items()]
    for size in SIZES:
        generated.gallery(folder / "data", f"g{size}", settings, inputs.all_faces, size - len(real))
    with inputs.server(*QUIET, "--no-worker", folder=folder) as server, server.client() as client:
        for size in SIZES:
            people = {name: faces[:5] for name, faces in real.items()}
            list(client.gallery(f"g{size}").enroll_many(people, force=True))

    with inputs.server(*QUIET, folder=folder) as server, server.client() as client:
        small, middle, large = galleries = [client.gallery(f"g{size}") for size in SIZES]
        _, tenth, whole = (once(gallery.train)[0] for gallery in galleries)
        at_most(f"refit of 100,000 faces, {shown(whole)}, over 10,000", whole / tenth, 12)
        at_most("its memory", _fitter_gibibytes(server), 4, " GiB")
        right = np.mean(
            [large.identify(face).candidates[0].person_id == name for name, face in probes]
        )
        print(f"real people named first among 100,000: {right:.0%}")

        runs = [lambda probe, g=g: g.identify(probe[1]) for g in (small, large)]
        few, many = side_by_side(runs, probes * 3)
        at_most(f"Identify among 100,000, {shown(many)}, over 100", many / few, 2)
        for gallery in middle, large:
            _during_refit(gallery, probes)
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


def _fitter_gibibytes(server):
    """The highest resident size of the server's child processes."""
    tasks = Path(f"/proc/{server.process.pid}/task").glob("*/children")
    children = [pid for task in tasks for pid in task.read_text().split()]
    states = [Path(f"/proc/{pid}/status").read_text() for pid in children]
    return max(int(re.search(r"VmHWM:\s*(\d+)", state)[1]) for state in states) / 2**20
