"""`eigengate compress` and `decompress`."""

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from eigengate.cli import options, output
from eigengate.cli.files import Force, writing
from eigengate.cli.session import connect, file_errors

# More than a request holds, so that the SDK refuses a huge file that was not read whole.
_MOST_BYTES_READ = 64 << 20

Target = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Where to write. Default: beside the input, as .egc or .png.",
    ),
]


@options.grouped
def compress(
    picture: options.PictureFile,
    rank: Annotated[int | None, typer.Option(help="From 1 to the shorter side.")] = None,
    psnr: Annotated[float | None, typer.Option(help="The least PSNR, in dB.")] = None,
    max_bytes: Annotated[int | None, typer.Option(help="The most bytes.")] = None,
    solver: Annotated[str | None, typer.Option(help="For nmf: hals, mu, als, inexact_als.")] = None,
    method: Annotated[str, typer.Option(help="svd or nmf.")] = "svd",
    target: Target = None,
    force: Force = False,
    *,
    link: options.Link,
) -> None:
    """Compress a picture to one of a rank, a PSNR and a size."""
    target = target or picture.parent / f"{picture.stem}.egc"
    with connect(link) as client, writing(target, force, picture) as file:
        small = client.compress(
            picture, method=method, solver=solver, rank=rank, psnr=psnr, max_bytes=max_bytes
        )
        size = file.write(small.data)
    figures = {name: value for name, value in dataclasses.asdict(small).items() if name != "data"}
    output.report(
        link.json,
        {"output": str(target), "bytes": size, **figures},
        f"Wrote {target}: {size} bytes, rank {small.rank}, "
        f"MSE {small.mse:.2f}, PSNR {small.psnr:.1f} dB.",
    )


@options.grouped
def decompress(
    source: Annotated[
        Path, typer.Argument(metavar="FILE", help="What compress wrote.", readable=False)
    ],
    target: Target = None,
    force: Force = False,
    *,
    link: options.Link,
) -> None:
    """Turn a compressed file into a PNG."""
    target = target or source.parent / f"{source.stem}.png"
    with connect(link) as client:
        with file_errors(f"cannot read {source}"), source.open("rb") as compressed:
            content = compressed.read(_MOST_BYTES_READ)
        with writing(target, force, source) as file:
            size = file.write(client.decompress(content))
    output.report(
        link.json, {"output": str(target), "bytes": size}, f"Wrote {target}: {size} bytes."
    )
