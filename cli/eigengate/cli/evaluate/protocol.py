"""Which pictures are enrolled and which are searched for: from a CSV file, or a folder's split."""

import hashlib
import os
import random
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

from eigengate.cli import output
from eigengate.cli.parsing.folders import HIDDEN, Findings, Skipped
from eigengate.cli.parsing.tables import line_error, read_table
from eigengate.cli.session import bad_input
from eigengate.roster.tables import Row

People = dict[str, list[Path]]
_STRANGERS_ONE_IN = 3


@dataclass(frozen=True)
class Protocol:
    """A person among `probes` who is not among `enrolled` is a stranger."""

    origin: str
    enrolled: People
    probes: People
    skipped: list[Skipped] = field(default_factory=list)


def load(path: Path, root: Path | None = None, seed: int = 0) -> Protocol:
    """Split a folder with one subfolder a person, or read a protocol file."""
    if not path.is_dir():
        return _read(path, root)
    if root is not None:
        raise bad_input(f"--root is for a protocol file, and {path} is a folder")
    return _split(path, seed)


def _read(file: Path, root: Path | None) -> Protocol:
    rows = read_table(file, ("role", "person", "path"))
    # One root serves the whole file: the one that holds more of its pictures.
    folder = file.absolute().parent
    root = root or max(
        (folder, folder.resolve().parent),
        key=lambda base: sum(os.path.isfile(_picture(base, row)) for row in rows),  # noqa: PTH113
    )
    enrolled: People = {}
    probes: People = {}
    roles = {"enrol": enrolled, "enroll": enrolled, "probe": probes}
    lines: dict[Path, int] = {}
    spellings: dict[str, str] = {}
    for row in rows:
        role, picture = row.cells["role"], _picture(root, row)
        if role.casefold() not in roles:
            raise line_error(file, row.line, f"the role must be enrol or probe, not {role!r}")
        # Unlike Path.is_file, this does not raise on a name that is too long.
        if not os.path.isfile(picture):  # noqa: PTH113
            raise line_error(
                file, row.line, f"there is no file {picture}; --root says where paths start"
            )
        if (first := lines.setdefault(picture.resolve(), row.line)) != row.line:
            raise line_error(file, row.line, f"{row.cells['path']} is also on line {first}")
        person = _person_id(" ".join(row.cells["person"].split()))
        # A slip of the shift key would otherwise turn a known person into a stranger.
        if (earlier := spellings.setdefault(person.casefold(), person)) != person:
            raise line_error(
                file,
                row.line,
                f"{person!r} differs from {earlier!r} only in case; spell them alike",
            )
        roles[role.casefold()].setdefault(person, []).append(picture)
    if not enrolled.keys() & probes.keys():
        raise bad_input(f"{file} needs a person with both an enrol row and a probe row")
    return Protocol(f"Protocol {file}", enrolled, probes)


def _picture(root: Path, row: Row) -> Path:
    return root / row.cells["path"].replace("\\", "/")


def _person_id(name: str) -> str:
    """As the server spells it in a reply."""
    return unicodedata.normalize("NFC", name)


def _split(folder: Path, seed: int) -> Protocol:
    found = Findings()
    found.add(folder, None)
    people = _distinct_pictures(found)
    shuffle = random.Random(seed).shuffle
    for files in people.values():
        shuffle(files)
    known = [name for name, files in people.items() if len(files) > 1]
    if not known:
        raise bad_input(
            f"{folder} needs one subfolder a person, and someone with two different pictures"
        )
    shuffle(known)
    strangers = max(1, len(people) // _STRANGERS_ONE_IN)
    known = known[: max(1, len(people) - strangers)]
    enrolled = {name: people[name][: (len(people[name]) + 1) // 2] for name in sorted(known)}
    probes = {name: files[len(enrolled.get(name, ())) :] for name, files in people.items()}
    origin = (
        f"Folder {folder}, split with seed {seed}: "
        f"{output.count(len(people) - len(known), 'person', 'people')} held out as strangers, "
        "half of everyone else's pictures enrolled"
    )
    return Protocol(origin, enrolled, probes, [s for s in found.skipped if s.reason != HIDDEN])


def _distinct_pictures(found: Findings) -> People:
    """Drop stray files, which would count as misses, and copies, which would count as hits."""

    from eigengate.vision.errors import PictureError
    from eigengate.vision.pictures import MAX_BYTES, decode

    people: People = {}
    firsts: dict[bytes, Path] = {}
    for name, files in found.people.items():
        for file in files:
            try:
                with file.open("rb") as stream:
                    data = stream.read(MAX_BYTES + 1)
                decode(data, longest=64)
            except (OSError, PictureError) as error:
                found.skip(file, "unreadable", str(error))
                continue
            if (first := firsts.setdefault(hashlib.sha256(data).digest(), file)) != file:
                found.skip(file, "copy", f"a copy of {first}")
            else:
                people.setdefault(_person_id(name), []).append(file)
    return people
