import json
import shutil

import pytest
from typer.testing import CliRunner

from eigengate.cli.app import app

THESIS = ("--framing", "cropped", "--features", "pixels", "--method", "svd")


@pytest.fixture
def run(server):
    def run(*words, code=0, key=server.key):
        env = {"EIGENGATE_SERVER": server.address, "EIGENGATE_API_KEY": key}
        result = CliRunner().invoke(app, [str(one) for one in words], env=env)
        assert not isinstance(result.exception, Exception), result.exception
        assert result.exit_code == code, result.output
        return json.loads(result.stdout) if "--json" in words else result.output

    return run


@pytest.fixture
def staff(run, gallery_name):
    run("galleries", "create", gallery_name, *THESIS)
    return gallery_name


@pytest.fixture
def folder(tmp_path, orl):
    for person in ("s1", "s2", "s3"):
        (tmp_path / person).mkdir()
        for picture in orl[person][:2]:
            shutil.copy(picture, tmp_path / person)
    (tmp_path / "s1" / ".DS_Store").touch()
    return tmp_path
