"""Dates and times in a command's options."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Self

from typer import Option

from eigengate.cli.parsing.tables import table_errors
from eigengate.cli.session import bad_input
from eigengate.roster import dates

TimeZone = Annotated[
    str | None,
    Option(metavar="ZONE", help="Of dates, such as Europe/Paris. Default: this machine's."),
]


class Calendar(dates.Calendar):
    """A calendar for use inside `failures`."""

    @classmethod
    def of(cls, zone: str | None, order: dates.DateOrder | None = None) -> Self:
        with table_errors():
            return super().of(zone, order)

    def options(self, texts: Mapping[str, str | None]) -> dict[str, datetime | None]:
        """Inside `failures`, read those of a command's options that were given."""
        moments = {}
        for name, text in texts.items():
            try:
                if text is not None:
                    moments[name] = self.read(name, text.strip())
            except ValueError as error:
                raise bad_input(f"--{name.replace('_', '-')}: {error}") from error
        return moments
