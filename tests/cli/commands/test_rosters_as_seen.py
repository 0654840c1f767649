"""A file gives what its author saw, or is refused. Each case ends at a door."""

import io
import shutil
import zipfile
from datetime import date

import openpyxl
import pytest
import xlwt

from eigengate.cli.parsing.photos import match_photos

HEADER = ["Employee No", "Badge", "End date"]
ODS = """<office:document-content xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
 xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0"
 xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"><office:body><office:spreadsheet>
<table:table table:name="Staff">{}
<table:table-row table:number-rows-repeated="1048570"><table:table-cell
 table:number-columns-repeated="1024"/></table:table-row>
</table:table></office:spreadsheet></office:body></office:document-content>"""


def xlsx(row, *, hidden=False, pattern="General"):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(HEADER)
    book.active.append(row)
    book.active["B2"].number_format = pattern
    book.active.row_dimensions[2].hidden = hidden
    book.save(file)
    return file.getvalue()


def xls(*, hidden=False):
    book, file = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Staff")
    for at, heading in enumerate(HEADER):
        sheet.write(0, at, heading)
    sheet.write(1, 0, "ada")
    sheet.write(1, 1, 47, xlwt.easyxf(num_format_str="0000"))
    sheet.row(1).hidden = hidden
    book.save(file)
    return file.getvalue()


def ods(row="", last=""):
    def cell(text, kind='"string"'):
        return (
            f"<table:table-cell office:value-type={kind}><text:p>{text}</text:p></table:table-cell>"
        )

    cells = cell("ada") + cell("0047", '"float" office:value="47"') + last
    rows = f"<table:table-row>{''.join(map(cell, HEADER))}</table:table-row>"
    rows += f"<table:table-row {row}>{cells}</table:table-row>"
    with zipfile.ZipFile(file := io.BytesIO(), "w") as packed:
        packed.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        packed.writestr("META-INF/manifest.xml", "<manifest/>")
        packed.writestr("content.xml", ODS.format(rows))
    return file.getvalue()


def computed_as_empty():
    """As Excel saves a formula that gives an empty text."""
    source = zipfile.ZipFile(io.BytesIO(xlsx(["ada", "0047", '=""'])))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as packed:
        for name in source.namelist():
            packed.writestr(name, source.read(name).replace(b'<c r="C2"', b'<c r="C2" t="str"'))
    return file.getvalue()


@pytest.fixture
def load(run, staff, tmp_path):
    def load(data, *words, code=0):
        (file := tmp_path / "staff.xls").write_bytes(data)
        return run("people", "import", staff, file, *words, code=code)

    return load


@pytest.fixture
def ask(client, staff):
    """Ada needs only her card, and her access has ended."""
    row = {"person_id": "ada", "card": "0047", "card_only": True, "valid_until": date(2021, 6, 30)}
    client.gallery(staff).import_people([row])
    door = client.create_door(staff, staff, everyone=True, liveness="off")
    return lambda card="0047": door.decide([], card=card).reason


READ = {
    "zeros": lambda: xlsx(["ada", 47], pattern="0000"),
    "zeros in a locale": lambda: xlsx(["ada", 47], pattern='[$-409]"00"#0_);@'),
    "no end": lambda: xlsx(["ada", "0047", date(9999, 12, 31)]),
    "an empty result": computed_as_empty,
    "xls": xls,
    "ods": ods,
    "UTF-16": lambda: "Employee No\tBadge\tEnd date\r\nada\t0047\t31.12.9999\r\n".encode("utf-16"),
    "blank lines": lambda: b"id,card,end date\nada,0047,\n" + b",,\n" * 5_000_000,
    "no line end": lambda: b"id,end date,card\nada,,0047",
    "active": lambda: b"id,end date,Status\nada,,On leave\n",
}
REFUSED = {
    "cut off": (lambda: b"id,card,end date\nada,0047", "cut off"),
    "formula": (lambda: xlsx(["ada", "0047", "=DATE(2021,6,30)"]), "no stored value"),
    "ods formula": (lambda: ods(last='<table:table-cell table:formula="of:=1"/>'), "no stored"),
    "hidden": (lambda: xlsx(["ada", "0047"], hidden=True), "hidden"),
    "xls hidden": (lambda: xls(hidden=True), "hidden"),
    "ods hidden": (lambda: ods('table:visibility="filter"'), "hidden"),
    "status": (lambda: b"id,end date,Status\nada,,Married\n", "'Married' is unknown"),
    "HTML": (lambda: b"\xef\xbb\xbf\n<html><table><tr><td>id</td></tr></table>", "web page"),
    "only blank lines": (lambda: b"\n" * (16 << 20), "no header"),
    "blank lines first": (lambda: b"\n" * (15 << 20) + b"id\nada\n", "blank lines"),
}


