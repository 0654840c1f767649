"""One file from Hugging Face, or from the mirror in HF_ENDPOINT."""

import os
from pathlib import Path
from typing import Any

# huggingface_hub reads these as it is imported. Xet would keep a cache and logs in the home folder.
os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_XET="1")

from httpx2 import HTTPError, InvalidURL, TransportError
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils.tqdm import tqdm

HUGGING_FACE = "https://huggingface.co"
MAX_BYTES = 128 << 20
_PATIENCE_SECONDS = 5


class Failed(Exception):
    """The file did not arrive."""


class OutOfReach(Failed):
    """The hub does not answer, so no other file would arrive either."""


class _Meter(tqdm):
    """The library's progress bar, which also ends a download before it fills the disk."""

    received = 0

    def update(self, n: int = 1) -> Any:
        self.received += n
        if max(self.received, self.total or 0) > MAX_BYTES:
            raise Failed(f"it is larger than the limit of {MAX_BYTES:,} bytes")
        return super().update(n)


def download(repository: str, file: str, scratch: Path) -> Path:
    """Download a file into `scratch`, which also takes the library's locks and notes."""
    endpoint = (os.environ.get("HF_ENDPOINT") or HUGGING_FACE).rstrip("/")
    if not endpoint.startswith(("http://", "https://")):
        raise OutOfReach("HF_ENDPOINT must begin with https:// or http://")
    try:
        path = hf_hub_download(
            repository,
            file,
            endpoint=endpoint,
            local_dir=scratch,
            token=False,
            # Otherwise a hub that does not answer is asked six more times, for up to a minute each.
            force_download=True,
            etag_timeout=_PATIENCE_SECONDS,
            tqdm_class=_Meter,
        )
    except ImportError as error:  # As for a SOCKS proxy, which needs another package.
        raise OutOfReach(str(error)) from error
    except (HTTPError, InvalidURL, OSError, ValueError) as error:
        # A forced download reports a failed first request as the cause of a ValueError.
        cause = error.__cause__ if isinstance(error, ValueError) and error.__cause__ else error
        if isinstance(cause, HfHubHTTPError):
            raise Failed(f"the hub answered {cause.response.status_code}") from error
        if isinstance(cause, TransportError):
            raise OutOfReach(f"the connection to the hub failed: {cause}") from error
        raise Failed(str(cause)) from error
    return Path(path)
