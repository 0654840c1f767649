"""`eigengate compress` and `decompress`. They run the codec themselves, and need no server."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from eigengate.cli import picture_files
from eigengate.cli.batch import Batch, Converted, names_folder
from eigengate.cli.files import Force
from eigengate.cli.session import bad_input, failures, file_errors

# Past the limits of a picture and of the codec, which so refuse a huge file that is not read whole.
_MOST_BYTES_READ = (64 << 20) + 1

Destination = Annotated[
    str | None,
    Option(
        "--output",
        "-o",
        metavar="PATH",
        help="The file to write, or a folder for several. Default: beside each input.",
    ),
]
AsJson = Annotated[bool, Option("--json", envvar="EIGENGATE_JSON", help="Print JSON, for scripts.")]


def compress(
    sources: Annotated[
        list[Path], Argument(metavar="PICTURE...", help="Image files.", readable=False)
    ],
    rank: Annotated[int | None, Option(help="From 1 to the shorter side.")] = None,
    psnr: Annotated[float | None, Option(help="The least PSNR, in dB.")] = None,
    max_bytes: Annotated[int | None, Option(help="The most bytes.")] = None,
    method: Annotated[str, Option(help="svd or nmf.")] = "svd",
    solver: Annotated[str, Option(help="For nmf: hals, mu, als, inexact_als.")] = "hals",
    flatten: Annotated[
        bool, Option("--flatten", help="Put white behind transparent pixels, rather than refuse.")
    ] = False,
    destination: Destination = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Compress pictures to .egc files, at one of a rank, a PSNR and a size."""
    from eigengate.factor import Solver, codec
    from eigengate.vision import pictures

    def convert(source: Path) -> Converted:
        content = _read(source, "UNREADABLE_PICTURE")
        with _refusals():
            width, height = pictures.size(content)
            codec.check_size(height, width)
            picture = pictures.decode(content, flatten=flatten)
            small = codec.compress(
                picture.pixels,
                codec.Factorization(method),
                solver=Solver(solver),
                rank=rank,
                psnr=psnr,
                max_bytes=max_bytes,
            )
        figures = dict(vars(small), psnr=small.psnr, width=picture.width, height=picture.height)
        del figures["data"]
        remark = f", rank {small.rank}, MSE {small.mse:.2f}, PSNR {small.psnr:.1f} dB"
        return Converted(small.data, figures, remark)

    with failures(as_json):
        if [rank, psnr, max_bytes].count(None) != 2:
            raise bad_input("give exactly one of --rank, --psnr and --max-bytes")
        for name, value, kind in (
            ("method", method, codec.Factorization),
            ("solver", solver, Solver),
        ):
            if value not in list(kind):
                raise bad_input(f"{name} must be one of {', '.join(kind)}; got {value!r}")
        if (suffix := _suffix(destination, sources)).lower() in picture_files.SUFFIXES:
            raise bad_input(f"compress writes the .egc format, not {suffix}; choose another name")
        Batch.plan(sources, destination, ".egc", force).run(convert, as_json)


def decompress(
    sources: Annotated[
        list[Path], Argument(metavar="FILE...", help="What compress wrote.", readable=False)
    ],
    destination: Destination = None,
    kind: Annotated[
        str | None,
        Option("--format", metavar="SUFFIX", help="Such as jpg. Default: that of -o, or png."),
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Turn compressed files into PNG, JPEG, WebP, TIFF, BMP, PGM or PPM pictures."""
    from eigengate.factor import codec

    def convert(source: Path) -> Converted:
        with _refusals():
            pixels = codec.decompress(_read(source, "INVALID_REQUEST"))
        return Converted(picture_files.encode(pixels, suffix), {})

    with failures(as_json):
        named, asked = _suffix(destination, sources), kind and f".{kind.lstrip('.')}"
        suffix = picture_files.checked(named or asked or ".png")
        formats = picture_files.FORMATS
        if asked and formats[picture_files.checked(asked)] != formats[suffix]:
            raise bad_input(f"--format {kind} contradicts the name {destination}")
        Batch.plan(sources, destination, suffix, force).run(convert, as_json)


def _suffix(destination: str | None, sources: list[Path]) -> str:
    """That of the one file that --output names, if it does."""
    path = Path(destination or "")
    if not names_folder(destination, sources):
        return path.suffix
    # Alone, one of these files would be written to a file of this name.
    if path.suffix.lower() in {".egc", *picture_files.SUFFIXES} and not names_folder(
        destination, []
    ):
        raise bad_input(f"with several files, --output must name a folder; got {destination}")
    return ""


def _read(source: Path, reason: str) -> bytes:
    with file_errors(f"cannot read {source}", reason), source.open("rb") as file:
        return file.read(_MOST_BYTES_READ)


@contextmanager
def _refusals() -> Iterator[None]:
    """Gives the errors of the codec and of decoding the reasons that a server gives them."""
    from eigengate.factor import FactorError
    from eigengate.vision.errors import Flaw, PictureError, TransparencyError

    try:
        yield
    except FactorError as error:
        raise bad_input(str(error), error.reason) from error
    except PictureError as error:
        reason = "PICTURE_TOO_LARGE" if error.flaw is Flaw.TOO_LARGE else "UNREADABLE_PICTURE"
        raise bad_input(str(error), reason) from error
    except TransparencyError as error:
        message = f"{error}; --flatten puts white behind them"
        raise bad_input(message, "TRANSPARENT_PICTURE") from error
