import dataclasses
import subprocess
import sys

import pytest

from eigengate.cli import output
from eigengate.cli.commands.galleries import describe_model
from eigengate.cli.session import api_key
from eigengate.client import AuthenticationError
from tests.cli.conftest import THESIS


def test_from_a_folder_to_a_verdict(run, staff, folder, orl):
    assert "Enrolled 6 pictures of 3 people" in run("enroll", staff, folder)
    assert run("train", staff, "--rank", 4, "--json")["rank"] == 4
    assert run("identify", staff, orl["s2"][0]).startswith("match: s2")
    assert run("verify", staff, "s2", orl["s2"][0], "--json")["verdict"] == "match"
    assert run("verify", staff, "s1", orl["s2"][0], code=1).startswith("unknown")
    assert "svd at rank 4" in run("galleries", "show", staff)
    assert len(run("people", "show", staff, "s1", "--json")["face_list"]) == 2
    run("people", "delete", staff, "s1")
    assert [one["person_id"] for one in run("people", staff, "--json")] == ["s2", "s3"]
    assert staff in run("galleries")
    run("galleries", "delete", staff)
    assert staff not in [one["name"] for one in run("galleries", "--json")]


@pytest.mark.parametrize("features", ["auto", "texture", "pixels"])
def test_show_warns_of_weak_features_unless_they_were_chosen(run, gallery_name, features):
    run("galleries", "create", gallery_name, "--features", features)
    warned = "eigengate models pull" in run("galleries", "show", gallery_name)
    assert warned == (features == "auto")


@pytest.mark.parametrize(
    ("rate", "words"), [(None, "too few people"), (0.0, "measured false accepts 0.00%")]
)
def test_an_unmeasured_false_accept_rate_is_not_shown_as_zero(
    run, client, staff, folder, rate, words
):
    run("enroll", staff, folder)
    model = dataclasses.replace(client.gallery(staff).train(), expected_false_accept_rate=rate)
    assert words in describe_model(model)


def test_variables_change_no_gallery(run, staff, folder, monkeypatch):
    run("enroll", staff, folder)
    before = run("galleries", "show", staff, "--json")["settings"]
    monkeypatch.setenv("EIGENGATE_ADOPT", "1")
    monkeypatch.setenv("EIGENGATE_THRESHOLD", "equal_error")
    assert run("train", staff, "--json")["settings"] == before


def test_every_skipped_file_is_named(run, staff, folder):
    (folder / "loose.jpg").touch()
    (folder / "s2" / "notes.txt").write_text("no picture")
    (folder / "s3" / "loop").symlink_to(folder)
    done = run("enroll", staff, folder, folder / "absent", "--json", code=1)
    assert len(done["accepted"]) == 6
    assert {one["path"].removeprefix(f"{folder}/"): one["reason"] for one in done["skipped"]} == {
        "loose.jpg": "no_person",
        "s1/.DS_Store": "hidden",
        "s2/notes.txt": "unreadable",
        "s3/loop": "unreadable",
        "absent": "unreadable",
    }


def test_enroll_creates_a_gallery_only_when_asked(run, gallery_name, tmp_path):
    words = ("enroll", gallery_name, tmp_path / "a.jpg", "--person", "ada")
    (tmp_path / "a.jpg").touch()
    assert "--create" in run(*words, code=3)
    assert "a.jpg" in run(*words, "--create", *THESIS, code=1)
    assert gallery_name in run("galleries")


def test_names_stay_text(run, staff, orl):
    run("enroll", staff, orl["s1"][0], "--person", "[/red]:smile:\x1b[2J\nZoë")
    assert r"[/red]:smile:\x1b[2J\nZoë" in run("people", "list", staff)


def test_errors_are_one_line_with_an_exit_code(run):
    assert run("galleries", "show", "absent\n", code=3).count("\n") == 1
    assert run("galleries", "--json", key="wrong", code=4)["error"]["reason"] == "BAD_KEY"
    assert "detect, cropped" in run("galleries", "create", "g", "--framing", "x", code=2)


def test_an_empty_limit_makes_no_unlimited_key(run):
    create = "keys", "create", "temporary", "--scope", "decide"
    for option in "--until", "--door":
        assert f"{option} is empty" in run(*create, option, "", code=2)
    assert run(*create, "--until", "2999-01-01", "--json")["key"]["expire_time"]


def test_the_data_folders_key_is_only_for_loopback(tmp_path, monkeypatch):
    monkeypatch.delenv("EIGENGATE_API_KEY", raising=False)
    with pytest.raises(AuthenticationError, match="--data"):
        api_key("127.0.0.1:1", tmp_path)
    (tmp_path / "admin.key").write_text("secret")
    assert api_key("127.0.0.1:1", tmp_path) == "secret"
    with pytest.raises(AuthenticationError, match="loopback"):
        api_key("faces.example:1", tmp_path)


def test_plain_escapes_only_what_a_terminal_obeys():
    assert output.plain("李\u00a0é\x9b\u202e\udc80") == "李\u00a0é" + r"\x9b\u202e\udc80"


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_without_the_extra_it_says_what_to_install():
    done = python("import sys, eigengate.cli; sys.modules['typer'] = None; eigengate.cli.main()")
    assert "[server]" in done.stderr
    assert "Traceback" not in done.stderr


def loaded(*words):
    start = f"from eigengate.cli.app import app; app({list(words)}, standalone_mode=False)"
    done = python(f"{start}; import sys; print(*sys.modules, file=sys.stderr)")
    assert done.returncode == 0, done.stderr
    return set(done.stderr.split())


def test_starting_loads_nothing_heavy():
    heavy = {"grpc", "numpy", "sqlalchemy", "pydantic", "PIL"}
    assert not heavy & loaded("--help")


def test_a_command_loads_no_other():
    ours = {name for name in loaded("keys", "--help") if ".commands." in name or "studies" in name}
    assert ours == {"eigengate.cli.commands.keys"}
