"""The reference pages against the source."""

import ast
import dataclasses
import re
from pathlib import Path

import pytest

from eigengate.cli.commands import serve
from eigengate.client import Client, Door, Gallery
from eigengate.factor.errors import FactorError
from eigengate.recognition.settings import GallerySettings
from eigengate.server import errors
from eigengate.server.api import RPCS
from eigengate.server.api.status import status_of
from eigengate.store import errors as store

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted(ROOT.glob("docs/*.md"))
REASON = re.compile(r"[A-Z][A-Z_]+")
# What makes a refusal from a reason, by the name under which the source calls it.
RAISERS = {
    "invalid": lambda reason: status_of(errors.invalid("", reason)),
    **{
        kind.__name__: lambda reason, kind=kind: status_of(kind(reason, ""))
        for kind in (
            FactorError,
            *errors.Refusal.__subclasses__(),
            *store.StoreError.__subclasses__(),
        )
    },
    "check_size": lambda reason: status_of(FactorError(reason, "")),
}


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def rows(heading):
    """The quoted names in each cell of a table in api.md. An empty first cell repeats the last."""
    section = page("api.md").split(f"\n## {heading}\n")[1].split("\n## ")[0]
    first = None
    for line in re.findall(r"^\|.*", section, re.MULTILINE)[2:]:
        cells = [re.findall(r"`(\w+)`", cell) for cell in line.split("|")[1:-1]]
        first = cells[0][0] if cells[0] else first
        yield first, *cells[1:]


def raised():
    """Each code and reason in the code that answers calls; backups are the command's alone."""
    for folder in ("server/eigengate", "core/eigengate/store", "core/eigengate/factor/codec"):
        for file in (ROOT / folder).rglob("*.py"):
            if file.name not in ("backup.py", "age.py"):
                for node in ast.walk(ast.parse(file.read_bytes())):
                    if isinstance(node, ast.Call):
                        yield from raised_by(node)


def raised_by(call):
    name = ast.unparse(call.func).rpartition(".")[2]
    for argument in (*call.args, *(keyword.value for keyword in call.keywords)):
        if isinstance(argument, ast.Constant) and REASON.fullmatch(str(argument.value)):
            if name == "Status":
                yield call.args[0].attr, argument.value
            elif name in RAISERS:
                yield RAISERS[name](argument.value).code.name, argument.value


def test_every_rpc_is_listed_with_its_scopes():
    listed = {
        f"/eigengate.v1.{service}/{rpc}": set() if "link" in scopes else {*scopes, "admin"}
        for service, rpcs, scopes in rows("RPCs")
        for rpc in rpcs
    }
    assert listed == {rpc.path: rpc.scopes for rpc in RPCS}


def test_every_reason_is_listed_with_its_code():
    listed = {(code, reason) for code, reasons, _ in rows("Errors") for reason in reasons}
    # The HTTP transport writes this one as a header, with no exception.
    source = {*raised(), ("UNIMPLEMENTED", "GRPC_ONLY")}
    # This one stops a server from starting, so no call ever meets it.
    assert listed == source - {("UNAVAILABLE", "DATA_FOLDER_LOCKED")}


@pytest.mark.parametrize("handle", [Client, Gallery, Door])
def test_every_method_of_the_sdk_is_listed(handle):
    methods = {name for name in vars(handle) if not name.startswith("_")}
    assert methods <= set(re.findall(r"`(\w+)\(", page("sdk.md")))


def test_every_option_of_the_server_is_listed():
    options = {name.replace("_", "-") for name in serve.serve.__annotations__}
    assert options == set(re.findall(r"`--([a-z-]+)", page("operations.md")))


def test_every_gallery_setting_is_listed():
    settings = {field.name for field in dataclasses.fields(GallerySettings)}
    assert settings <= set(re.findall(r"^\| `(\w+)` \|", page("recognition.md"), re.MULTILINE))


def prose(file):
    return re.sub(r"(?ms)^```.*?^```", "", file.read_text(encoding="utf-8"))


def anchors(file):
    """GitHub's anchor for each heading: lower case, no punctuation, and hyphens for spaces."""
    headings = re.findall(r"(?m)^#+ (.+)", prose(file))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(file):
    """Each relative link, as the path that it leads to and its anchor."""
    for target in re.findall(r"\]\(([^)\s]+)\)", prose(file)):
        if "://" not in target:
            path, _, anchor = target.partition("#")
            yield (file.parent / path).resolve() if path else file, anchor


@pytest.mark.parametrize("file", [*sorted(ROOT.glob("*.md")), *PAGES], ids=lambda file: file.name)
def test_every_link_resolves(file):
    broken = [
        (path, anchor)
        for path, anchor in links(file)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_the_readme_links_every_page():
    assert set(PAGES) <= {path for path, _ in links(ROOT / "README.md")}
