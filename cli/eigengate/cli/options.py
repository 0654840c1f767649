"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

DEFAULT_DATA = Path("eigengate-data")

GalleryName = Annotated[str, Argument(metavar="GALLERY", help="The gallery's name.")]
PersonId = Annotated[str, Argument(metavar="PERSON", help="The person's id.")]
PictureFile = Annotated[Path, Argument(metavar="PICTURE", help="An image file.", readable=False)]

Server = Annotated[
    str | None,
    Option(
        "--server",
        envvar="EIGENGATE_SERVER",
        metavar="HOST:PORT",
        help="The server. Default: 127.0.0.1, at EIGENGATE_PORT or 50051.",
    ),
]
Data = Annotated[
    Path,
    Option(
        "--data",
        envvar="EIGENGATE_DATA",
        metavar="DIR",
        readable=False,
        help="A local server's data folder; its admin.key stands in for EIGENGATE_API_KEY.",
    ),
]
Json = Annotated[bool, Option("--json", envvar="EIGENGATE_JSON", help="Print JSON, for scripts.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask for confirmation.")]

Framing = Annotated[
    str | None, Option(envvar="EIGENGATE_FRAMING", help="Where the face is: detect or cropped.")
]
Features = Annotated[
    str | None,
    Option(envvar="EIGENGATE_FEATURES", help="What is measured: auto, pixels, texture or neural."),
]
Method = Annotated[
    str | None, Option(envvar="EIGENGATE_METHOD", help="The factorization: metric, svd or nmf.")
]
Rank = Annotated[
    int | None, Option(envvar="EIGENGATE_RANK", help="Its rank; 0 chooses it from the data.")
]
FalseAcceptRate = Annotated[
    float | None,
    Option(
        envvar="EIGENGATE_FALSE_ACCEPT_RATE",
        help="The share of strangers' searches that may come back as a match.",
    ),
]
