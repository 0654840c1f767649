"""Shards in place of increments, the embedder as a setting, and keys with a rate limit."""

import time

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.drop_table("increments")
    gallery = sa.ForeignKey("galleries.id", ondelete="CASCADE")
    op.create_table(
        "shards",
        sa.Column("gallery_id", sa.Text, gallery, primary_key=True),
        sa.Column("token", sa.BigInteger, primary_key=True),
        sa.Column("first_key", sa.BigInteger, primary_key=True),
        sa.Column("people", sa.BigInteger, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.add_column(
        "galleries", sa.Column("shard_token", sa.BigInteger, nullable=False, server_default="0")
    )
    op.add_column("removals", sa.Column("created_at", sa.Double))
    op.add_column("api_keys", sa.Column("calls_per_second", sa.Double))
    op.create_index("people_by_gallery", "people", ["gallery_id", "key"])

    connection = op.get_bind()
    galleries = sa.Table("galleries", sa.MetaData(), autoload_with=connection)
    for row in connection.execute(galleries.select().where(~galleries.c.deleted)).all():
        changes: dict[str, object] = {}
        if "/neural-" in row.extractor:
            changes["settings"] = {**row.settings, "embedder": row.extractor.rpartition("-")[2]}
        if row.model_digest:
            # It answers until the refit, which replaces it with one that holds nobody's id.
            changes |= {"revision": row.revision + 1, "stale_since": time.time()}
        if changes:
            connection.execute(galleries.update().where(galleries.c.id == row.id).values(changes))
