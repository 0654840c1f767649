"""Why a table cannot be read."""

from collections.abc import Sequence
from enum import StrEnum


class Setting(StrEnum):
    """What a user can choose about reading a table. Each caller has its own words for how."""

    COLUMN = "column"
    SHEET = "sheet"
    ENCODING = "encoding"
    DATE_ORDER = "date_order"


class TableError(Exception):
    """If a `setting` would help, `choices` are its values that the file offers."""

    def __init__(
        self, message: str, setting: Setting | None = None, choices: Sequence[str] = ()
    ) -> None:
        super().__init__(message)
        self.setting = setting
        self.choices = choices
