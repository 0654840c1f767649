import json
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eigengate.server.access.rules import Attempt, Mode, Reason, Rules, failures_after, judge
from eigengate.server.access.schedule import InvalidRules, Weekday, Window
from eigengate.store.records.details import Details
from eigengate.store.records.failures import Failures
from eigengate.store.records.people import Person

START = datetime(2030, 1, 1, tzinfo=UTC).timestamp()
ADA = Person(1, "ada", 1, 0, Details(held=("7",), groups=("a",)), Failures())
OPEN = Rules(groups=("a",))

times = st.integers(0, 365 * 86400).map(lambda seconds: START + seconds)
groups = st.lists(st.sampled_from("abc"), unique=True).map(tuple)
failures = st.builds(Failures, st.integers(0, 30), times)
clocks = st.lists(st.integers(0, 47), min_size=2, max_size=2, unique=True).map(
    lambda halves: [f"{half // 2:02}:{half % 2 * 30:02}" for half in halves]
)
days = st.lists(st.sampled_from(Weekday), min_size=1, unique=True).map(tuple)
windows = st.builds(lambda days, clocks: Window(days, *clocks), days, clocks)
zones = st.sampled_from(["UTC", "Europe/Paris", "America/St_Johns", "Australia/Lord_Howe"])
rules = st.builds(
    Rules,
    mode=st.sampled_from(Mode),
    groups=groups,
    time_zone=zones,
    windows=st.lists(windows, max_size=3).map(tuple),
    lockdown=st.sampled_from([False, False, False, True]),
)
details = st.builds(
    Details,
    groups=groups,
    valid_from=st.none() | times,
    valid_until=st.none() | times,
    consent_until=st.none() | times,
)
attempts = st.builds(
    Attempt,
    now=times,
    has_card=st.booleans(),
    person=st.none()
    | st.builds(lambda d, f: replace(ADA, details=d, failures=f), details, failures),
    doubt=st.sampled_from([None, None, Reason.NO_FACE, Reason.UNKNOWN_FACE, Reason.FAULT]),
    door_failures=failures,
)


def at(door, now, person=ADA, doubt=None, door_failures=Failures()):  # noqa: B008
    now = datetime.fromisoformat(now).timestamp() if isinstance(now, str) else now
    return judge(door, Attempt(now, True, person, doubt, door_failures))


@settings(max_examples=500)
@given(rules, attempts)
def test_an_allow_needs_every_condition(door, attempt):
    reason = judge(door, attempt)
    assert judge(replace(door, lockdown=True), attempt) is Reason.LOCKDOWN
    assert judge(door, replace(attempt, doubt=Reason.FAULT)) is not Reason.ALLOWED
    assert judge(door, replace(attempt, person=None)) is not Reason.ALLOWED
    if reason is Reason.ALLOWED:
        person = attempt.person.details
        assert attempt.has_card or door.mode is Mode.FACE_ONLY
        assert set(person.groups) & set(door.groups)
        ends = [end for end in (person.valid_until, person.consent_until) if end]
        assert (person.valid_from or 0) <= attempt.now < min(ends, default=1e18)


@settings(max_examples=300)
@given(st.lists(windows, min_size=1, max_size=3).map(tuple), zones, times, st.integers(-1, 1))
def test_hours_agree_with_windows_laid_out_on_a_calendar(hours, zone, now, holiday_offset):
    wall = datetime.fromtimestamp(now, ZoneInfo(zone)).replace(tzinfo=None)
    holiday = (wall.date() + timedelta(holiday_offset)).isoformat()
    expected = False
    for day in (wall.date() - timedelta(back) for back in range(3)):
        for window in hours:
            start, end = (datetime.fromisoformat(f"{day}T{t}") for t in (window.start, window.end))
            end += timedelta(days=end < start)
            working = f"{day:%A}".lower() in window.days and day.isoformat() != holiday
            expected |= working and start <= wall < end
    door = replace(OPEN, windows=hours, time_zone=zone, holidays=(holiday,))
    assert (at(door, now) is Reason.ALLOWED) == expected


@given(rules)
def test_rules_survive_json(door):
    assert Rules.parse(json.loads(json.dumps(asdict(door)))) == door


def test_hours_follow_daylight_saving():
    door = replace(
        OPEN, time_zone="Europe/Paris", windows=(Window(tuple(Weekday), "08:00", "18:00"),)
    )
    assert at(door, "2030-03-30T06:30Z") is Reason.OUTSIDE_HOURS
    assert at(door, "2030-03-31T06:30Z") is Reason.ALLOWED


def test_a_night_shift_belongs_to_the_day_it_begins():
    night = Window((Weekday.TUESDAY,), "22:00", "06:00")
    door = replace(OPEN, time_zone="UTC", windows=(night,), holidays=("2030-01-02", "2030-01-08"))
    assert at(door, "2030-01-02T05:59Z") is Reason.ALLOWED
    assert at(door, "2030-01-02T06:00Z") is Reason.OUTSIDE_HOURS
    assert at(door, "2030-01-09T05:59Z") is Reason.HOLIDAY


def test_a_door_with_no_groups_admits_nobody_unless_told_to():
    assert at(Rules(), START) is Reason.WRONG_GROUP
    assert at(Rules(everyone=True), START) is Reason.ALLOWED


def test_a_lockout_begins_after_the_limit_and_is_not_prolonged_by_trying():
    person, reasons = ADA, []
    for second in [*range(8), 63, 64]:
        attempt = Attempt(START + second, True, person, Reason.UNKNOWN_FACE, Failures())
        reasons.append(judge(OPEN, attempt))
        person = replace(person, failures=failures_after(OPEN, attempt, reasons[-1])[1])
    assert reasons == [Reason.UNKNOWN_FACE] * 5 + [Reason.CARD_LOCKED_OUT] * 4 + [
        Reason.UNKNOWN_FACE
    ]
    assert person.failures.count == 1


def test_a_lax_door_does_not_end_a_card_lockout():
    locked = replace(ADA, failures=Failures(5, START + 600))
    lax = replace(OPEN, card_failures=50, lockout_seconds=1)
    attempt = Attempt(START + 9, True, locked, Reason.UNKNOWN_FACE, Failures())
    after = replace(ADA, failures=failures_after(lax, attempt, judge(lax, attempt))[1])
    assert at(OPEN, START + 30, after) is Reason.CARD_LOCKED_OUT


@pytest.mark.parametrize(
    "broken",
    [
        lambda: Window((), "08:00", "09:00"),
        lambda: Window((Weekday.MONDAY,), "8h", "09:00"),
        lambda: Window((Weekday.MONDAY,), "09:00", "09:00"),
        lambda: Rules(holidays=("2030-01-01",)).check(),
        lambda: Rules(time_zone="../etc/passwd").check(),
        lambda: Rules(time_zone="UTC", holidays=("01/02/2030",)).check(),
        lambda: Rules(groups=("a",), everyone=True).check(),
        lambda: Rules(lockout_seconds=-1).check(),
    ],
)
def test_broken_rules_are_refused(broken):
    with pytest.raises(InvalidRules):
        broken()
