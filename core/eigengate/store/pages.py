"""The bytes of a SQLite file that no row owns. The layout is in sqlite.org/fileformat2.html.

`secure_delete` zeroes a row where it lies. But when SQLite rebalances a b-tree, it leaves copies of
the cells that it moved in the gap between a page's cell pointers and its cells, and no SQL short of
VACUUM reaches them. SQLite never reads that gap, so zeroing it, even in part, changes no record.
"""

import mmap
import os
import struct
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_HEADER_SIZES = {2: 12, 5: 12, 10: 8, 13: 8}  # By the first byte of each kind of b-tree page.
_LOG_HEADER, _FRAME_HEADER = 32, 24
_LOCK_BYTE = 1 << 30


class Pages:
    """A database file's pages, numbered from 1.

    Close it after the process's last connection: closing any descriptor of a file drops all of the
    process's POSIX locks on it, SQLite's too.
    """

    def __init__(self, path: Path) -> None:
        self._log = Path(f"{path}-wal")
        self._file = path.open("r+b", buffering=0)
        header = self._file.read(100)
        size, self._reserved = struct.unpack_from(">H2xB", header, 16)
        self.size: int = 65536 if size == 1 else size
        self._has_pointer_maps = any(header[52:56])

    def count(self) -> int:
        return os.fstat(self._file.fileno()).st_size // self.size

    def logged(self) -> list[int]:
        """The pages that the write-ahead log has a version of."""
        if not (length := self._log.stat().st_size):
            return []
        frames = range(_LOG_HEADER, length - _FRAME_HEADER, _FRAME_HEADER + self.size)
        with (
            self._log.open("rb") as file,
            mmap.mmap(file.fileno(), length, access=mmap.ACCESS_READ) as log,
        ):
            return [int.from_bytes(log[at : at + 4]) for at in frames]

    def zero_gaps(self, numbers: NDArray[np.intp]) -> None:
        """Zeroes the gaps of these pages, given in order. No checkpoint may run meanwhile."""
        count = self.count()
        numbers = numbers[(numbers > 1) & (numbers <= count) & ~self._is_special(numbers)]
        if not numbers.size:
            return
        for run in np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1):
            offset = (int(run[0]) - 1) * self.size
            self._file.seek(offset)
            data = self._file.read(len(run) * self.size)
            for page in range(0, len(data), self.size):
                start, end = self._gap(data, page, count)
                if data.count(0, start, end) < end - start:
                    self._file.seek(offset + start)
                    self._file.write(bytes(end - start))
        os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()

    def _gap(self, data: bytes, page: int, count: int) -> tuple[int, int]:
        # Overflow and free-list pages begin with a page's number, which a b-tree's header exceeds.
        if data[page] not in _HEADER_SIZES or int.from_bytes(data[page : page + 4]) <= count:
            return 0, 0
        cells, content = struct.unpack_from(">HH", data, page + 3)
        start, end = _HEADER_SIZES[data[page]] + 2 * cells, content or 65536
        return (page + start, page + end) if end <= self.size else (0, 0)

    def _is_special(self, numbers: NDArray[np.intp]) -> NDArray[np.bool_]:
        """The page of locks, and the maps of `auto_vacuum`, which can look like b-tree pages."""
        locks, period = _LOCK_BYTE // self.size + 1, (self.size - self._reserved) // 5 + 1
        special: NDArray[np.bool_] = numbers == locks
        if self._has_pointer_maps:
            maps = (numbers - 2) // period * period + 2
            special |= numbers == maps + (maps == locks)
        return special
