"""Keys that are limited to doors, and no fingerprint that could give a card's number away."""

import secrets
import time

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("api_keys", sa.Column("doors", sa.JSON(none_as_null=True)))
    clear = sa.text("UPDATE events SET fingerprint = NULL WHERE fingerprint IS NOT NULL")
    if op.get_bind().execute(clear).rowcount:
        # An erasure that is due has the worker scrub SQLite's file of the old copies.
        due = sa.text("INSERT INTO deleted_galleries VALUES (:id, FALSE, :now)")
        op.execute(due.bindparams(id=secrets.token_hex(16), now=time.time()))
    kept = sa.text("fingerprint IS NOT NULL")
    op.create_index(
        "events_with_fingerprint", "events", ["time"], sqlite_where=kept, postgresql_where=kept
    )
