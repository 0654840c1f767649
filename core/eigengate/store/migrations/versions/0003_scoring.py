"""Galleries move to features that hold a face's quality, and faces can be found by digest."""

import re
import time

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_index("faces_by_digest", "faces", ["digest"])
    connection = op.get_bind()
    galleries = sa.Table("galleries", sa.MetaData(), autoload_with=connection)
    for row in connection.execute(galleries.select()).all():
        changes: dict[str, object] = {}
        if row.model_summary:  # Its false accept rate was the setting, and no measurement.
            changes["model_summary"] = {**row.model_summary, "expected_false_accept_rate": None}
        if row.stale_since == 0:
            changes["stale_since"] = row.changed_at
        extractor = re.sub(r"/(texture|neural)-1\b", r"/\1-2", row.extractor)
        if extractor != row.extractor:
            # A new revision makes a refit due, which measures each face again from its crop.
            changes |= {"extractor": extractor, "revision": row.revision + 1}
            changes["stale_since"] = time.time()
        if changes:
            connection.execute(galleries.update().where(galleries.c.id == row.id).values(changes))
