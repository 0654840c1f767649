import json
import shutil

import pytest
from typer.testing import CliRunner

from eigengate.cli.app import app
from eigengate.cli.evaluate.protocol import Protocol, load
from eigengate.cli.evaluate.run import run
from eigengate.cli.options import Settings
from eigengate.cli.studies.evaluation import page
from eigengate.client import InvalidRequestError
from tests.support.faces import THESIS, split

CLEAN = "role,person,path\nenrol,Zoë,a/1\nprobe,Zoë,a/2\n"


@pytest.fixture
def folder(tmp_path, orl):
    for person, files in split(orl, 6)[0].items():
        (tmp_path / "faces" / person).mkdir(parents=True)
        for file in files:
            shutil.copy(file, tmp_path / "faces" / person)
    return tmp_path / "faces"


@pytest.fixture
def read(tmp_path):
    for name in ("a", "lists"):
        (tmp_path / name).mkdir()
    for name in "12":
        (tmp_path / "a" / name).touch()

    def read(text, name="p.csv", root=None, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        protocol = load(tmp_path / name, root)
        return protocol.enrolled, protocol.probes

    return read


def test_a_folder_is_measured_on_a_temporary_server(folder, tmp_path):
    report = tmp_path / "report.html"
    words = ["evaluate", str(folder), "--features=pixels", "--framing=cropped", "-o", str(report)]
    result = CliRunner().invoke(app, [*words, "--json"])
    assert result.exit_code == 0, result.output
    found = json.loads(result.stdout)["figures"]
    assert (found["rank_1"]["total"], found["strangers_admitted"]["total"]) == (8, 10)
    assert found["rank_1"]["count"] >= 6
    html = report.read_text(encoding="utf-8")
    assert "image/svg+xml" in html
    assert "too few: needs 100" in html

    again = CliRunner().invoke(app, words)
    assert (again.exit_code, "--force" in again.output) == (2, True)
    assert "Rank-1" in CliRunner().invoke(app, [*words, "--force"]).stdout


def test_a_split_is_seeded_and_leaves_out_copies_and_strays(folder):
    clean = load(folder)
    assert clean.enrolled != load(folder, seed=1).enrolled
    assert all(not set(files) & set(clean.probes[name]) for name, files in clean.enrolled.items())
    picture = next(folder.glob("*/*"))
    shutil.copy(picture, picture.with_name("copy"))
    picture.with_name("notes.txt").write_text("no picture")
    messy = load(folder)
    assert (messy.enrolled, messy.probes) == (clean.enrolled, clean.probes)
    assert [one.reason for one in messy.skipped] == ["copy", "unreadable"]


def test_refused_enrolments_and_unreadable_probes_are_misses(client, orl, tmp_path):
    broken = tmp_path / "<b>broken"
    broken.write_text("no picture")
    enrolled, probes = split(orl, 3)
    first, second, _ = enrolled
    protocol = Protocol("", enrolled | {first: [broken]}, probes | {second: [broken]})
    done = run(client, protocol, Settings(**THESIS))
    assert done.refused_by_reason == {"unreadable": 1}
    assert done.figures.rank_1.total == 11
    assert 0 < done.figures.rank_1.count <= 5
    assert "&lt;b&gt;broken" in page.build(done)
    with pytest.raises(InvalidRequestError, match="every enrolment was refused"):
        run(client, Protocol("", {first: [broken]}, probes), Settings(**THESIS))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace(",", ";").replace("\n", "\r\n;;\r\n"),
        CLEAN.replace(",", "\t").replace("/", "\\").replace("ë", "e\u0308"),
        'Staff\n\n Path , ROLE,Person,Note\na/1,Enroll, Zoë ,"x, y"\na/2,probe,Zoë\n',
    ],
)
def test_a_spreadsheets_file_reads_as_a_clean_one(read, tmp_path, text):
    assert read(text) == ({"Zoë": [tmp_path / "a/1"]}, {"Zoë": [tmp_path / "a/2"]})


def test_spaces_inside_a_name_do_not_make_a_stranger(read):
    enrolled, probes = read("role,person,path\nenrol,a b,a/1\nprobe,a\u00a0 b,a/2")
    assert list(enrolled) == list(probes) == ["a b"]


def test_paths_start_at_the_parent_or_the_root(read, tmp_path):
    assert read(CLEAN, "lists/p.csv") == read(CLEAN)
    assert read(CLEAN.replace("a/", ""), root=tmp_path / "a") == read(CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "\ntest,b,a/1", "line 5: the role must be"),
        (CLEAN + "probe,,a/1", "line 4: the person is missing"),
        (CLEAN + "probe,b,a/3", "line 4: there is no file"),
        (CLEAN + "probe,b,a/1", "line 4: a/1 is also on line 2"),
        (CLEAN + "probe,b,c,a/1", "line 4: more cells"),
        ("role,person,path,Path", "line 1: two columns"),
        (CLEAN.replace("probe,Z", "probe,z"), "line 3: 'zoë' differs from 'Zoë' only in case"),
        ("role,name,path", "no header"),
        ("role,person,path", "both an enrol row and a probe row"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(read, text, message):
    with pytest.raises(InvalidRequestError, match=message):
        read(text)


def test_another_encoding_is_refused_by_line(read):
    with pytest.raises(InvalidRequestError, match="line 2: not UTF-8"):
        read(CLEAN, encoding="cp1252")
