"""What a door's reader reports, and whether the door has ever checked liveness."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    for name in ("reader_online", "card_reader_up", "panel_up"):
        op.add_column("doors", sa.Column(name, sa.Boolean()))
    op.add_column("doors", sa.Column("reported_at", sa.Double()))
    for name in ("tampered", "needs_model"):
        op.add_column(
            "doors", sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())
        )
    op.execute(
        "UPDATE doors SET needs_model = TRUE WHERE EXISTS (SELECT 1 FROM events "
        "WHERE events.door = doors.name AND events.time >= doors.created_at "
        "AND events.liveness IN ('passed', 'failed'))"
    )
