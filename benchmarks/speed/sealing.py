"""What encryption at rest costs, beside the same gallery stored in the clear, in process."""

import tempfile
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

from benchmarks.speed import generated
from benchmarks.speed.inputs import CROPPED
from benchmarks.speed.scale import NEURAL
from benchmarks.speed.timing import at_most, shown, side_by_side
from eigengate.store import sealing
from eigengate.store.database import Database, sqlite_url
from eigengate.store.records import galleries
from eigengate.store.sealing_keys import Sealer
from eigengate.vision.extractors import Vision
from eigengate.worker.refit.job import refit

PEOPLE = 10_000


def run(inputs):
    for label, settings in (
        {"texture": CROPPED} | ({"neural": NEURAL} if inputs.models else {})
    ).items():
        with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
            runs = [_refit(stack, inputs, Path(folder, str(x)), settings, x) for x in (True, False)]
            sealed, clear = side_by_side(runs, [None], rounds=7)
            at_most(
                f"refit of {PEOPLE:,} {label} faces, {shown(sealed)}, over clear",
                sealed / clear,
                1.1,
            )


def _refit(stack, inputs, folder, settings, is_sealed):
    with mock.patch.object(Sealer, "seal", Sealer.seal if is_sealed else lambda *args: args[2]):
        generated.gallery(folder, "g", settings, inputs.all_faces, PEOPLE, inputs.models)
    database, vision = stack.enter_context(Database(sqlite_url(folder))), Vision(inputs.models)
    with database.read() as connection:
        gallery, key_id = galleries.get(connection, "g"), sealing.state(connection).key_id
    unopened = sealing.Sealed.opener if is_sealed else lambda *_: lambda stored, *_: stored

    def store(message):
        shards = [shard.blob.data for shard in getattr(message, "shards", ())]
        for data in [getattr(message, "data", b""), *shards] * 2 * is_sealed:  # SQL, and Redis.
            database.sealer.seal(key_id, data, "")

    def fit(_):
        with mock.patch.object(sealing.Sealed, "opener", unopened):
            refit(database, vision, gallery, store)

    return fit
