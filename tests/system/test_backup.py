"""`eigengate backup` and `restore`, as an operator runs them."""

import subprocess

from tests.support.faces import THESIS, enroll_all, nearest, split
from tests.support.server import EIGENGATE, clean_env


def run(*words, status=0):
    done = subprocess.run([EIGENGATE, *words], env=clean_env(), capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout + done.stderr


def test_a_gallery_moves_to_postgresql_and_back(start_server, postgres_url, orl, tmp_path):
    known, probes = split(orl, 3)
    first = start_server()
    with first.client() as client:
        gallery = client.create_gallery("staff", **THESIS)
        enroll_all(gallery, known)
        model = gallery.train()

    there, back = tmp_path / "there.backup", tmp_path / "back.backup"
    assert "1 gallery, 3 people, 15 faces" in run("backup", there, "--data", first.data)
    assert there.stat().st_mode & 0o777 == 0o600
    assert "15 faces" in run("restore", there, "--database", postgres_url)
    assert "empty database" in run("restore", there, "--database", postgres_url, status=3)
    assert str(first.data) in run("restore", there, "--data", first.data, status=5)
    with start_server("--database", postgres_url).client() as client:
        client.gallery("staff").create_person("newcomer")
    assert postgres_url not in run("backup", back, "--database", postgres_url)
    run("restore", back, "--data", tmp_path / "data")

    with start_server(data=tmp_path / "data").client() as client:
        gallery = client.gallery("staff")
        assert (gallery.info().people, gallery.info().model) == (4, model)
        assert [nearest(gallery, files[0]) for files in probes.values()] == list(probes)


def test_mistakes_cost_no_file(server, tmp_path):
    file = tmp_path / "precious"
    file.write_text("precious")
    assert "--force" in run("backup", file, "--data", server.data, status=2)
    assert "holds no database" in run("backup", file, "-f", "--data", tmp_path / "no", status=2)
    assert "no Eigengate backup" in run("restore", file, "--data", tmp_path / "new", status=2)
    assert (list(tmp_path.iterdir()), file.read_text()) == ([file], "precious")

    live = server.data / "eigengate.db"
    assert "own files" in run("backup", live, "--force", "--data", server.data, status=2)
    run("backup", file, "--force", "--data", server.data)
    assert file.read_bytes().startswith(b"\x1f\x8b")
