"""Arguments and options that several commands share."""

import dataclasses
import functools
import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

DEFAULT_DATA = Path("eigengate-data")

GalleryName = Annotated[str, Argument(metavar="GALLERY", help="The gallery's name.")]
PersonId = Annotated[str, Argument(metavar="PERSON", help="The person's id.")]
PictureFile = Annotated[Path, Argument(metavar="PICTURE", help="An image file.", readable=False)]
FalseAcceptRate = Annotated[float | None, Option(help="For this call alone, such as 0.0001.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask for confirmation.")]


class Explicit:
    """A group of options with no variables: a stray one must not change a gallery or a door."""


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each dataclass parameter of `command` as that dataclass's fields.

    Unless the dataclass is `Explicit`, `some_name` is also read from EIGENGATE_SOME_NAME.
    """
    own = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {
        one.name: one.annotation for one in own if dataclasses.is_dataclass(one.annotation)
    }
    members: dict[str, Any] = {
        name: inspect.signature(group).parameters for name, group in groups.items()
    }
    flat = [one for one in own if one.name not in groups]
    for name, fields in members.items():
        for field in fields.values():
            if not issubclass(groups[name], Explicit):
                field.annotation.__metadata__[0].envvar = f"EIGENGATE_{field.name.upper()}"
            flat.append(field)

    @functools.wraps(command)
    def run(**values: Any) -> None:
        built = {n: groups[n](**{f: values.pop(f) for f in members[n]}) for n in groups}
        command(**values, **built)

    keywords = [one.replace(kind=inspect.Parameter.KEYWORD_ONLY) for one in flat]
    vars(run)["__signature__"] = inspect.Signature(keywords)
    run.__annotations__ = {one.name: one.annotation for one in flat}
    return run


@dataclass(frozen=True)
class Link:
    """How a command reaches the server and answers."""

    server: Annotated[
        str | None,
        Option(metavar="HOST:PORT", help="Default: 127.0.0.1, at EIGENGATE_PORT or 50051."),
    ] = None
    data: Annotated[
        Path,
        Option(
            metavar="DIR",
            readable=False,
            help="A local server's data folder; its admin.key stands in for EIGENGATE_API_KEY.",
        ),
    ] = DEFAULT_DATA
    tls: Annotated[bool | None, Option(help="Default: on, except for loopback.")] = None
    ca: Annotated[Path | None, Option(metavar="FILE", help="A CA certificate to trust.")] = None
    client_cert: Annotated[Path | None, Option(metavar="FILE", help="For mutual TLS.")] = None
    client_key: Annotated[Path | None, Option(metavar="FILE", help="Its private key.")] = None
    json: Annotated[bool, Option("--json", help="Print JSON, for scripts.")] = False

    @property
    def address(self) -> str:
        return self.server or f"127.0.0.1:{os.environ.get('EIGENGATE_PORT') or 50051}"


@dataclass(frozen=True)
class Settings(Explicit):
    """A gallery's settings, as the SDK's keywords."""

    framing: Annotated[str | None, Option(help="Where the face is: detect or cropped.")] = None
    features: Annotated[
        str | None, Option(help="What is measured: auto, pixels, texture or neural.")
    ] = None
    method: Annotated[str | None, Option(help="The factorization: metric, svd or nmf.")] = None
    rank: Annotated[int | None, Option(help="Its rank; 0 chooses it from the data.")] = None
    solver: Annotated[str | None, Option(help="For nmf: hals, mu, als or inexact_als.")] = None
    false_accept_rate: Annotated[
        float | None, Option(help="The share of strangers' searches that may come back as a match.")
    ] = None
    threshold: Annotated[
        str | None, Option(help="Where the threshold lies: false_accept_rate or equal_error.")
    ] = None
    adopt: Annotated[
        bool | None, Option(help="Let a face matched with great confidence join its person.")
    ] = None
    require_consent: Annotated[
        bool | None, Option(help="Store a face only for someone with a consent reference.")
    ] = None
    embedder: Annotated[
        str | None, Option(help="For neural features: its file or fingerprint, or auto.")
    ] = None
    record_searches: Annotated[
        bool | None, Option(help="Make each Verify and Identify an event.")
    ] = None