@pytest.mark.parametrize("case", READ)
def test_read_as_seen(load, ask, case):
    data = READ[case]()
    assert "Would gain access: ada; valid_until 2021-0" in load(data, "--dry-run")
    assert ask() == "expired"
    assert "-> none" in load(data)
    assert (ask(), ask("47")) == ("allowed", "unknown_card")


@pytest.mark.parametrize("case", REFUSED)
def test_refused_with_the_cause(load, ask, case):
    make, cause = REFUSED[case]
    assert cause in load(make(), code=2)
    assert ask() == "expired"


def test_no_cut_clears_an_end_date(load, ask):
    load(b"id,card,end date\nada,0047,")
    assert ask() == "expired"


def test_a_status_ends_access(load, ask):
    load(b"id,end date\nada,\n")
    terminated = b"id,end date,Employment status\nada,,Terminated\n"
    assert [load(terminated, "--json")["updated"] for _ in range(2)] == [1, 0]
    assert ask() == "expired"


def test_hrs_photos_enrol_nobody_who_was_taken_out(load, run, staff, tmp_path, orl):
    (photos := tmp_path / "photos").mkdir()
    for person in ("s1", "s2", "s3"):
        shutil.copy(orl[person][0], photos / f"{person}.pgm")
    command = (b"id,card\ns1,1\ns2,2\ns3,3\n", "--photos", photos)
    load(*command)
    run("doors", "create", staff, "--liveness", "off", "--gallery", staff, "--everyone")
    run("people", "withdraw-consent", staff, "s1", "--yes")
    run("people", "delete", staff, "s2", "--yes")
    run("people", "update", staff, "s3", "--card", "3", "--card", "4", "--suspended")
    run("people", "add-card", staff, "s3", "5")
    run("people", "block-card", staff, "3")
    assert "--restore" in load(*command)

    def reason(person, card):
        return run("decide", staff, orl[person][0], "--card", card, "--json", code=1)["reason"]

    found = [reason(*one) for one in (("s1", 1), ("s2", 2), ("s3", 3))]
    assert found == ["not_enrolled", "unknown_card", "blocked_card"]
    assert "4, 5, 3 (blocked) suspended" in " ".join(run("people", staff).split())
    load(*command, "--restore")
    assert [one["person_id"] for one in run("doors", "who", staff, "--json")] == ["s2"]
    lockdown = run("doors", "lockdown", staff, "--json")["lockdown_id"]
    assert reason("s2", 2) == "lockdown"
    assert "active" in run("doors", "lockdown", "--end", lockdown)


def test_a_dated_photo_opens_nobodys_door(load, run, staff, tmp_path, orl):
    (photos := tmp_path / "photos").mkdir()
    stranger = shutil.copy(orl["s1"][0], photos / "IMG 2027-01-12.pgm")
    load(b"id,card\n12,7\n", "--photos", photos)
    run("doors", "create", staff, "--liveness", "off", "--gallery", staff, "--everyone")
    assert "not_enrolled" in run("decide", staff, stranger, "--card", "7", code=1)


def test_no_part_of_a_date_is_an_id(tmp_path):
    dated = ["IMG 2027-01-12", "12.01.2027", "12 Jan 2027", "Photo 2026-03-04 at 12.30.45"]
    dated += ["IMG_20270104_123045", "2027/01/12/a", "04-01-12", "scan 2026-12"]
    for name in [*dated, "2027-01-04 - 12", "12_2027-01-04", "12/2027-01-04"]:
        (file := tmp_path / f"{name}.jpg").parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    found, strays = match_photos(tmp_path, ["12", "2027", "123045", "45"], [])
    assert (len(found.people["12"]), len(strays), found.skipped) == (3, len(dated), [])
