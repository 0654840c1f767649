"""Where a transport listens."""

from dataclasses import dataclass
from pathlib import Path

MAX_MESSAGE_BYTES = 64 << 20
DRAIN_SECONDS = 20


@dataclass(frozen=True)
class TlsFiles:
    """PEM files. With `client_ca`, every client needs a certificate that it signed."""

    certificate: Path
    key: Path
    client_ca: Path | None


@dataclass(frozen=True)
class Endpoint:
    host: str
    port: int
    tls: TlsFiles | None

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"
