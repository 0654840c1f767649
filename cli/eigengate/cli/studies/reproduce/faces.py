"""Finding and checking the two data sets."""

from dataclasses import dataclass
from pathlib import Path

from eigengate.cli.session import bad_input
from eigengate.cli.studies.orl import is_intact
from eigengate.cli.studies.reproduce import printed
from eigengate.vision.errors import PictureError
from eigengate.vision.pictures import Pixels, decode

_NAMES = [f"s{person}/{shot}.pgm" for person in range(1, 41) for shot in range(1, 11)]


@dataclass(frozen=True)
class Photo:
    name: str
    pixels: Pixels


@dataclass(frozen=True)
class Orl:
    """The 400 pictures by name, such as "s1/1.pgm", in numeric order."""

    intact: dict[str, Photo]
    damaged: list[str]
    missing: list[str]


def read_orl(folder: Path) -> Orl:
    if not folder.is_dir():
        raise bad_input(f"--orl: {folder} is not a folder")
    present = [name for name in _NAMES if (folder / name).is_file()]
    if not present:
        raise bad_input(f"--orl: {folder} holds no ORL picture; expected s1/1.pgm to s40/10.pgm")
    intact = {name: _photo(name, folder / name) for name in present if is_intact(folder / name)}
    if (needed := printed.COMPRESSED_PICTURE) not in intact:
        state = "damaged" if needed in present else "missing"
        raise bad_input(f"--orl: {folder / needed}, the picture of Table 4.1, is {state}")
    damaged = [name for name in present if name not in intact]
    return Orl(intact, damaged, [name for name in _NAMES if name not in present])


def yale_stranger(folder: Path) -> Photo:
    """The thesis's 50th Yale picture, counting by name, or the last one of a smaller set."""
    if not folder.is_dir():
        raise bad_input(f"--yale: {folder} is not a folder")
    found = [file for pattern in ("subject*", "*/subject*") for file in folder.glob(pattern)]
    files = sorted(filter(Path.is_file, found), key=lambda file: file.name)
    if not files:
        raise bad_input(f"--yale: {folder} holds no Yale picture, such as subject01.normal")
    file = files[: printed.YALE_POSITION][-1]
    return _photo(file.name, file)


def _photo(name: str, file: Path) -> Photo:
    try:
        return Photo(name, decode(file.read_bytes()).pixels)
    except PictureError as error:
        raise bad_input(f"{file}: {error}") from error
