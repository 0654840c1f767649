"""`eigengate models`."""

from typing import Annotated

import typer

from eigengate.cli import output, weights
from eigengate.cli.options import grouped
from eigengate.cli.server_options import Folders

app = typer.Typer(help="List and download the neural models.")


@app.command("list")
@grouped
def list_models(
    folders: Folders,
    json: Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")] = False,
) -> None:
    """List your own embedders, and the known models. This is the default."""
    from eigengate.vision.errors import ExtractorMissing
    from eigengate.vision.networks.catalog import KNOWN_MODELS
    from eigengate.vision.networks.weights import known_embedder, own_embedder, own_files

    folder = folders.weights
    headers = ["file", "role", "state", "repository", "licence", "fingerprint"]
    rows: list[tuple[str | None, ...]] = []
    for path in own_files(folder) if folder.is_dir() else ():
        try:
            rows.append(
                (path.name, "embedder", "ready", None, None, own_embedder(path).fingerprint)
            )
        except (ExtractorMissing, OSError) as error:
            rows.append((path.name, "embedder", str(error), None, None, None))
    for one in KNOWN_MODELS.values():
        embedder, state = known_embedder(one, folder), weights.state(one, folder)
        fingerprint = embedder.fingerprint if embedder else None
        rows.append((one.file, one.role, state, one.repository, one.licence, fingerprint))
    if json:
        output.print_json([dict(zip(headers, row, strict=True)) for row in rows])
    else:
        output.table(headers, ([cell or "none" for cell in row] for row in rows))


@app.command()
@grouped
def pull(folders: Folders) -> None:
    """Download the models that the folder lacks from Hugging Face, or from HF_ENDPOINT."""
    if not weights.pull(folders):
        raise typer.Exit(1)
