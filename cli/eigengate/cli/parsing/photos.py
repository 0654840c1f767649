"""Finds whose picture is whose, by the ids in the names of files and folders."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from eigengate.cli.parsing.folders import Findings
from eigengate.cli.session import bad_input

# What a file manager adds to a second file of one name. It is not the person with the id 2.
_COPY_NUMBER = re.compile(r"(?<=\S) ?\([1-9]\d?\)$")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_YEAR, _NUMBER = r"(?:19|20)\d\d", r"[0-3]?\d"
# Dates and times as cameras, phones and people write them in names, or as folders.
_MOMENT = re.compile(
    rf"""(?<![^\W_])(?:
        {_YEAR}([-_. /]){_NUMBER}\1{_NUMBER} | {_NUMBER}([-_. ]){_NUMBER}\2(?:{_YEAR}|\d\d)
        | {_YEAR}[01]\d[0-3]\d(?=[-_ T]\d{{6}}) | {_YEAR}[-_./][01]\d
        | (?:{_NUMBER}[-_. ]+)?{_MONTH}[-_., ]+(?:{_NUMBER}[-_., ]+)?{_YEAR}
    )(?:(?:[-_ T]|[ ]at[ ])[0-2]?\d(?:[-_.:h][0-5]\d){{1,2}}|[-_ T]\d{{6}})?(?![^\W_])""",
    re.VERBOSE | re.IGNORECASE,
)


def match_photos(
    folder: Path, ids: Sequence[str], others: Iterable[str]
) -> tuple[Findings, list[str]]:
    """Return the pictures of `ids`, and the files of nobody among them.

    A file that names two people, among `ids` or `others`, is skipped.
    """
    if not folder.is_dir():
        raise bad_input(f"--photos: {folder} is not a folder")
    found, strays, wanted = Findings(), [], set(ids)
    by_words = defaultdict(set)
    for person in {*ids, *others}:
        if words := _words(person):
            by_words[words].add(person)
    found.add(folder, "")
    for file in found.people.pop("", []):
        stem = _COPY_NUMBER.sub("", file.stem)
        # ann-marie.jpg is not also ann's.
        names = [_words(stem)] if _words(stem) in by_words else _spans(stem)
        folders = file.relative_to(folder).parent.as_posix()
        if "/" in folders:  # Such as 2027/01/12.
            folders = _MOMENT.sub("", folders)
        names += map(_words, folders.split("/"))
        owners = sorted({person for name in names for person in by_words.get(name, ())})
        if len(owners) > 1:
            found.skip(file, "ambiguous", f"its path names {' and '.join(owners)}; rename it")
        elif owners and owners[0] in wanted:
            found.people.setdefault(owners[0], []).append(file)
        else:
            strays.append(str(file))
    return found, strays


def _spans(stem: str) -> list[tuple[str, ...]]:
    """Each run of words that is no part of a date."""
    runs = map(_words, _MOMENT.sub("/", stem).split("/"))
    return [run[start:end] for run in runs for end in range(len(run) + 1) for start in range(end)]


def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", name).casefold()))
