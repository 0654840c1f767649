"""Signing in through a real OpenID provider on loopback."""

import json
import time

import httpx2
import pytest
from playwright.sync_api import expect

from eigengate.client import AuthenticationError, Client, PermissionDeniedError
from eigengate.server.operators.settings import Settings
from tests.conftest import running
from tests.support.console import go, look, press
from tests.support.process import free_port
from tests.support.provider import ProviderProcess
from tests.support.server import ServerProcess

GROUPS = """
[groups.it]
scopes = ["admin"]
[groups.reception]
scopes = ["enrol"]
galleries = ["staff"]
[groups.north]
scopes = ["audit"]
doors = ["north"]
[groups.south]
scopes = ["audit"]
doors = ["south"]
"""


def settings(folder, issuer, console="http://127.0.0.1:1/", groups=GROUPS):
    values = {"issuer": issuer, "client_id": "eigengate", "client_secret": "hush"}
    values |= {"console_url": console, "recheck_seconds": 6}
    lines = (f"{name} = {json.dumps(value)}" for name, value in values.items())
    (file := folder / "oidc.toml").write_text("\n".join(lines) + groups)
    return file


@pytest.fixture(scope="module")
def issuer(tmp_path_factory):
    with running(ProviderProcess(tmp_path_factory.mktemp("provider"))) as provider:
        yield provider.url


