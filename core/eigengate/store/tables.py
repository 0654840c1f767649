"""The schema. A change here needs a migration in `migrations/versions`. Times are Unix seconds."""

import sqlalchemy as sa

REVISION = "0016"
"""The last migration."""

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


def _flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false())


def _person(name: str, *, primary_key: bool = False) -> sa.Column[int]:
    parent = sa.ForeignKey("people.key", ondelete="CASCADE")
    return sa.Column(name, sa.BigInteger, parent, primary_key=primary_key)


def _failures() -> tuple[sa.Column[int], sa.Column[float], sa.Column[float]]:
    """The fields of `Failures`."""
    times = sa.Column("failures_until", sa.Double), sa.Column("failures_since", sa.Double)
    return _counter("failures"), *times


galleries = sa.Table(
    "galleries",
    metadata,
    # Random, so that nothing cached for a deleted gallery passes for a new one of the same name.
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    sa.Column("settings", sa.JSON, nullable=False),
    sa.Column("extractor", sa.Text, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
    # A deleted gallery's row stays, under a name that nobody can ask for, until it has no people.
    _flag("deleted"),
    # Of the hashes in `former_ids`.
    sa.Column("hash_key", sa.Text),
    _counter("people"),
    _counter("faces"),
    _counter("revision"),
    # The last Train call and the last deletion. After either, no older factors are reused.
    _counter("train_revision"),
    _counter("deletion_revision"),
    # Up to here, nothing that was deleted is left in a model, the cache or SQLite's files.
    _counter("erased_revision"),
    sa.Column("changed_at", sa.Double, nullable=False),
    sa.Column("stale_since", sa.Double),
    # The published model. Its token and digest are those of its archive.
    _counter("fits"),
    _counter("model_revision"),
    _counter("model_token"),
    # Of its shards, or 0 if the archive holds everyone.
    _counter("shard_token"),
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
    sa.Column("display_name", sa.Text),
    sa.Column("groups", sa.JSON(none_as_null=True)),
    sa.Column("valid_from", sa.Double),
    sa.Column("valid_until", sa.Double),
    sa.Column("consent_reference", sa.Text),
    sa.Column("consent_until", sa.Double),
    *_failures(),
    sa.Column("card_only", sa.Boolean),
    _flag("suspended"),
    _flag("consent_withdrawn"),
    # Whether an import has listed them, and what imports gave them.
    _flag("imported"),
    sa.Column("imported_cards", sa.JSON(none_as_null=True)),
    sa.Column("imported_groups", sa.JSON(none_as_null=True)),
    sa.Column("sort_text", sa.Text),
    sa.UniqueConstraint("gallery_id", "person_id"),
    sa.Index("people_by_name", "gallery_id", "sort_text"),
    sa.Index("people_by_gallery", "gallery_id", "key"),
    sa.Index("people_by_consent", "consent_until"),
    sa.Index("people_by_revision", "gallery_id", "revision"),
    sqlite_autoincrement=True,
)

cards = sa.Table(
    "cards",
    metadata,
    _part_of_gallery(primary_key=True),
    sa.Column("number", sa.Text, primary_key=True),
    # NULL for a blocked card whose holder was erased.
    _person("person_key"),
    sa.Column("position", sa.Integer, nullable=False),
    sa.Column("blocked", sa.Boolean, nullable=False),
    sa.Index("cards_by_holder", "person_key"),
)

former_ids = sa.Table(
    "former_ids",
    metadata,
    _part_of_gallery(primary_key=True),
    sa.Column("digest", sa.Text, primary_key=True),
)

# People who were marked as different. Each pair is there in both orders.
distinctions = sa.Table(
    "distinctions",
    metadata,
    _person("person_key", primary_key=True),
    _person("other_key", primary_key=True),
    sa.Index("distinctions_by_other", "other_key"),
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
    sa.Index("faces_by_digest", "digest"),
    sqlite_autoincrement=True,
)

invitations = sa.Table(
    "invitations",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    _part_of_gallery(),
    sa.Column(
        "person_key", sa.BigInteger, sa.ForeignKey("people.key", ondelete="CASCADE"), nullable=False
    ),
    # Of its token.
    sa.Column("digest", sa.Text, nullable=False, unique=True),
    sa.Column("state", sa.Text, nullable=False),
    _counter("attempts"),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("expires_at", sa.Double, nullable=False),
    sa.Column("answered_at", sa.Double),
    sa.Column("consent_text", sa.Text, nullable=False),
    sa.Index("invitations_by_gallery", "gallery_id", "id"),
    sa.Index("invitations_by_person", "person_key"),
    sa.Index("invitations_by_state", "state"),
    sqlite_autoincrement=True,
)

# Pictures that await approval.
held_faces = sa.Table(
    "held_faces",
    metadata,
    sa.Column(
        "invitation_id",
        sa.BigInteger,
        sa.ForeignKey("invitations.id", ondelete="CASCADE"),
        primary_key=True,
    ),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("crop", sa.LargeBinary, nullable=False),
)

# Who lost a face or was deleted, for servers and refits. It keeps nothing about the person.
removals = sa.Table(
    "removals",
    metadata,
    _part_of_gallery(primary_key=True),
    sa.Column("revision", sa.BigInteger, primary_key=True),
    sa.Column("person_key", sa.BigInteger, primary_key=True),
    sa.Column("created_at", sa.Double),
)

model_chunks = sa.Table(
    "model_chunks",
    metadata,
    _part_of_gallery(primary_key=True),
    # The token of the fit that wrote it.
    sa.Column("token", sa.BigInteger, primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("data", sa.LargeBinary, nullable=False),
)

shards = sa.Table(
    "shards",
    metadata,
    _part_of_gallery(primary_key=True),
    sa.Column("token", sa.BigInteger, primary_key=True),
    sa.Column("first_key", sa.BigInteger, primary_key=True),
    sa.Column("people", sa.BigInteger, nullable=False),
    sa.Column("digest", sa.Text, nullable=False),
    sa.Column("data", sa.LargeBinary, nullable=False),
)

# Remembered for a week, so that what a slow process caches for one of them is still swept away.
deleted_galleries = sa.Table(
    "deleted_galleries",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("erased", sa.Boolean, nullable=False),
    sa.Column("deleted_at", sa.Double, nullable=False, server_default="0"),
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
    sa.Column("door", sa.Text),
    sa.Column("expires_at", sa.Double),
    sa.Column("doors", sa.JSON(none_as_null=True)),
    # Who signed in, for the key of a console's session.
    sa.Column("operator", sa.Text),
    sa.Column("calls_per_second", sa.Double),
)

doors = sa.Table(
    "doors",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("gallery_id", sa.Text, sa.ForeignKey("galleries.id"), nullable=False),
    sa.Column("rules", sa.JSON, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
    *_failures(),
    sa.Column("camera_up", sa.Boolean),
    sa.Column("reader_online", sa.Boolean),
    sa.Column("card_reader_up", sa.Boolean),
    sa.Column("panel_up", sa.Boolean),
    sa.Column("reported_at", sa.Double),
    _flag("tampered"),
    _flag("needs_model"),
    # For each kind of incident, the id of the last event that was acknowledged.
    sa.Column("acknowledged", sa.JSON(none_as_null=True)),
)

_KEPT = sa.text("fingerprint IS NOT NULL")

# Rows are added, and removed by age. Only a merge of people changes what one says. No foreign key:
# an event outlives what it names.
events = sa.Table(
    "events",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("time", sa.Double, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("key_id", sa.Text),
    sa.Column("gallery", sa.Text),
    sa.Column("door", sa.Text),
    sa.Column("person_key", sa.BigInteger),
    sa.Column("allowed", sa.Boolean),
    sa.Column("reason", sa.Text),
    sa.Column("score", sa.Double),
    sa.Column("model", sa.Text),
    sa.Column("detail", sa.Text),
    # A decision's request id, and for as long as it may be retried, a hash of frames and card.
    sa.Column("request_id", sa.Text),
    sa.Column("fingerprint", sa.Text),
    sa.Column("holder_key", sa.BigInteger),
    sa.Column("liveness", sa.Text),
    sa.Column("other_faces", sa.Integer),
    sa.Column("threshold", sa.Double),
    sa.Index("events_by_holder", "holder_key"),
    sa.Index("events_by_time", "time"),
    sa.Index("events_by_kind", "kind", "gallery", "id"),
    sa.Index("events_by_person", "person_key"),
    sa.Index("events_with_fingerprint", "time", sqlite_where=_KEPT, postgresql_where=_KEPT),
    sa.Index("events_by_request", "door", "request_id", unique=True),
    sqlite_autoincrement=True,
)

# The card that a decision was given. Unlike the event, it is erased with its holder.
event_cards = sa.Table(
    "event_cards",
    metadata,
    sa.Column(
        "event_id",
        sa.BigInteger,
        sa.ForeignKey("events.id", ondelete="CASCADE"),
        primary_key=True,
        autoincrement=False,
    ),
    _person("person_key"),
    sa.Column("number", sa.Text, nullable=False),
    sa.Index("event_cards_by_holder", "person_key"),
)

# Whose data an event read, where that can be several people's.
event_subjects = sa.Table(
    "event_subjects",
    metadata,
    sa.Column(
        "event_id", sa.BigInteger, sa.ForeignKey("events.id", ondelete="CASCADE"), primary_key=True
    ),
    sa.Column("person_key", sa.BigInteger, primary_key=True),
    sa.Index("event_subjects_by_person", "person_key"),
)

# How far something has come through the events: each webhook, MQTT, and retention.
cursors = sa.Table(
    "cursors",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    _counter("position"),
    sa.Column("holder", sa.Text),
    sa.Column("lease_until", sa.Double),
    _counter("failures"),
    sa.Column("retry_at", sa.Double),
    sa.Column("last_error", sa.Text),
)

# One row: a `sealing.State`. That module also lists the columns that are sealed.
sealing = sa.Table(
    "sealing",
    metadata,
    sa.Column("key_id", sa.Text, primary_key=True),
    sa.Column("earlier", sa.JSON, nullable=False),
)

# One row: the time that workers last believed.
clock = sa.Table(
    "clock",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("time", sa.Double, nullable=False),
)

webhooks = sa.Table(
    "webhooks",
    metadata,
    sa.Column("id", sa.Text, sa.ForeignKey("cursors.name", ondelete="CASCADE"), primary_key=True),
    sa.Column("url", sa.Text, nullable=False),
    sa.Column("secret", sa.LargeBinary, nullable=False),
    sa.Column("kinds", sa.JSON, nullable=False),
    sa.Column("gallery", sa.Text),
    sa.Column("created_at", sa.Double, nullable=False),
)
