import shutil
from datetime import UTC, date, datetime

import openpyxl
import pytest

from eigengate.cli.parsing.dates import Calendar
from eigengate.cli.parsing.photos import match_photos
from eigengate.roster.dates import DateOrder
from tests.cli.conftest import THESIS

CLEAN = """person_id,display_name,card,groups,valid_until
ada,Zoë,0047,day|night,2090-07-01
bob,,12E45,,
"""


@pytest.fixture
def load(run, staff, tmp_path):
    def load(text, *words, code=0, encoding="utf-8"):
        file = tmp_path / "people.csv"
        file.write_bytes(text.encode(encoding))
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
        (CLEAN.replace("\n", ",Department\n"), ()),
        (CLEAN.replace("2090-07-01", "1 Jul 2090"), ()),
        (CLEAN.replace("2090-07-01", '"July 1st, 2090"'), ()),
        (CLEAN.replace("card", "Chip").replace("\n", ",Badge\n"), ("--column", "card=chip")),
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
        "person_id,card,valid_from,crad": None,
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


def save(file, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file


def test_an_office_from_its_export_to_a_leaver_at_the_door(
    run, client, gallery_name, tmp_path, orl
):
    header = ["Employee No", "First name", "Surname", "Badge", "Department", "End date", "Remarks"]
    rows = [["Staff, January"], [], header]
    rows += [[f"0041{n}", "Tést", "ABCDE"[n], 70 + n, "Lab", date(2090, 12, 31)] for n in range(5)]
    photos = tmp_path / "photos"
    names = [f"Pérson, Tést - 0041{n}.JPG" for n in (0, 1, 2, 3, 9)]
    faces = [pictures[0] for pictures in orl.values() if pictures]
    for name, face in zip(
        [*names, "@eaDir/00414.JPG/T.jpg", "#recycle/00414.JPG"], faces, strict=False
    ):
        (photos / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(face, photos / name)
    file, staff = save(tmp_path / "staff.xlsx", rows), gallery_name
    command = ("people", "import", staff, file, "--photos", photos)
    assert "Would create 5" in run(*command, "--create", "--dry-run")
    assert "--create" in run(*command, code=3)

    done = run(*command, "--create", *THESIS, "--json")
    assert (done["rows_without_photos"], done["skipped_columns"]) == (["00414"], ["remarks"])
    assert done["photos_without_rows"] == [str(photos / names[4])]
    assert client.gallery(staff).person("00410").display_name == "Tést A"
    run("train", staff)
    for n in range(4):
        assert f"0041{n}" in run("identify", staff, faces[n])
    run("doors", "create", staff, "--liveness", "off", "--gallery", staff, "--group", "Lab")
    ask = ("decide", staff, faces[0], faces[0], "--card", "70")

    save(file, rows[:3] + rows[4:])
    assert "not in the file (1): 00410" in run(*command)
    assert "--yes" in run(*command, "--expire-missing", code=2)
    assert run(*command, "--expire-missing", "--dry-run", "--json")["expired"] == ["00410"]
    assert run(*ask).startswith("allowed")
    assert run(*command, "--expire-missing", "--yes", "--json")["updated"] == 0
    assert run(*ask, "--json", code=1)["reason"] == "expired"


def test_leavers_who_have_not_begun_or_have_ended(load, client, staff):
    load("id,valid_from,valid_until\nada,,\nb,2090-01-01,\nc,,2020-01-01\nd,,\n")
    assert load("id,card\nada,4.0\n", "--expire-missing", "--yes", code=2)["expired"] == []
    done = load("id\nada\n", "--expire-missing", "--yes")
    assert (done["missing"], done["expired"]) == (["b", "c", "d"], ["b", "d"])
    ada, b, c, d = client.gallery(staff).people()
    assert (ada.valid_until, c.valid_until.year) == (None, 2020)
    assert b.valid_from == datetime(2089, 12, 31, 23, tzinfo=UTC)
    assert b.valid_until == d.valid_until <= datetime.now(UTC)
    unrelated = ("id\nzoe\n", "--expire-missing", "--yes")
    assert "--confirm-leavers 1" in load(*unrelated, code=3)["error"]["message"]
    assert load(*unrelated, "--confirm-leavers", 1)["expired"] == ["ada"]


def test_a_windows_file_with_its_own_headings(load, client, staff):
    text = "Nr;Vorname;Zuname;Start date\n7;Zoë;Roß;01.02.2027\n8;Al;Bo;31.12.2026\n"
    words = ["--column=person_id=Nr", "--column=name=Vorname", "--column=name=Zuname"]
    assert "--encoding" in load(text, *words, encoding="cp1252", code=2)["error"]["message"]
    load(text, *words, "--encoding", "cp1252", encoding="cp1252")
    zoe = client.gallery(staff).person("7")
    assert (zoe.display_name, zoe.valid_from) == ("Zoë Roß", datetime(2027, 1, 31, 23, tzinfo=UTC))


def test_cells_that_a_workbook_has_spoiled(run, staff, tmp_path):
    rows = [["ID", "Badge"], [1, 1234567890123456789], [2, "#N/A"], [3, 47], ["Total", 3]]
    file = save(tmp_path / "staff.xlsx", rows)
    problems = run("people", "import", staff, file, "--json", code=2)["problems"]
    assert [one["line"] for one in problems] == [2, 3, 5]
    file.write_bytes(file.read_bytes()[:500])
    assert "as a workbook" in run("people", "import", staff, file, code=2)


def test_a_photo_is_never_guessed_between_two_people(tmp_path):
    (tmp_path / "417").mkdir()
    for name in ("417/a.jpg", "417/2.jpg", "2 and 417.jpg", "4170.jpg", "99 (2).jpg", "x_E-5.jpg"):
        (tmp_path / name).touch()
    found, strays = match_photos(tmp_path, ["2", "417", "e-5"], [])
    assert found.people == {"417": [tmp_path / "417/a.jpg"], "e-5": [tmp_path / "x_E-5.jpg"]}
    assert [one.reason for one in found.skipped] == ["ambiguous"] * 2
    assert strays == [str(tmp_path / "4170.jpg"), str(tmp_path / "99 (2).jpg")]


def test_an_unknown_subcommand_is_named(run, staff):
    assert "No such command 'mrege'" in run("people", "mrege", staff, "a", "b", code=2)
    assert "No such command 'foo'" in run("galleries", "foo", code=2)
    assert "Nobody found" in run("people", staff, "--search", "x")


def test_merged_cells(run, client, staff, tmp_path):
    rows = [["ID", "Department"], [1, "Lab"], [2]]
    book = openpyxl.load_workbook(file := save(tmp_path / "staff.xlsx", rows))
    book.active.merge_cells("B2:B3")
    book.save(file)
    run("people", "import", staff, file)
    assert client.gallery(staff).person("2").groups == ["Lab"]
    book.active.merge_cells("A1:A2")
    book.save(file)
    assert "second header" in run("people", "import", staff, file, code=2)
