"""Reading the audit trail: names, searches and CSV."""

import csv

import pytest

from eigengate.client import Client
from eigengate.server.events.spreadsheets import text_cell


@pytest.mark.parametrize("cell", ["'+1", "' -1", "'@a", "'\uff1d1", "a;'=1", "a\n'=1", "a-b", "47"])
def test_text_cells(cell):
    assert text_cell(cell.replace("'", "")) == cell


def test_an_export_of_several_pages_has_one_row_of_headings(client, gallery_name):
    people = [{"person_id": f"p{n}", "display_name": "=A1,\n"} for n in range(1001)]
    client.create_gallery(gallery_name).import_people(people)
    text = "".join(client.export_events(gallery=gallery_name, kinds="person_created"))
    rows = list(csv.DictReader(text.splitlines(keepends=True)))
    assert [row["person_id"] for row in rows] == [one["person_id"] for one in people]
    assert rows[-1]["display_name"].startswith("'=A1,")
    client.delete_gallery(gallery_name)


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_an_auditor_finds_people_by_name_but_not_by_card(request, database, gallery_name):
    if database == "sqlite":
        server = request.getfixturevalue("server")
    else:
        url = request.getfixturevalue("postgres_url")
        server = request.getfixturevalue("start_server")("--database", url)
    client = server.client()
    gallery = client.create_gallery(gallery_name)
    key = client.create_key("HR", scopes=["enrol"]).secret
    with Client(server.address, api_key=key) as hr:
        hr.gallery(gallery_name).import_people(
            [{"person_id": "7", "display_name": "Émile Zola", "card": "04711"}]
        )
    key = client.create_key("guard", scopes=["audit"], galleries=[gallery_name]).secret
    with Client(server.address, api_key=key) as guard:
        (event,) = guard.events(person_search="ZOLA emi")
        assert (event.display_name, event.key_name) == ("Émile Zola", "HR")
        for other in ("04711", "%", "(", "z.la", "zola x"):
            assert not list(guard.events(person_search=other))
        gallery.delete_person("7")
        assert "Zola" not in "".join(guard.export_events())
    client.close()
