"""A search also finds cards and groups, and overlooks accents."""

import sqlalchemy as sa
from alembic import op

from eigengate.store.text import folded

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    connection = op.get_bind()
    people = sa.Table("people", sa.MetaData(), autoload_with=connection)
    rows = []
    for row in connection.execute(people.select()):
        words = row.person_id, row.display_name or "", row.card or "", *(row.groups or ())
        rows.append({"person": row.key, "search_text": folded("\n".join(words))})
    if rows:
        connection.execute(people.update().where(people.c.key == sa.bindparam("person")), rows)
