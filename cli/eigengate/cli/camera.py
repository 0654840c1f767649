"""The camera of `watch` and `reader`, and keeping its password to itself."""

import os
import re
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from eigengate.cli.session import bad_input, file_errors

if TYPE_CHECKING:
    from eigengate.reader.video.source import Source


@dataclass(frozen=True)
class CameraOptions:
    """Where the video comes from."""

    camera: Annotated[
        str,
        Option(metavar="SOURCE", help="An RTSP or MJPEG URL, a video file, or a webcam's number."),
    ]
    camera_password_file: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            readable=False,
            help="The password of the URL's user; or set EIGENGATE_CAMERA_PASSWORD.",
        ),
    ] = None
    camera_ca: Annotated[
        Path | None,
        Option(metavar="FILE", exists=True, help="The camera's certificate, or its authority's."),
    ] = None
    pixel_aspect: Annotated[
        float | None,
        Option(help="A pixel's width over its height, such as 2, if the camera does not say."),
    ] = None

    def source(self) -> "Source":
        from eigengate.reader.video.source import Source

        password = secret(self.camera_password_file, "EIGENGATE_CAMERA_PASSWORD")
        if self.pixel_aspect is not None and not 1 / 4 <= self.pixel_aspect <= 4:
            raise bad_input(f"--pixel-aspect must be from 0.25 to 4; got {self.pixel_aspect}")
        source = Source.parse(self.camera, password)
        return replace(source, pixel_aspect=self.pixel_aspect, ca=self.camera_ca)


def secret(file: Path | None, variable: str) -> str | None:
    """Return the line in `file`, or else the variable's value."""
    if file is None:
        return os.environ.get(variable)
    with file_errors(f"cannot read {file}"):
        return file.read_text(encoding="utf-8-sig", errors="replace").rstrip("\r\n")


def hide_password() -> None:
    """If a camera's URL may hold a password, start again with that URL in the environment.

    Every user of a machine can read a process's arguments. Windows cannot replace a process.
    """
    start = len(sys.orig_argv) - len(sys.argv) + 1
    words, kept, url = iter(sys.argv[1:]), sys.orig_argv[:start], ""
    for word in words:
        if word == "--camera":
            url = next(words, "")
        elif word.startswith("--camera="):
            url = word.partition("=")[2]
        else:
            kept.append(word)
    if os.name == "posix" and re.search("://.*[@=]", url, re.S):
        os.execve(
            sys.executable, [sys.executable, *kept[1:]], os.environ | {"EIGENGATE_CAMERA": url}
        )


@contextmanager
def reader_errors() -> Iterator[None]:
    """Inside `failures`, report a camera, port or key that cannot be used as bad input."""
    from eigengate.reader.errors import ReaderError

    try:
        yield
    except ReaderError as error:
        raise bad_input(str(error)) from None


def stop_on_signals(stop: Callable[[], None]) -> None:
    """Let Ctrl-C or SIGTERM end the work in good order, and a second one at once."""

    def handle(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        stop()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handle)