@pytest.fixture(scope="module")
def site(issuer, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("site"), free_port()
    server = ServerProcess(folder, "--oidc", settings(folder, issuer, f"http://127.0.0.1:{port}/"))
    server.http_port = port
    with running(server), server.client() as client:
        for name in ("staff", "visitors"):
            client.create_gallery(name)
        yield server


def put_in(issuer, user, *groups, **more):
    claims = {"email": f"{user}@example.org", "groups": groups, **more}
    httpx2.put(f"{issuer}/users/{user}", json=claims, trust_env=False).raise_for_status()


def sign_in(page, site, user):
    page.goto(f"{site.url}/")
    press(page, "Sign in with your organization")
    page.locator("input[name=sub]:visible").fill(user)
    page.get_by_role("button", name="Authorize").click()
    page.wait_for_url(f"{site.url}/**")
    return page


def client_of(page, site):
    return Client(site.address, api_key=page.evaluate("sessionStorage.getItem('key')"))


@pytest.fixture
def page(new_page):
    """The provider's own page names a stylesheet elsewhere, which is not fetched."""
    page = new_page()
    page.route("https://**", lambda route: route.abort())
    return page


def test_an_operator_works_under_their_name_until_they_lose_the_group(page, site, issuer):
    put_in(issuer, "desk", "reception", "unknown")
    sign_in(page, site, "desk")
    go(page, "People")
    assert "code=" not in page.url
    with client_of(page, site) as operator, site.client() as admin:
        page.wait_for_timeout(8000)  # Longer than a key lasts without its renewal.
        operator.gallery("staff").create_person("new")
        with pytest.raises(PermissionDeniedError):
            operator.gallery("visitors").create_person("new")
        events = admin.events(kinds=["signed_in", "person_created"])
        assert [event.operator for event in events] == ["desk@example.org"] * 2

        put_in(issuer, "desk", "unknown")
        expect(page.get_by_role("alert")).to_contain_text("in no group", timeout=6000)
        look(page, "sign-in-operator")
        with pytest.raises(AuthenticationError):
            operator.gallery("staff").info()


@pytest.mark.parametrize("how", ["signing out", "closing the tab"])
def test_a_key_does_not_outlast_its_session(page, site, issuer, how):
    put_in(issuer, "guard", "north", "south")
    expect(sign_in(page, site, "guard").get_by_role("navigation")).to_contain_text("Events")
    renewal = json.loads(page.evaluate("sessionStorage.getItem('renewal')"))
    with client_of(page, site) as operator, site.client() as admin:
        key = max(admin.keys(), key=lambda key: key.create_time)
        assert (key.operator, key.doors) == ("guard@example.org", ["north", "south"])
        if how == "signing out":
            press(page, "Sign out")
            expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
            again = httpx2.post(f"{site.url}/oidc/renew", json=renewal, trust_env=False)
            assert again.status_code == 401
        else:
            page.close()
            time.sleep(6.5)
        with pytest.raises(AuthenticationError):
            list(operator.events())


@pytest.mark.parametrize(
    "claims",
    [{"iss": "http://localhost:1"}, {"aud": ["another"]}, {"nonce": "another"}, {"exp": 1}],
    ids=str,
)
def test_a_wrong_token_is_refused(page, site, issuer, claims):
    """The provider signs it with its own key, so nothing else is wrong with it."""
    put_in(issuer, "boss", "it", **claims)
    cause = "expired" if "exp" in claims else next(iter(claims))
    expect(sign_in(page, site, "boss").get_by_role("alert")).to_contain_text("was refused")
    expect(page.get_by_role("alert")).to_contain_text(cause)
    assert page.evaluate("sessionStorage.getItem('key')") is None


def test_a_wrong_state_is_refused(page, site, issuer):
    def swap(route):
        reply = route.fetch().json()
        route.fulfill(json=reply | {"url": reply["url"].replace("state=", "state=x")})

    put_in(issuer, "boss", "it")
    page.route("**/oidc/begin", swap)
    expect(sign_in(page, site, "boss").get_by_role("alert")).to_contain_text("its state")
    page.goto(f"{site.url}/?code=stray&state=stray")
    expect(page.get_by_role("alert")).to_contain_text("not begun in this tab")


def test_an_unmapped_group_is_refused(page, site, issuer):
    put_in(issuer, "intern", "IT", "it ")
    expect(sign_in(page, site, "intern").get_by_role("alert")).to_contain_text("in no group")


def test_only_this_server_makes_tickets(site):
    with httpx2.Client(base_url=site.url, trust_env=False) as web:
        begun = web.post("/oidc/begin", json={}).json()["ticket"]
        for ticket in ("eyJ1bnRpbCI6IDFlMTJ9", "?", begun):
            assert web.post("/oidc/renew", json={"ticket": ticket}).status_code == 401
        assert web.post("/oidc/renew", content="[").status_code == 400
        assert web.post("/oidc/renew", json={"ticket": "x" * 99_999}).status_code == 413


def test_keys_work_while_the_provider_is_down(page, start_server, tmp_path):
    server = start_server("--oidc", settings(tmp_path, f"http://127.0.0.1:{free_port()}"))
    page.goto(server.url)
    press(page, "Sign in with your organization")
    expect(page.get_by_role("alert")).to_contain_text("provider does not answer")
    page.get_by_label("API key").fill(server.key)
    press(page, "Sign in")
    go(page, "Keys")


def test_two_groups_never_give_more_than_each(tmp_path):
    rights_of = Settings.read(settings(tmp_path, "https://id.example.org")).rights_of
    assert rights_of(["north", "reception"]) == rights_of(["reception"])
    assert rights_of(["north", "it"]) == rights_of(["it"])
    assert rights_of([]) is None


@pytest.mark.parametrize(
    ("issuer_url", "groups", "cause"),
    [
        ("http://id.example.org", GROUPS, "issuer: .*https"),
        ("http://127.0.0.1.example.org", GROUPS, "issuer: .*https"),
        ("https://x", GROUPS.replace('["staff"]', "[]"), "reception.galleries"),
        ("https://x", GROUPS.replace("galleries", "gallery"), "reception.gallery"),
        ("https://x", GROUPS.replace("audit", "enrol"), "one scope is audit"),
    ],
    ids=lambda value: value[-12:],
)
def test_a_mistake_in_the_file_is_named(tmp_path, issuer_url, groups, cause):
    with pytest.raises(ValueError, match=cause) as refusal:
        Settings.read(settings(tmp_path, issuer_url, groups=groups))
    assert "hush" not in str(refusal.value)
