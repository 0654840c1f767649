"""Puts a protocol through a server: Enroll, Train, Identify."""

import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from eigengate.cli import output
from eigengate.cli.evaluate.figures import Figures, Outcomes, figures
from eigengate.cli.evaluate.protocol import Protocol
from eigengate.cli.options import Settings
from eigengate.cli.parsing.folders import Skipped
from eigengate.cli.session import bad_input
from eigengate.client import Client, Gallery, InvalidRequestError
from eigengate.client.results import Model, Verdict

_CALLS_AT_ONCE = 2
_Job = TypeVar("_Job")
_Done = TypeVar("_Done")


@dataclass(frozen=True)
class Probe:
    """One search. `verdict` is the server's, or "unreadable" for a picture that it refused."""

    path: str
    person: str
    known: bool
    verdict: str
    top: str = ""
    score: float = -np.inf


@dataclass(frozen=True)
class Evaluation:
    """All that one run measured. `enrolled` holds each person's paths, refused ones included."""

    origin: str
    model: Model
    figures: Figures
    refused_by_reason: dict[str, int]
    refused: list[Skipped]
    skipped: list[Skipped]
    enrolled: dict[str, list[str]]
    probes: list[Probe]


def run(client: Client, protocol: Protocol, settings: Settings) -> Evaluation:
    """Measure `protocol` in a gallery of its own, which is deleted afterwards."""
    gallery = client.create_gallery(f"evaluate-{uuid.uuid4().hex}", **vars(settings))
    people = list(protocol.enrolled.items())
    searches = [
        (person, person in protocol.enrolled, file)
        for person, files in protocol.probes.items()
        for file in files
    ]
    try:
        parts = _each("Enroll", lambda job: _enroll(gallery, *job), people)
        refused = [one for part in parts for one in part]
        if not gallery.info().faces:
            first = refused[0]
            raise bad_input(f"every enrolment was refused, as {first.path}: {first.message}")
        with output.progress() as advance:
            model = gallery.train(on_progress=lambda step: advance("Train", step.fraction))
        probes = list(_each("Identify", lambda job: _search(gallery, *job), searches))
    finally:
        client.delete_gallery(gallery.name)
    return Evaluation(
        origin=protocol.origin,
        model=model,
        figures=figures(outcomes(probes)),
        refused_by_reason=dict(Counter(one.reason for one in refused).most_common()),
        refused=refused,
        skipped=protocol.skipped,
        enrolled={person: [str(file) for file in files] for person, files in people},
        probes=probes,
    )


def outcomes(probes: Sequence[Probe]) -> Outcomes:
    return Outcomes(
        person=np.array([one.person for one in probes]),
        known=np.array([one.known for one in probes]),
        top=np.array([one.top for one in probes]),
        score=np.array([one.score for one in probes]),
        matched=np.array([one.verdict == Verdict.MATCH for one in probes]),
    )


def _each(label: str, call: Callable[[_Job], _Done], jobs: Sequence[_Job]) -> Iterator[_Done]:
    with ThreadPoolExecutor(_CALLS_AT_ONCE) as pool, output.progress() as advance:
        for number, done in enumerate(pool.map(call, jobs), 1):
            advance(label, number / len(jobs))
            yield done


def _enroll(gallery: Gallery, person: str, files: list[Path]) -> list[Skipped]:
    try:
        rejected = gallery.enroll(person, files, pick="largest").rejected
    except InvalidRequestError as error:
        if error.reason != "INVALID_NAME":
            raise
        return [Skipped(str(file), "invalid_name", error.message) for file in files]
    return [Skipped(str(files[one.index]), str(one.reason), one.message) for one in rejected]


def _search(gallery: Gallery, person: str, known: bool, file: Path) -> Probe:
    probe = partial(Probe, str(file), person, known)
    try:
        seen = gallery.identify(file, top=1)
    except InvalidRequestError as error:
        if "PICTURE" not in error.reason:
            raise
        return probe("unreadable")
    if not seen.candidates:
        return probe(seen.verdict)
    return probe(seen.verdict, seen.candidates[0].person_id, seen.candidates[0].score)
