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
        words = _words(_COPY_NUMBER.sub("", file.stem))
        spans = [words[start:end] for end in range(len(words) + 1) for start in range(end)]
        # ann-marie.jpg is not also ann's.
        names = [words] if words in by_words else spans
        names += map(_words, file.relative_to(folder).parts[:-1])
        owners = sorted({person for name in names for person in by_words.get(name, ())})
        if len(owners) > 1:
            found.skip(file, "ambiguous", f"its path names {' and '.join(owners)}; rename it")
        elif owners and owners[0] in wanted:
            found.people.setdefault(owners[0], []).append(file)
        else:
            strays.append(str(file))
    return found, strays


def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", name).casefold()))
