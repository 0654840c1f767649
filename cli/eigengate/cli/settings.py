"""The options of `serve` and `worker`, once parsed. `serve.py` explains each."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class WorkerSettings:
    database: str | None
    redis: str | None
    refit_delay: float
    lease: float


@dataclass(frozen=True)
class ServerSettings:
    data: Path
    host: str
    port: int
    with_worker: bool
