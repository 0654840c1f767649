"""`eigengate models`."""

import hashlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eigengate.cli import output
from eigengate.cli.options import grouped
from eigengate.cli.server_options import Folders

if TYPE_CHECKING:
    from eigengate.vision.networks.catalog import KnownModel

MAX_BYTES = 128 << 20
_HUB = "https://huggingface.co"
_PATIENCE_SECONDS = 30

app = typer.Typer(help="List and download the neural models.")


class _Refused(Exception):
    """What the hub sent is not the model."""


@app.command("list")
@grouped
def list_models(
    folders: Folders,
    json: Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")] = False,
) -> None:
    """List the known models, and which of them the folder holds. This is the default."""
    from eigengate.vision.networks.catalog import KNOWN_MODELS

    folder = folders.weights
    headers = ["file", "role", "state", "repository", "licence"]
    rows = [
        (one.file, one.role, _state(one, folder), one.repository, one.licence)
        for one in KNOWN_MODELS
    ]
    if json:
        output.print_json([dict(zip(headers, row, strict=True)) for row in rows])
    else:
        output.table(headers, ([cell or "none" for cell in row] for row in rows))


@app.command()
@grouped
def pull(folders: Folders) -> None:
    """Download the models that the folder lacks from Hugging Face, or from HF_ENDPOINT."""
    from http.client import HTTPException

    from eigengate.vision.networks.catalog import KNOWN_MODELS

    folder = folders.weights
    failed = False
    for model in (one for one in KNOWN_MODELS if one.repository):
        if _state(model, folder) == "ready":
            output.say(f"{folder / model.file} is already there.")
            continue
        try:
            with output.progress() as advance:
                _save(_download(model, advance), folder / model.file)
        except (_Refused, OSError, HTTPException, ValueError) as error:
            output.say(f"error: cannot pull {model.file} of {model.repository}: {error}", err=True)
            failed = True
        else:
            output.say(f"Pulled {folder / model.file} ({model.licence}).")
    if failed:
        raise typer.Exit(1)


def _state(model: "KnownModel", folder: Path) -> str:
    try:
        with (folder / model.file).open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except FileNotFoundError:
        return "missing"
    except OSError:
        return "unreadable"
    return "ready" if digest == model.sha256 else "wrong checksum"


def _download(model: "KnownModel", advance: Callable[[str, float], None]) -> Iterator[bytes]:
    """Yield the model's bytes, and raise instead of ending if they are not the right ones."""
    from urllib.request import urlopen

    hub = (os.environ.get("HF_ENDPOINT") or _HUB).rstrip("/")
    if not hub.startswith(("http://", "https://")):
        raise _Refused("HF_ENDPOINT must begin with https:// or http://")
    digest, size = hashlib.sha256(), 0
    url = f"{hub}/{model.repository}/resolve/main/{model.file}"
    with urlopen(url, timeout=_PATIENCE_SECONDS) as reply:
        announced = reply.length or 0
        while chunk := reply.read(1 << 16):
            size += len(chunk)
            if max(size, announced) > MAX_BYTES:
                raise _Refused(f"it is larger than the limit of {MAX_BYTES:,} bytes")
            digest.update(chunk)
            advance(model.file, size / (announced or MAX_BYTES))
            yield chunk
    if size < announced:
        raise _Refused(f"the download broke off after {size:,} of {announced:,} bytes")
    if digest.hexdigest() != model.sha256:
        raise _Refused(f"its SHA-256 is {digest.hexdigest()}, but should be {model.sha256}")


def _save(chunks: Iterator[bytes], path: Path) -> None:
    """Write `path` whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}.part")
    try:
        with partial.open("xb") as file:
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
