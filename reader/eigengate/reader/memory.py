"""What a reader keeps across a restart: its rules for an outage, and unreported attempts."""

import hashlib
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from eigengate.client import OfflineAttempt, OfflineRule, OfflineRules
from eigengate.reader.errors import ReaderError

_TABLES = """
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS rules (id INTEGER PRIMARY KEY, offline TEXT, lockdown INTEGER);
CREATE TABLE IF NOT EXISTS attempts (id TEXT PRIMARY KEY, card TEXT, time REAL, passed INTEGER);
"""


class Memory:
    """One file for each door of each server. Any method may raise ReaderError."""

    def __init__(self, folder: Path, server: str, door: str) -> None:
        name = hashlib.sha256(f"{server} {door}".encode()).hexdigest()[:16]
        self._file = folder / f"door-{name}.db"

    def rules(self) -> OfflineRules:
        with self._opened() as file:
            row = file.execute("SELECT offline, lockdown FROM rules").fetchone()
        return OfflineRules(OfflineRule(row[0]), bool(row[1])) if row else OfflineRules()

    def set_rules(self, rules: OfflineRules) -> None:
        with self._opened() as file:
            file.execute("REPLACE INTO rules VALUES (0, ?, ?)", (rules.offline, rules.lockdown))

    def keep(self, attempt: OfflineAttempt) -> None:
        """Add an attempt, or replace the one with its id."""
        row = attempt.attempt_id, attempt.card, time.time() - attempt.seconds_ago, attempt.passed
        with self._opened() as file:
            file.execute("REPLACE INTO attempts VALUES (?, ?, ?, ?)", row)

    def attempts(self) -> list[OfflineAttempt]:
        """The oldest, as many as one report holds."""
        with self._opened() as file:
            rows = file.execute("SELECT * FROM attempts ORDER BY rowid LIMIT 100").fetchall()
        now = time.time()
        return [OfflineAttempt(id_, card, now - at, bool(passed)) for id_, card, at, passed in rows]

    def forget(self, attempts: Iterable[OfflineAttempt]) -> None:
        with self._opened() as file:
            file.executemany(
                "DELETE FROM attempts WHERE id = ?", ([x.attempt_id] for x in attempts)
            )

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            if not self._file.exists():
                self._file.parent.mkdir(0o700, parents=True, exist_ok=True)
                self._file.touch(0o600)  # It holds card numbers.
            with closing(sqlite3.connect(self._file)) as file, file:
                file.executescript(_TABLES)
                yield file
        except (OSError, sqlite3.Error) as error:
            raise ReaderError(f"cannot use {self._file}: {error}") from None
