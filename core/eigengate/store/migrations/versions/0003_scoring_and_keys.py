"""Galleries move to features that hold a face's quality, and keys end with their galleries."""

import re
import time

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_index("faces_by_digest", "faces", ["digest"])
    op.create_index("events_by_kind", "events", ["kind", "gallery", "id"])
    _outdate_features(op.get_bind())
    _withdraw_keys(op.get_bind())


def _withdraw_keys(connection: sa.Connection) -> None:
    query = "SELECT gallery, max(time) FROM events WHERE kind = 'gallery_deleted' GROUP BY gallery"
    deleted = {row[0]: row[1] for row in connection.exec_driver_sql(query)}
    keys = sa.Table("api_keys", sa.MetaData(), autoload_with=connection)
    for key in connection.execute(keys.select().where(keys.c.revoked_at.is_(None))).all():
        left = [name for name in key.galleries if deleted.get(name, 0) < key.created_at]
        if left != key.galleries:
            change = {"galleries": left} if left else {"revoked_at": time.time()}
            connection.execute(keys.update().where(keys.c.id == key.id).values(change))


def _outdate_features(connection: sa.Connection) -> None:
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
