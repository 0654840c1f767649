"""Liveness, cameras, card-only people, and events that tell a card's holder from a face."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

# With these reasons, an event's person was only the holder of the card.
_UNRECOGNIZED = (
    "'request_id_reused', 'lockdown', 'door_locked_out', 'card_locked_out', 'fault', "
    "'unreadable', 'no_face', 'poor_quality', 'card_mismatch', 'unknown_face'"
)


def upgrade() -> None:
    op.add_column("people", sa.Column("card_only", sa.Boolean(), nullable=True))
    op.add_column("doors", sa.Column("camera_up", sa.Boolean(), nullable=True))
    op.add_column("events", sa.Column("holder_key", sa.BigInteger(), nullable=True))
    op.add_column("events", sa.Column("liveness", sa.Text(), nullable=True))
    op.add_column("events", sa.Column("other_faces", sa.Integer(), nullable=True))
    op.execute(
        "UPDATE events SET holder_key = person_key, person_key = NULL "
        f"WHERE kind = 'decision' AND reason IN ({_UNRECOGNIZED})"
    )
    op.create_index("events_by_holder", "events", ["holder_key"])
