"""The server's pipeline and verdicts in this process, where millions of pairs can be scored."""

import functools
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np

from benchmarks import protocols
from eigengate.recognition.fitting import fit
from eigengate.recognition.sample import Sample
from eigengate.recognition.search.matcher import Matcher
from eigengate.recognition.settings import GallerySettings
from eigengate.vision.extractor import Features, Framing
from eigengate.vision.extractors import Vision


class Measurements:
    """Measures each file's labelled face once. `cache` is any mapping, such as a shelf."""

    def __init__(self, models, cache=None):
        self._vision, self._cache = Vision(models), {} if cache is None else cache

    def pipeline(self, framing="detect"):
        return self._vision.choose(Framing(framing), Features.AUTO)

    def of(self, files, framing="detect", *, to_store=False, odd=None):
        """Each file's features, or None. `odd` names a way to spoil the face first."""
        pipeline = self.pipeline(framing)
        keys = {f"{pipeline.extractor.name} {file} {to_store} {odd}": file for file in files}
        new = [key for key in keys if key not in self._cache]
        measure = functools.partial(_features, pipeline, to_store=to_store, odd=odd)
        with ThreadPoolExecutor(2) as pool:
            self._cache.update(zip(new, pool.map(measure, map(keys.get, new)), strict=True))
        return [self._cache[key] for key in keys]

    def usable(self, files, framing="detect", **how):
        """(n, d) for those that have a usable face."""
        return np.array([x for x in self.of(files, framing, **how) if x is not None])


def _features(pipeline, file, *, to_store, odd):
    faces = pipeline.find(file.read_bytes()).faces
    faces = faces[protocols.labelled(file, [face.box for face in faces]) :]
    if faces and odd:
        faces = pipeline.find(protocols.spoiled(odd, faces[0])).faces
    return pipeline.measure(faces[0], to_store=to_store).features if faces else None


def sample(people):
    """Of those who have any features, whose keys are their places in the mapping."""
    people = {key: rows for key, rows in enumerate(people.values()) if len(rows)}
    counts = np.array([len(rows) for rows in people.values()], int)
    features = np.array([row for rows in people.values() for row in rows], np.float16)
    return Sample(np.array(list(people)), np.cumsum(counts) - counts, features)


def matcher(people, extractor, **settings):
    enrolled = sample(people) if people else Sample.of_nobody(extractor.size)
    return Matcher.of(fit(enrolled, GallerySettings(**settings), extractor, 1))


def named(answer, people):
    """An answer as the SDK would give it."""
    names = list(people)
    found = [SimpleNamespace(person_id=names[x.key], score=x.score) for x in answer.candidates]
    person_id = None if answer.key is None else names[answer.key]
    return SimpleNamespace(
        verdict=answer.verdict, person_id=person_id, candidates=found, score=answer.score
    )


def pair_scores(extractor, probes, templates):
    """(m, n) as Compare gives them, or Verify in a gallery of one."""
    recognizer = matcher({}, extractor).model.recognizer
    held = recognizer.templates(sample(dict(enumerate(templates[:, None]))), whole=True)
    return recognizer.scores(recognizer.probes(probes), held)
