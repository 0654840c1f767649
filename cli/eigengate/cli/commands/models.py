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
    """List the known models, and which of them the folder holds. This is the default."""
    from eigengate.vision.networks.catalog import KNOWN_MODELS

    folder = folders.weights
    headers = ["file", "role", "state", "repository", "licence"]
    rows = [
        (one.file, one.role, weights.state(one, folder), one.repository, one.licence)
        for one in KNOWN_MODELS.values()
    ]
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
