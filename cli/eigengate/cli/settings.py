"""The options of `serve` and `worker`. Each is also an EIGENGATE_* variable."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from eigengate.cli.options import DEFAULT_DATA


@dataclass(frozen=True)
class Folders:
    data: Annotated[
        Path, Option(metavar="DIR", help="Folder for the SQLite database and the first key.")
    ] = DEFAULT_DATA
    models: Annotated[
        Path | None, Option(metavar="DIR", help="Neural models. Default: models, inside --data.")
    ] = None

    @property
    def weights(self) -> Path:
        return self.models or self.data / "models"


@dataclass(frozen=True)
class Backing:
    database: Annotated[
        str | None, Option(metavar="URL", help="A postgresql:// URL. Default: SQLite in --data.")
    ] = None
    redis: Annotated[
        str | None, Option(metavar="URL", help="A redis:// URL, to cache models in.")
    ] = None


@dataclass(frozen=True)
class Refits:
    refit_delay: Annotated[float, Option(min=0, help="Quiet seconds before a refit begins.")] = 1.0
    lease: Annotated[
        float, Option(min=1, help="Silent seconds before a worker loses its fit to another.")
    ] = 15.0


@dataclass(frozen=True)
class Listening:
    host: Annotated[str, Option(help="Address to listen on.")] = "127.0.0.1"
    port: Annotated[int, Option(min=0, max=65535, help="gRPC port; 0 for any.")] = 50051
    no_worker: Annotated[bool, Option("--no-worker", help="Leave refits to others.")] = False
