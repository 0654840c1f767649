"""Several cards, suspensions, withdrawn consent, what imports gave, and a clock that may jump."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def _gallery() -> sa.Column[str]:
    parent = sa.ForeignKey("galleries.id", ondelete="CASCADE")
    return sa.Column("gallery_id", sa.Text(), parent, primary_key=True)


def _person(name: str, *, primary_key: bool) -> sa.Column[int]:
    parent = sa.ForeignKey("people.key", ondelete="CASCADE")
    return sa.Column(name, sa.BigInteger(), parent, primary_key=primary_key)


def upgrade() -> None:
    op.create_table(
        "cards",
        _gallery(),
        sa.Column("number", sa.Text(), primary_key=True),
        _person("person_key", primary_key=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("blocked", sa.Boolean(), nullable=False),
    )
    op.create_index("cards_by_holder", "cards", ["person_key"])
    op.execute(
        'INSERT INTO cards (gallery_id, number, person_key, "position", blocked) '
        'SELECT gallery_id, card, "key", 0, FALSE FROM people WHERE card IS NOT NULL'
    )
    op.drop_index("people_by_card", "people")
    op.drop_column("people", "card")

    for name in ("suspended", "consent_withdrawn", "imported"):
        op.add_column(
            "people", sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())
        )
    for name in ("imported_cards", "imported_groups"):
        op.add_column("people", sa.Column(name, sa.JSON(none_as_null=True)))
    # Nothing tells which groups were given by hand. An import may replace all, as it could before,
    # or someone who changes departments would keep the old one's doors.
    op.execute('UPDATE people SET imported_groups = "groups"')
    # Only an import created someone together with their details.
    op.execute(
        'UPDATE people SET imported = TRUE WHERE "key" IN '
        "(SELECT person_key FROM events WHERE kind = 'person_created' AND detail IS NOT NULL)"
    )

    op.create_table("former_ids", _gallery(), sa.Column("digest", sa.Text(), primary_key=True))
    op.add_column("galleries", sa.Column("hash_key", sa.Text()))
    for gallery_id in op.get_bind().scalars(sa.text("SELECT id FROM galleries")).all():
        keyed = sa.text("UPDATE galleries SET hash_key = :key WHERE id = :id")
        op.execute(keyed.bindparams(key=secrets.token_hex(32), id=gallery_id))

    op.create_table(
        "distinctions",
        _person("person_key", primary_key=True),
        _person("other_key", primary_key=True),
    )
    op.create_index("distinctions_by_other", "distinctions", ["other_key"])

    for table in ("people", "doors"):
        op.add_column(table, sa.Column("failures_since", sa.Double()))
    op.create_table(
        "clock",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("time", sa.Double(), nullable=False),
    )
