"""A deleted gallery's rows are removed in steps, and SQLite's earlier erasures are done again."""

import time

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    deleted = sa.Column("deleted", sa.Boolean, nullable=False, server_default=sa.false())
    op.add_column("galleries", deleted)
    deleted_at = sa.Column("deleted_at", sa.Double, nullable=False, server_default="0")
    op.add_column("deleted_galleries", deleted_at)
    op.execute(sa.text("UPDATE deleted_galleries SET deleted_at = :at").bindparams(at=time.time()))
    if op.get_bind().dialect.name == "sqlite":  # They left copies of rows between pages' cells.
        op.execute("UPDATE galleries SET erased_revision = 0")
        op.execute("UPDATE deleted_galleries SET erased = 0")
