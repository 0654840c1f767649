"""`eigengate compress` and `decompress`."""

import dataclasses
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from eigengate.cli import options, output
from eigengate.cli.session import bad_input, connect, file_errors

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
Force = Annotated[bool, typer.Option("--force", "-f", help="Replace an existing output file.")]


@options.grouped
def compress(
    picture: options.PictureFile,
    rank: Annotated[int | None, typer.Option(help="From 1 to the shorter side.")] = None,
    psnr: Annotated[float | None, typer.Option(help="The least PSNR, in dB.")] = None,
    max_bytes: Annotated[int | None, typer.Option(help="The most bytes.")] = None,
    solver: Annotated[str | None, typer.Option(help="For nmf: hals, mu, als, inexact_als.")] = None,
    method: Annotated[
        str, typer.Option(envvar="EIGENGATE_COMPRESS_METHOD", help="svd or nmf.")
    ] = "svd",
    target: Target = None,
    force: Force = False,
    *,
    link: options.Link,
) -> None:
    """Compress a picture to one of a rank, a PSNR and a size."""
    target = target or picture.parent / f"{picture.stem}.egc"
    with connect(link) as client, _writing(target, picture, force) as file:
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
        with _writing(target, source, force) as file:
            size = file.write(client.decompress(content))
    output.report(
        link.json, {"output": str(target), "bytes": size}, f"Wrote {target}: {size} bytes."
    )


@contextmanager
def _writing(target: Path, source: Path, force: bool) -> Iterator[BinaryIO]:
    """Yield a file that becomes `target` only once it is whole."""
    with file_errors(f"cannot write {target}"):
        if target.exists():
            if source.exists() and target.samefile(source):
                raise bad_input(f"{target} is the input; choose another file with --output")
            if not target.is_file():
                raise bad_input(f"{target} is not a regular file; choose one with --output")
            if not force:
                raise bad_input(f"{target} exists; add --force, or choose a file with --output")
        destination = target.resolve()
        draft = destination.with_name(f".eigengate-{os.urandom(8).hex()}")
        try:
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(destination)
        finally:
            draft.unlink(missing_ok=True)
