"""Neural galleries of earlier releases. No face may be committed, so they are made by undoing."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest
from alembic import command, config

from eigengate.store import backup, tables
from eigengate.store.database import sqlite_url
from eigengate.store.sealing_keys import KeySource, Sealer
from tests.support.waiting import wait_for_refit

TEXTURE = np.full(7392, 0.1, "<f2").tobytes()


def as_stored_by(version, file):
    """Features hold texture, and from version 2 on, quality. The model can no longer be read."""
    with closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA journal_mode = DELETE")
    today = file.rename(file.with_name("today.db"))
    with backup._Unmigrated(sqlite_url(file.parent)) as old, old.write() as connection:
        migrations = config.Config(attributes={"connection": connection})
        migrations.set_main_option("script_location", "eigengate.store:migrations")
        command.upgrade(migrations, "0007")
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("ATTACH ? AS today", [str(today)])
        for table in ("galleries", "people", "faces", "model_chunks"):
            then = [row[1] for row in database.execute(f"PRAGMA main.table_info({table})")]
            shared = ", ".join(name for name in then if name in tables.metadata.tables[table].c)
            database.execute(f"INSERT INTO {table} ({shared}) SELECT {shared} FROM today.{table}")
        database.create_function("opened", 2, Sealer(KeySource.named()).open)
        for column in ("features", "crop"):
            place = f"'faces.{column}/' || person_key || '/' || digest"
            database.execute(f"UPDATE faces SET {column} = opened({column}, {place})")
        database.create_function("old", 1, lambda x: x[:-4] + TEXTURE + x[-4:] * (version > 1))
        database.execute("UPDATE faces SET features = old(features)")
        for table, column, old in (
            ("faces", "extractor", version),
            ("galleries", "model_summary", version),
            ("galleries", "extractor", 2),
        ):
            database.execute(
                f"UPDATE {table} SET {column} = replace({column}, 'neural-3', 'neural-{old}')"
            )
        database.execute("UPDATE model_chunks SET data = x'00'")


@pytest.mark.parametrize("version", [1, 2])
def test_it_answers_at_once_and_moves_by_itself(start_server, shared, london, tmp_path, version):
    def start(*options):
        return start_server("--models", shared / "models", *options, data=tmp_path)

    def named(gallery):
        return [gallery.identify(smiling).person_id for _, smiling in london[:8]]

    people = [f"p{at}" for at in range(6)]
    with (server := start()).client() as client:
        staff = client.create_gallery("staff")
        list(
            staff.enroll_many({p: neutral for p, (neutral, _) in zip(people, london, strict=False)})
        )
        extractor = staff.train().extractor
    server.stop()
    as_stored_by(version, tmp_path / "eigengate.db")

    with (server := start("--no-worker")).client() as client:
        assert named(client.gallery("staff")) == [*people, None, None]
    server.stop()
    with (server := start()).client() as client:
        assert wait_for_refit(client.gallery("staff")).model.extractor == extractor
        assert named(client.gallery("staff")) == [*people, None, None]
    server.stop()
    with closing(sqlite3.connect(tmp_path / "eigengate.db")) as database:
        assert database.execute("SELECT max(length(features)) FROM faces").fetchone()[0] < 1000
