"""Coding people in a basis, a few at a time, so that their features are never all in memory."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from eigengate.recognition.sample import Enrolled
from eigengate.recognition.scoring.recognizer import Recognizer, Templates
from eigengate.recognition.search import index


class Coding:
    """One pass over a gallery. Afterwards `keys` and `names` give the people of the result,
    which lacks anyone who was deleted before their turn."""

    def __init__(self, recognizer: Recognizer, enrolled: Enrolled) -> None:
        self._recognizer, self._enrolled = recognizer, enrolled
        self._keys: list[NDArray[np.int64]] = []
        self.names: list[str] = []

    @property
    def keys(self) -> NDArray[np.int64]:
        return np.concatenate(self._keys)

    def plain(self) -> Templates:
        return _joined(self._parts())

    def indexed_if_large(self) -> Templates | index.Index:
        parts, first, size = self._parts(), [], 0
        for part in parts:
            first.append(part)
            size += part.rows.size
            if size > index.WORTHWHILE and (sketched := self._recognizer.sketched()):
                return index.Index.build(chain(first, parts), sketched)
        return _joined(first)

    def _parts(self) -> Iterator[Templates]:
        for sample in self._enrolled.in_parts():
            self._keys.append(sample.keys)
            self.names += sample.names
            yield self._recognizer.templates(sample, whole=False)


def _joined(parts: Iterable[Templates]) -> Templates:
    rows, starts, count = [], [], 0
    for part in parts:
        rows.append(part.rows)
        starts.append(part.starts + count)
        count += len(part.rows)
    return Templates(np.concatenate(rows), np.concatenate(starts), whole=False)
