"""The key that seals stored data. The worker seals what is there already."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.create_table(
        "sealing",
        sa.Column("key_id", sa.Text, primary_key=True),
        sa.Column("earlier", sa.JSON, nullable=False),
    )
    if op.get_bind().dialect.name == "postgresql":
        as_bytes = "convert_to(secret, 'UTF8')"
        op.alter_column("webhooks", "secret", type_=sa.LargeBinary, postgresql_using=as_bytes)
    else:
        with op.batch_alter_table("webhooks") as webhooks:
            webhooks.alter_column("secret", type_=sa.LargeBinary)
