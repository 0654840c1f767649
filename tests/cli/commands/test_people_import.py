from datetime import UTC, datetime

import pytest

from eigengate.cli.parsing.dates import Calendar, DateOrder

CLEAN = """person_id,display_name,card,groups,valid_until
ada,Zoë,0047,day|night,2090-07-01
bob,,12E45,,
"""


@pytest.fixture
def load(run, staff, tmp_path):
    def load(text, *words, code=0):
        file = tmp_path / "people.csv"
        file.write_bytes(text.encode())
        zone = ("--time-zone", "Europe/Paris")
        return run("people", "import", staff, file, *zone, "--json", *words, code=code)

    return load


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN, ()),
        ("\ufeffStaff\r\n\r\n" + CLEAN.replace(",", ";").replace("\n", ";;\r\n"), ()),
        (CLEAN.replace("person_id,display_name,card", "Person ID, Name ,Card No."), ()),
        (CLEAN.replace("0047", '="0047"').replace("day|night", '"day,\u00a0night"'), ()),
        (CLEAN.replace("2090-07-01", "1.7.2090"), ("--date-order", "dmy")),
        (CLEAN.replace("\n", ",Desk\n"), ("--ignore-column", "desk")),
    ],
)
def test_a_file_as_people_save_it(load, client, staff, text, words):
    assert load(text, *words)["created"] == 2
    ada, bob = client.gallery(staff).people()
    assert (ada.display_name, ada.card, list(ada.groups)) == ("Zoë", "0047", ["day", "night"])
    assert ada.valid_until == datetime(2090, 7, 1, 22, tzinfo=UTC)
    assert (bob.card, bob.valid_until) == ("12E45", None)


def test_a_dry_run_changes_nothing(load, run, staff):
    assert load(CLEAN, "--dry-run")["created"] == 2
    assert run("people", staff, "--json") == []


def test_a_missing_column_stays_and_an_empty_cell_clears(load, client, staff):
    load(CLEAN)
    assert load("person_id,valid_until\nada,\n")["updated"] == 1
    ada = client.gallery(staff).person("ada")
    assert (ada.card, ada.valid_until) == ("0047", None)


def test_all_problems_come_together_and_nothing_is_imported(load, run, staff):
    lines = {
        "person_id,card,valid_from,crad": "unknown column 'crad'",
        "ada,1": None,
        "b,1.23E+11": "'1.23E+11' was rewritten",
        "c,4711.0": "'4711.0' was rewritten",
        "d,2,01/02/2027": "--date-order",
        "e,3,2027-02-30": "'2027-02-30' is no date",
        ",4": "person_id is missing",
        "f,1": "card",
        "ada,5": "ada",
        "Total: 7": "stands alone",
        "j,9\0": "card",
        "k,10,0001-01-01": "out of range",
        "g,6,,,x": "more cells",
        'h,"7\ni,8': "never closed",
    }
    problems = load("\n".join(lines), code=2)["problems"]
    expected = {line: words for line, words in enumerate(lines.values(), 1) if words}
    assert [one["line"] for one in problems] == list(expected)
    assert all(expected[one["line"]] in one["message"] for one in problems), problems
    assert run("people", staff, "--json") == []


@pytest.mark.parametrize(
    ("name", "text", "utc"),
    [
        ("valid_from", "2027-03-28", "2027-03-27 23:00"),
        ("valid_until", "2027-03-28", "2027-03-28 22:00"),
        ("valid_until", "1/2/2027 9:30", "2027-01-02 08:30"),
        ("valid_until", "2027-01-02T09:30Z", "2027-01-02 09:30"),
    ],
)
def test_dates(name, text, utc):
    calendar = Calendar.of("Europe/Paris", DateOrder.MDY)
    assert f"{calendar.read(name, text):%Y-%m-%d %H:%M}" == utc
