"""Neural galleries move to features without texture, and to the population model's score."""

import re
import time

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    connection, metadata = op.get_bind(), sa.MetaData()
    galleries, increments = (
        sa.Table(name, metadata, autoload_with=connection) for name in ("galleries", "increments")
    )
    for row in connection.execute(galleries.select().where(~galleries.c.deleted)).all():
        changes: dict[str, object] = {}
        if (extractor := re.sub(r"/neural-2-", "/neural-3-", row.extractor)) != row.extractor:
            changes["extractor"] = extractor
        if "/neural-" in (row.model_summary or {}).get("extractor", ""):
            # Its codings cannot be scored any more. Servers code the stored features themselves
            # until the refit, as they do for faces that came after a model. The summary stays.
            changes |= {"model_revision": 0, "model_token": 0, "model_digest": None}
            connection.execute(increments.delete().where(increments.c.gallery_id == row.id))
        if changes:
            # A new revision makes a refit due, which measures each face again from its crop.
            changes |= {"revision": row.revision + 1, "stale_since": time.time()}
            connection.execute(galleries.update().where(galleries.c.id == row.id).values(changes))
