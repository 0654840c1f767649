"""A refit may publish only the people who changed."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    gallery = sa.ForeignKey("galleries.id", ondelete="CASCADE")
    op.create_table(
        "increments",
        sa.Column("gallery_id", sa.Text, gallery, primary_key=True),
        sa.Column("token", sa.BigInteger, primary_key=True),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("people", sa.BigInteger, nullable=False),
        sa.Column("faces", sa.BigInteger, nullable=False),
    )
