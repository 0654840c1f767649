import shutil
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from eigengate.cli.app import app
from eigengate.cli.studies import report
from eigengate.cli.studies.reproduce.faces import read_orl


@pytest.fixture
def nimfa(orl):
    return orl["s35"][0].parents[1]


@pytest.fixture
def few(tmp_path, nimfa):
    for person in ("s1", "s2", "s35"):
        shutil.copytree(nimfa / person, tmp_path / "orl" / person)
    return tmp_path / "orl"


def refusal(*words):
    result = CliRunner().invoke(app, ["reproduce", *map(str, words)])
    assert result.exit_code == 2, result.output
    return result.stderr


def test_writes_a_self_contained_report(few, tmp_path):
    (few / "s1" / "1.pgm").write_bytes(b"not a picture")
    program = [sys.executable, "-c", "from eigengate.cli import main; main()"]
    done = subprocess.run(
        [*program, "reproduce", "--orl", few], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "s1/1.pgm" in done.stderr
    html = (tmp_path / "thesis-report.html").read_text(encoding="utf-8")
    for found in ("7 of 7 errors", "at 0 of 12 ranks", "2 of 2 give", "skipped", "stands in for"):
        assert found in done.stdout
        assert found in html
    assert "s1/1.pgm" in html
    assert html.count(' src="') == html.count(' src="data:image/') > 40


def test_finds_the_damaged_files_of_nimfa(nimfa, orl):
    found = read_orl(nimfa)
    assert len(found.damaged) == 152
    assert {nimfa / name for name in found.intact} == {x for files in orl.values() for x in files}


def test_a_comment_in_the_header_is_not_damage(few):
    file = few / "s35" / "5.pgm"
    before = read_orl(few).intact["s35/5.pgm"].pixels
    file.write_bytes(file.read_bytes().replace(b"P5\n", b"P5\n# saved again\n", 1))
    assert (read_orl(few).intact["s35/5.pgm"].pixels == before).all()


def test_wrong_folders_are_explained(few, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "is not a folder" in refusal("--orl", "absent")
    assert "holds no ORL picture" in refusal("--orl", few / "s1")
    assert "holds no Yale picture" in refusal("--orl", few, "--yale", few)
    (tmp_path / "subject01.sad").write_text("words")
    assert "subject01.sad" in refusal("--orl", few, "--yale", tmp_path)
    (few / "s35" / "5.pgm").write_bytes(b"P5\n92 112\n255\n")
    assert "Table 4.1, is damaged" in refusal("--orl", few)


def test_the_output_is_checked_first(few, tmp_path):
    taken = tmp_path / "taken.html"
    taken.write_text("mine")
    assert "--force" in refusal("--orl", few, "-o", taken)
    assert taken.read_text() == "mine"
    assert "no folder" in refusal("--orl", few, "-o", tmp_path / "absent" / "report.html")


def test_text_stays_text_in_a_report():
    text = '"><script>$\\oops$'
    html = report.page(
        text,
        report.section(text, report.table([text], [[report.badge(text, good=True)], [text]])),
        report.pictures([(b"", text)]),
        report.chart(text, report.Plot(text, text, [report.Line(text, [1, 2], [3, 4])])),
    )
    assert "<script" not in html
    assert "&quot;&gt;&lt;script&gt;" in html
