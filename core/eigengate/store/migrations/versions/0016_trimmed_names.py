"""What release 0.1.0 left: names with spaces around them, and one MQTT cursor for all events."""

import logging
from collections.abc import Iterable
from itertools import count

import sqlalchemy as sa
from alembic import op

from eigengate.store import text

revision = "0016"
down_revision = "0015"

log = logging.getLogger(__name__)


def upgrade() -> None:
    op.execute(
        "INSERT INTO cursors (name, position) SELECT 'mqtt-decisions', position FROM cursors "
        "WHERE name = 'mqtt' AND NOT EXISTS (SELECT 1 FROM cursors WHERE name = 'mqtt-decisions')"
    )
    connection = op.get_bind()
    _trim(connection, "galleries", "galleries.name", "events.gallery", "webhooks.gallery")
    _trim(connection, "doors", "doors.name", "events.door", "api_keys.door")
    _trim_people(connection)


def _trimmed(names: Iterable[str]) -> dict[str, str]:
    """The new name for each that changes. One that is taken gets a number, as in "ada (2)"."""
    taken, changes = set(names), {}
    for name in sorted(one for one in taken if one != one.strip()):
        choices = (f"{name.strip()[:248]} ({n})" if n > 1 else name.strip() for n in count(1))
        changes[name] = next(one for one in choices if one not in taken)
        taken.add(changes[name])
        if changes[name] != name.strip():
            log.warning("a name was taken once its spaces were dropped, and now ends in a number")
    return changes


def _trim(connection: sa.Connection, limit: str, *places: str) -> None:
    """In each TABLE.COLUMN, and in the lists that `limit` keys."""
    tables = [sa.table(x, sa.column(y)) for x, y in (one.split(".") for one in places)]
    keys = sa.table("api_keys", sa.column("id"), sa.column(limit, sa.JSON))
    lists = {key: held for key, held in connection.execute(keys.select()) if held}
    names = {name for x in tables for name in connection.scalars(x.select().distinct()) if name}
    changes = _trimmed(names.union(*lists.values()))
    for old, new in changes.items():
        for table in tables:
            connection.execute(table.update().where(table.c[0] == old).values({table.c[0]: new}))
    for key, held in lists.items():
        if changes.keys() & held:
            renamed = sorted(changes.get(name, name) for name in held)
            connection.execute(keys.update().where(keys.c.id == key).values({limit: renamed}))


def _trim_people(connection: sa.Connection) -> None:
    names = "gallery_id", "person_id", "display_name", "search_text", "sort_text"
    people = sa.table("people", *map(sa.column, names))
    for gallery in connection.scalars(sa.select(people.c.gallery_id).distinct()).all():
        own = people.c.gallery_id == gallery
        ids = connection.scalars(sa.select(people.c.person_id).where(own))
        for old, new in _trimmed(ids).items():
            row = connection.execute(people.select().where(own, people.c.person_id == old)).one()
            values = {
                "person_id": new,
                "search_text": row.search_text.replace(text.folded(old), text.folded(new), 1),
                "sort_text": text.sortable(row.display_name, new),
            }
            connection.execute(people.update().where(own, people.c.person_id == old).values(values))
