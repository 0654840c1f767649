"""The options of `serve` and `worker`. Each is also an EIGENGATE_* variable."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from eigengate.cli.options import DEFAULT_DATA


def _file(explanation: str) -> Any:
    return Option(metavar="FILE", exists=True, dir_okay=False, help=explanation)


SealingKeyFile = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        readable=False,
        help="The key that encrypts faces, unless EIGENGATE_SEALING_KEY has it. "
        "Default: sealing.key in --data, which the first start makes.",
    ),
]


@dataclass(frozen=True)
class Folders:
    data: Annotated[
        Path, Option(metavar="DIR", help="Folder for the SQLite database and the first keys.")
    ] = DEFAULT_DATA
    models: Annotated[
        Path | None, Option(metavar="DIR", help="Neural models. Default: models, inside --data.")
    ] = None

    @property
    def weights(self) -> Path:
        return self.models or self.data / "models"


@dataclass(frozen=True)
class Pulling:
    pull: Annotated[
        bool | None,
        Option(
            help="First download the missing neural models, and carry on if that fails. "
            "serve does by default."
        ),
    ] = None


@dataclass(frozen=True)
class Backing:
    database: Annotated[
        str | None, Option(metavar="URL", help="A postgresql:// URL. Default: SQLite in --data.")
    ] = None
    redis: Annotated[
        str | None, Option(metavar="URL", help="A redis:// URL, to cache models in.")
    ] = None
    sealing_key_file: SealingKeyFile = None


@dataclass(frozen=True)
class Refits:
    refit_delay: Annotated[float, Option(min=0, help="Quiet seconds before a refit begins.")] = 1.0
    lease: Annotated[
        float, Option(min=1, help="Silent seconds before a worker loses its fit to another.")
    ] = 15.0
    audit_days: Annotated[
        float, Option(min=0, help="Days to keep the audit trail for; 0 for ever.")
    ] = 365.0


@dataclass(frozen=True)
class Publishing:
    mqtt: Annotated[
        str | None,
        Option(metavar="URL", help="An mqtt:// or mqtts:// broker to publish events to."),
    ] = None


@dataclass(frozen=True)
class Health:
    heartbeat: Annotated[
        Path | None,
        Option(metavar="FILE", help="A file to touch each second while all its tasks work."),
    ] = None
    metrics_port: Annotated[
        int | None, Option(min=0, max=65535, help="Serve Prometheus metrics on this port.")
    ] = None
    metrics_host: Annotated[str, Option(help="The address for that.")] = "127.0.0.1"


@dataclass(frozen=True)
class Listening:
    host: Annotated[str, Option(help="Address to listen on.")] = "127.0.0.1"
    port: Annotated[int, Option(min=0, max=65535, help="gRPC port; 0 for any.")] = 50051
    http_port: Annotated[int, Option(min=0, max=65535, help="HTTP port; 0 for any.")] = 8080
    tls_cert: Annotated[Path | None, _file("The server's certificate chain, for both ports.")] = (
        None
    )
    tls_key: Annotated[Path | None, _file("Its private key.")] = None
    tls_client_ca: Annotated[Path | None, _file("Require client certificates from this CA.")] = None
    allow_plaintext: Annotated[
        bool, Option("--allow-plaintext", help="Listen beyond loopback without TLS.")
    ] = False


@dataclass(frozen=True)
class Serving:
    no_worker: Annotated[bool, Option("--no-worker", help="Leave refits to others.")] = False
    queue: Annotated[int, Option(min=0, max=1000, help="Calls of each kind that may wait.")] = 64
    drain_delay: Annotated[
        float, Option(min=0, help="Seconds to answer on after SIGTERM, while not ready.")
    ] = 5.0
    oidc: Annotated[
        Path | None, _file("A TOML file that lets operators sign in with OpenID Connect.")
    ] = None
    model_memory: Annotated[
        int, Option(min=1, metavar="MIB", help="Memory for loaded galleries, in MiB.")
    ] = 2048


@dataclass(frozen=True)
class Logging:
    log_level: Annotated[
        Literal["debug", "info", "warning"], Option(help="debug also logs every search.")
    ] = "info"
