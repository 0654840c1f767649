import sys

import pytest

from eigengate.cli import output

ROWS = [("山田太郎", 1, None), ("ada", 22, "x" * 60)]


def test_columns_line_up_by_their_width_on_the_screen(capsys):
    output.table(["name", "n", "note"], ROWS)
    assert capsys.readouterr().out.splitlines() == [
        "name      n   note",
        "山田太郎  1",
        "ada       22  " + "x" * 60,
    ]


@pytest.mark.parametrize(("columns", "lines"), [(74, 3), (50, 4)])
def test_a_table_is_folded_only_where_a_terminal_is_too_narrow(capsys, monkeypatch, columns, lines):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", str(columns))
    monkeypatch.setenv("TERM", "xterm")
    output.table(["name", "n", "note"], ROWS)
    shown = capsys.readouterr().out
    assert len(shown.splitlines()) == lines and shown.count("x") == 60
