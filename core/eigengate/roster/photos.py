"""Whose picture is whose, by the ids in the names of files and folders."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePath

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


class PhotoNames:
    def __init__(self, ids: Iterable[str]) -> None:
        self._by_words = defaultdict[tuple[str, ...], set[str]](set)
        for person in ids:
            if words := _words(person):
                self._by_words[words].add(person)

    def owners(self, file: PurePath) -> list[str]:
        """Everyone whom a path names, from within the folder of photos."""
        stem = _COPY_NUMBER.sub("", file.stem)
        # ann-marie.jpg is not also ann's.
        names = [_words(stem)] if _words(stem) in self._by_words else _spans(stem)
        folders = file.parent.as_posix()
        if "/" in folders:  # Such as 2027/01/12.
            folders = _MOMENT.sub("", folders)
        names += map(_words, folders.split("/"))
        return sorted({person for name in names for person in self._by_words.get(name, ())})


def _spans(stem: str) -> list[tuple[str, ...]]:
    """Each run of words that is no part of a date."""
    runs = map(_words, _MOMENT.sub("/", stem).split("/"))
    return [run[start:end] for run in runs for end in range(len(run) + 1) for start in range(end)]


def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", name).casefold()))
