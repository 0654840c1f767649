"""Whether a balancer should send calls to this server."""

import threading

from eigengate.store.database import Database
from eigengate.store.errors import Unavailable
from eigengate.store.records import galleries
from eigengate.vision.errors import ExtractorMissing
from eigengate.vision.extractors import Vision


class Readiness:
    """Once `leaving` is set, the server still answers but says that it will soon stop."""

    def __init__(self, database: Database, vision: Vision) -> None:
        self._database, self._vision = database, vision
        self.leaving, self.was_asked = threading.Event(), False

    def ask(self) -> str | None:
        """As `obstacle`, for someone who watches this server."""
        self.was_asked = True
        return self.obstacle()

    def obstacle(self) -> str | None:
        """It names no gallery, since anyone may read it."""
        if self.leaving.is_set():
            return "the server is stopping"
        try:
            if not self._database.is_reachable():
                return "the database does not answer, or is sealed with another key"
            for extractor in self._database.confirm(galleries.extractors, None):
                self._vision.named(extractor)
        except Unavailable:
            return "the database does not answer"
        except ExtractorMissing as error:
            return str(error)
        return "the database's disk is full" if self._database.is_full() else None
