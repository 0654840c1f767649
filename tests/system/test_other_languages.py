"""The Go and TypeScript examples, generated and built as docs/http.md says."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.faces import THESIS, enroll_all, split
from tests.support.process import require_program
from tests.support.server import clean_env

ROOT = Path(__file__).parents[2]
DEBIANS_GO = Path("/usr/share/gocode")


def go(folder, run):
    for program in ("go", "protoc-gen-go", "protoc-gen-go-grpc"):
        require_program(program)
    run("npx", "--yes", "@bufbuild/buf@1.76.0", "generate")
    if (DEBIANS_GO / "src/google.golang.org/grpc").exists():  # It needs no module proxy.
        run("go", "build", GO111MODULE="off", GOPATH=f"{folder.parents[1]}:{DEBIANS_GO}")
    else:
        run("sh", "-c", "go mod init example && go mod tidy && go build")
    return [folder / "example"], "VERDICT_MATCH"


def typescript(folder, run):
    run("npm", "install", "--prefer-offline", "--no-audit")
    run("npm", "run", "build")
    return ["npm", "run", "--silent", "identify", "--"], "MATCH"


@pytest.mark.parametrize("build", [go, typescript])
def test_it_identifies_and_gives_a_reason(build, server, client, gallery_name, orl, tmp_path):
    require_program("npm")
    folder = shutil.copytree(ROOT / "examples" / build.__name__, tmp_path / "src/example")
    shutil.copytree(ROOT / "proto", tmp_path / "proto")
    env = clean_env(
        EIGENGATE_SERVER=server.address, EIGENGATE_URL=server.url, EIGENGATE_API_KEY=server.key
    )

    def run(*words, status=0, **more):
        done = subprocess.run(words, cwd=folder, env=env | more, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout.split()

    program, match = build(folder, run)
    enroll_all(client.create_gallery(gallery_name, **THESIS), split(orl, 4)[0])
    assert run(*program, gallery_name, orl["s5"][0]) == [match, "s5"]
    assert run(*program, "none such", orl["s5"][0], status=1) == ["GALLERY_NOT_FOUND"]
