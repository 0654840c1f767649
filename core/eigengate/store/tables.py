"""The schema. A change here needs a migration in `migrations/versions`. Times are Unix seconds."""

import sqlalchemy as sa

metadata = sa.MetaData()

# SQLite generates keys only for columns typed exactly INTEGER.
Serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _part_of_gallery(*, primary_key: bool = False) -> sa.Column[str]:
    return sa.Column(
        "gallery_id",
        sa.Text,
        sa.ForeignKey("galleries.id", ondelete="CASCADE"),
        nullable=False,
        primary_key=primary_key,
    )


def _counter(name: str) -> sa.Column[int]:
    return sa.Column(name, sa.BigInteger, nullable=False, server_default="0")


galleries = sa.Table(
    "galleries",
    metadata,
    # Random, so that nothing cached for a deleted gallery passes for a new one of the same name.
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    sa.Column("settings", sa.JSON, nullable=False),
    sa.Column("extractor", sa.Text, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
    _counter("people"),
    _counter("faces"),
    _counter("revision"),
    # The last Train call and the last deletion. After either, no older factors are reused.
    _counter("train_revision"),
    _counter("deletion_revision"),
    # Up to here, nothing that was deleted is left in a model, the cache or the write-ahead log.
    _counter("erased_revision"),
    sa.Column("changed_at", sa.Double, nullable=False),
    sa.Column("stale_since", sa.Double),
    # The published model.
    _counter("fits"),
    _counter("model_revision"),
    sa.Column("model_digest", sa.Text),
    sa.Column("model_summary", sa.JSON(none_as_null=True)),
    # The fit under way, or the last that failed.
    _counter("fit_token"),
    sa.Column("lease_until", sa.Double),
    sa.Column("fit_stage", sa.Text),
    sa.Column("fit_fraction", sa.Double),
    _counter("failures"),
    _counter("failed_revision"),
    sa.Column("fit_error", sa.Text),
    sa.Column("retry_at", sa.Double),
)

people = sa.Table(
    "people",
    metadata,
    sa.Column("key", Serial, primary_key=True),
    _part_of_gallery(),
    sa.Column("person_id", sa.Text, nullable=False),
    sa.Column("search_text", sa.Text, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
    _counter("faces"),
    # The gallery revision at which their faces last changed.
    _counter("revision"),
    sa.UniqueConstraint("gallery_id", "person_id"),
    sa.Index("people_by_revision", "gallery_id", "revision"),
    sqlite_autoincrement=True,
)

faces = sa.Table(
    "faces",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column(
        "person_key", sa.BigInteger, sa.ForeignKey("people.key", ondelete="CASCADE"), nullable=False
    ),
    sa.Column("digest", sa.Text, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("extractor", sa.Text, nullable=False),
    sa.Column("adopted", sa.Boolean, nullable=False),
    # The blobs come last, and the one that every refit reads first: SQLite reads a row in order.
    sa.Column("features", sa.LargeBinary, nullable=False),
    sa.Column("crop", sa.LargeBinary, nullable=False),
    sa.UniqueConstraint("person_key", "digest"),
    sqlite_autoincrement=True,
)

# Tells replicas whom to mask. It keeps a number, and nothing about the person.
removals = sa.Table(
    "removals",
    metadata,
    _part_of_gallery(primary_key=True),
    sa.Column("revision", sa.BigInteger, primary_key=True),
    sa.Column("person_key", sa.BigInteger, primary_key=True),
)

model_chunks = sa.Table(
    "model_chunks",
    metadata,
    _part_of_gallery(primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("data", sa.LargeBinary, nullable=False),
)

# Remembered so that whatever a slow process caches for one of them later is still swept away.
deleted_galleries = sa.Table(
    "deleted_galleries",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("erased", sa.Boolean, nullable=False),
)

api_keys = sa.Table(
    "api_keys",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("digest", sa.Text, nullable=False, unique=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("scopes", sa.JSON, nullable=False),
    sa.Column("galleries", sa.JSON, nullable=False),
    # Whether it came from a server's own configuration rather than from CreateKey.
    sa.Column("configured", sa.Boolean, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("revoked_at", sa.Double),
)
