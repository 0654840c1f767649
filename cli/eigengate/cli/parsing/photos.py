"""A folder of photos, by the people whom their paths name."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from eigengate.cli.parsing.folders import Findings
from eigengate.cli.session import bad_input
from eigengate.roster.photos import PhotoNames


def match_photos(
    folder: Path, ids: Sequence[str], others: Iterable[str]
) -> tuple[Findings, list[str]]:
    """Return the pictures of `ids`, and the files of nobody among them.

    A file that names two people, among `ids` or `others`, is skipped.
    """
    if not folder.is_dir():
        raise bad_input(f"--photos: {folder} is not a folder")
    found, strays, wanted = Findings(), [], set(ids)
    names = PhotoNames([*ids, *others])
    found.add(folder, "")
    for file in found.people.pop("", []):
        owners = names.owners(file.relative_to(folder))
        if len(owners) > 1:
            found.skip(file, "ambiguous", f"its path names {' and '.join(owners)}; rename it")
        elif owners and owners[0] in wanted:
            found.people.setdefault(owners[0], []).append(file)
        else:
            strays.append(str(file))
    return found, strays
