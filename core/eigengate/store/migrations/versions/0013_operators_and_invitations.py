"""Named operators, events about many people, and enrolment by link."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def _parent(column: str) -> sa.ForeignKey:
    return sa.ForeignKey(column, ondelete="CASCADE")


def upgrade() -> None:
    op.add_column("api_keys", sa.Column("operator", sa.Text))
    op.create_table(
        "event_subjects",
        sa.Column("event_id", sa.BigInteger, _parent("events.id"), primary_key=True),
        sa.Column("person_key", sa.BigInteger, primary_key=True),
    )
    op.create_index("event_subjects_by_person", "event_subjects", ["person_key"])
    op.create_table(
        "invitations",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("gallery_id", sa.Text, _parent("galleries.id"), nullable=False),
        sa.Column("person_key", sa.BigInteger, _parent("people.key"), nullable=False),
        sa.Column("digest", sa.Text, nullable=False, unique=True),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("attempts", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("expires_at", sa.Double, nullable=False),
        sa.Column("answered_at", sa.Double),
        sa.Column("consent_text", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("invitations_by_gallery", "invitations", ["gallery_id", "id"])
    op.create_index("invitations_by_person", "invitations", ["person_key"])
    op.create_index("invitations_by_state", "invitations", ["state"])
    op.create_table(
        "held_faces",
        sa.Column("invitation_id", sa.BigInteger, _parent("invitations.id"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("crop", sa.LargeBinary, nullable=False),
    )
