"""One search among generated codings of 128 numbers, in process, beside FAISS's indexes.

Each index has one thread, gives a shortlist that is then scored exactly, and is made as quick as it
can be while it finds as many borderline matches as ours.
"""

import faiss
import numpy as np

from benchmarks.speed.timing import shown, side_by_side
from eigengate.recognition.linear import unit
from eigengate.recognition.scoring.recognizer import Templates
from eigengate.recognition.search import index

PEERS = "PQ64x4fs", "PQ32x4fs", "IVF1024,PQ64x4fs"
PROBES = 300


def run(inputs):
    for count in 100_000, 1_000_000:
        _among(count, np.random.default_rng(count))


def _among(count, rng):
    rows = unit(rng.standard_normal((count, 128), np.float32))
    # At a cosine of 0.5, a person's own coding only just stands out among a million.
    noise = unit(rng.standard_normal((PROBES, 128), np.float32))
    probes = unit(rows[:PROBES] + 3**0.5 * noise)
    keys, sketch = np.arange(count), index.Sketch.around(0 * rows[0])
    parts = (Templates(rows[x], np.arange(len(x)), False) for x in np.split(keys, 50))
    records = [
        index.records(x, part, sketch) for x, part in zip(np.split(keys, 50), parts, strict=True)
    ]
    held = index.Index.over(np.concatenate(records), sketch)
    stand_out = np.flatnonzero(
        [(rows @ x.T).argmax(axis=0) for x in np.split(probes, 10)] == keys[:PROBES].reshape(10, -1)
    )

    def ours(own):
        people, templates = held.nearest(probes[own, None], 3)
        return people[(templates.rows @ probes[own]).argmax()] == own

    found = sum(map(ours, stand_out))
    print(f"{count:,} codings: ours finds {found} of the {len(stand_out)} that a full search finds")
    for name in PEERS:
        faiss.omp_set_num_threads(2)
        peer = faiss.index_factory(128, name, faiss.METRIC_INNER_PRODUCT)
        peer.train(rows[:40_000])
        peer.add(rows)
        faiss.omp_set_num_threads(1)
        for effort in 2 ** np.arange(3, 12):
            if hasattr(peer, "nprobe"):
                peer.nprobe = int(effort)

            size = 200 if hasattr(peer, "nprobe") else int(effort)

            def theirs(own, peer=peer, size=size):
                people = peer.search(probes[own, None], size)[1][0]
                return people[(rows[people] @ probes[own]).argmax()] == own

            if (recall := sum(map(theirs, stand_out))) >= found:
                break
        times = side_by_side([ours, theirs], stand_out[:20], rounds=3)
        print(f"  ours {shown(times[0])}; {name} finds {recall} at {effort} in {shown(times[1])}")
