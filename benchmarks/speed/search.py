"""One search among generated codings of 128 numbers, in process."""

import faiss
import numpy as np

from benchmarks.speed.timing import against, side_by_side
from eigengate.recognition.linear import unit
from eigengate.recognition.scoring.recognizer import Templates
from eigengate.recognition.search.index import Index


def run(inputs):
    for count in 100_000, 1_000_000:
        _among(count, np.random.default_rng(count))


def _among(count, rng):
    rows = unit(rng.standard_normal((count, 128), np.float32))
    # At a cosine of 0.5, a person's own coding only just stands out among a million.
    noise = unit(rng.standard_normal((100, 128), np.float32))
    probes = list(unit(rows[:100] + 3**0.5 * noise)[:, None])
    index = Index.build([Templates(rows, np.arange(count), whole=False)], [slice(0, 128)])
    flat = faiss.IndexFlatIP(128)
    flat.add(rows)

    def ours(probe):
        people = index.shortlist(probe, 3)
        return people[(index.of(people).rows @ probe[0]).argmax()]

    def theirs(probe):
        faiss.omp_set_num_threads(2)
        return flat.search(probe, 3)[1][0, 0]

    times = side_by_side([ours, theirs], probes[:20], rounds=3)
    against(f"{count:,} codings", times[0], "FAISS flat", times[1], 1)
    found = [ours(probe) == own for own, probe in enumerate(probes) if theirs(probe) == own]
    print(
        f"  it finds {sum(found)} of the {len(found)} borderline matches that a full search finds"
    )
