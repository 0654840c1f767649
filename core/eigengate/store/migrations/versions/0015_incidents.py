"""Acknowledged incidents, a decision's threshold and card, and people in the order of names."""

import sqlalchemy as sa
from alembic import op

from eigengate.store import text

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.add_column("doors", sa.Column("acknowledged", sa.JSON(none_as_null=True)))
    op.add_column("events", sa.Column("threshold", sa.Double))
    event, holder = (sa.ForeignKey(x, ondelete="CASCADE") for x in ("events.id", "people.key"))
    op.create_table(
        "event_cards",
        sa.Column("event_id", sa.BigInteger, event, primary_key=True, autoincrement=False),
        sa.Column("person_key", sa.BigInteger, holder),
        sa.Column("number", sa.Text, nullable=False),
    )
    op.create_index("event_cards_by_holder", "event_cards", ["person_key"])

    op.add_column("people", sa.Column("sort_text", sa.Text))
    connection = op.get_bind()
    people = sa.table("people", *map(sa.column, ("key", "person_id", "display_name", "sort_text")))
    update = people.update().where(people.c.key == sa.bindparam("person"))
    query, last = people.select().order_by(people.c.key).limit(1000), -1
    while rows := connection.execute(query.where(people.c.key > last)).all():
        texts = [
            {"person": key, "sort_text": text.sortable(name, id_)} for key, id_, name, _ in rows
        ]
        connection.execute(update, texts)
        last = rows[-1].key
    op.create_index("people_by_name", "people", ["gallery_id", "sort_text"])
