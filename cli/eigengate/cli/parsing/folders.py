"""Finds whose pictures are where, among the paths given to `enroll`."""

from dataclasses import dataclass, field
from pathlib import Path

HIDDEN = "hidden"

# The thumbnails, bins and snapshots of Windows, macOS, Linux, and Synology's and QNAP's NAS.
_SYSTEM_NAMES = {
    *("thumbs.db", "ehthumbs.db", "desktop.ini", "$recycle.bin", "recycler"),
    *("system volume information", "__macosx", "icon\r", "network trash folder"),
    *("temporary items", "lost+found", "@eadir", "@tmp", "@sharebin", "#recycle", "#snapshot"),
    *("@recycle", "@recently-snapshot", "@__thumb", "@transcode", "~snapshot"),
}


@dataclass(frozen=True)
class Skipped:
    """A file or folder that was not enrolled."""

    path: str
    reason: str
    message: str


@dataclass
class Findings:
    """Each person's files, and what was passed over."""

    people: dict[str, list[Path]] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)

    def skip(self, path: Path, reason: str, message: str) -> None:
        self.skipped.append(Skipped(str(path), reason, message))

    def add(self, path: Path, person: str | None, parents: tuple[Path, ...] = ()) -> None:
        """Add a file or a folder. With no `person`, each subfolder is named after its own."""
        try:
            if path.is_dir():
                self._add_folder(path, person, parents)
            elif not path.exists():
                self.skip(path, "unreadable", "no such file or folder")
            elif parents and not path.is_file():
                # Reading a stray pipe would wait for ever.
                self.skip(path, "unreadable", "not a regular file")
            elif person is None:
                self.skip(path, "no_person", "not in a person's subfolder; name one with --person")
            else:
                self.people.setdefault(person, []).append(path)
        except OSError as error:
            self.skip(path, "unreadable", error.strerror or str(error))

    def _add_folder(self, folder: Path, person: str | None, parents: tuple[Path, ...]) -> None:
        if any(folder.samefile(parent) for parent in parents):
            self.skip(folder, "unreadable", "a link to a folder that holds it")
            return
        entries = sorted(folder.iterdir())
        if not entries:
            self.skip(folder, "empty", "an empty folder")
        for entry in entries:
            if entry.name.startswith((".", "~$")) or entry.name.casefold() in _SYSTEM_NAMES:
                self.skip(entry, HIDDEN, "hidden by the system")
            else:
                owner = entry.name if person is None and entry.is_dir() else person
                self.add(entry, owner, (*parents, folder))
