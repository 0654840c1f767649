"""Which columns are sealed, and with which key."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import sqlalchemy as sa

from eigengate.store import tables
from eigengate.store.sealing_keys import Sealer
from eigengate.store.tables import sealing as table

CLEAR = "clear"
"""Stands for a key's id where values were stored with none."""


@dataclass(frozen=True)
class Sealed:
    """A column whose values open only beside the same values of the columns they are `bound` to."""

    table: str
    name: str
    bound: tuple[str, ...]

    def place(self, *bound: object) -> str:
        return self._pattern % bound

    @cached_property
    def _pattern(self) -> str:
        return f"{self.table}.{self.name}{'/%s' * len(self.bound)}"

    def sealer(self, connection: sa.Connection) -> Callable[..., bytes]:
        """A function of a value and its bound values, for the rest of a transaction that writes."""
        sealer, key_id = of(connection), state(connection, hold=True).key_id
        return lambda value, *bound: sealer.seal(key_id, value, self.place(*bound))

    def opener(self, connection: sa.Connection) -> Callable[..., bytes]:
        """The inverse of `sealer`."""
        sealer, pattern = of(connection), self._pattern
        opened = sealer.open if sealer.accepts_clear else sealer.unseal
        return lambda stored, *bound: opened(stored, pattern % bound)


FEATURES = Sealed("faces", "features", ("person_key", "digest"))
CROP = Sealed("faces", "crop", ("person_key", "digest"))
HELD_CROP = Sealed("held_faces", "crop", ("invitation_id", "position"))
CHUNK = Sealed("model_chunks", "data", ("gallery_id", "token", "position"))
SHARD = Sealed("shards", "data", ("gallery_id", "token", "first_key"))
WEBHOOK_SECRET = Sealed("webhooks", "secret", ("id",))

BY_TABLE = {
    columns[0].table: columns
    for columns in ([FEATURES, CROP], [HELD_CROP], [CHUNK], [SHARD], [WEBHOOK_SECRET])
}


@dataclass(frozen=True)
class State:
    """New values are sealed with `key_id`. Some may still be under the `earlier` keys."""

    key_id: str
    earlier: list[str]


def of(connection: sa.Connection) -> Sealer:
    sealer: Sealer = connection.get_execution_options()["sealer"]
    return sealer


_STATE = sa.select(table.c.key_id, table.c.earlier)
_HELD = _STATE.with_for_update(read=True)


def state(connection: sa.Connection, *, hold: bool = False) -> State:
    """With `hold`, a rotation waits for this transaction, and so misses nothing that it seals."""
    return State(*connection.execute(_HELD if hold else _STATE).one())


def newest_key(connection: sa.Connection) -> str:
    """For a database that has none. A data folder that has none either gets one."""
    if not (sealer := of(connection)).ids():
        sealer.source.add_new()
    return sealer.ids()[-1]


def begin(connection: sa.Connection) -> None:
    """Gives a database its first key, and proves that this process has all that it needs."""
    if not connection.execute(_STATE).first():
        rows = (sa.exists().select_from(tables.metadata.tables[name]) for name in BY_TABLE)
        earlier = [CLEAR] if connection.scalar(sa.select(sa.or_(*rows))) else []
        connection.execute(table.insert().values(key_id=newest_key(connection), earlier=earlier))
    sealer, now = of(connection), state(connection)
    for key_id in {now.key_id, *now.earlier} - {CLEAR}:
        sealer.require(key_id)
    sealer.accepts_clear = CLEAR in now.earlier


def rotate(connection: sa.Connection, *, may_make_key: bool) -> State | None:
    """Moves on to the source's last key. None if it has none after the one in use."""
    sealer, now = of(connection), State(*connection.execute(_STATE.with_for_update()).one())
    if may_make_key and sealer.source.is_own and sealer.ids()[-1:] == [now.key_id]:
        sealer.source.add_new()
    if now.key_id not in sealer.ids()[:-1] or (key_id := sealer.ids()[-1]) == now.key_id:
        return None
    new = State(key_id, sorted({*now.earlier, now.key_id} - {key_id}))
    connection.execute(table.update().values(**vars(new)))
    return new


def finish(connection: sa.Connection, key_id: str) -> None:
    """Records that every value is sealed with that key, unless another is in use by now."""
    connection.execute(table.update().where(table.c.key_id == key_id).values(earlier=[]))
