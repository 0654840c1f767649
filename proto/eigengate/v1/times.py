"""What a date means in a field of the API, for the SDK and the server alike."""

from datetime import MAXYEAR, UTC, date, datetime, time, timedelta, tzinfo


def to_utc(name: str, value: date, zone: tzinfo | None = None) -> datetime:
    """Return what a date or time means as the field `name`: a date in an `until` includes its day.

    A value with no zone of its own is in `zone`, or else in this machine's. An `until` in the year
    9999, which means no end, is that year's first moment.
    """
    if value.year == MAXYEAR and name.endswith("until"):
        return datetime(MAXYEAR, 1, 1, tzinfo=UTC)
    if not isinstance(value, datetime):
        value = datetime.combine(value, time()) + timedelta(days=name.endswith("until"))
    return value.replace(tzinfo=value.tzinfo or zone).astimezone(UTC)
