"""ReadRoster, as a program calls it."""

import io
import zipfile

import grpc
import openpyxl
import pytest

from eigengate.v1 import gallery_pb2 as pb
from eigengate.v1.gallery_pb2_grpc import GalleryServiceStub


@pytest.fixture
def read(server, client, gallery_name):
    client.create_gallery(gallery_name)
    with server.channel() as channel:
        yield lambda file, **choices: GalleryServiceStub(channel).ReadRoster(
            pb.ReadRosterRequest(gallery=gallery_name, file=file, **choices),
            metadata=[("authorization", f"Bearer {server.key}")],
        )


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        for place, value in cells.items():
            sheet[place] = value
    book.save(file)
    return file.getvalue()


def test_what_cannot_be_guessed_is_offered_as_a_choice(read):
    cells = {"A1": "Nr", "B1": "End date", "C1": "Badge", "A2": 7, "B2": "2090-07-01", "C2": 1}
    file, ids = workbook(now=cells, then=cells), {"field": "person_id", "headings": ["nr"]}
    assert read(file).headings == ["nr", "end date", "badge"]
    assert read(file, columns=[ids]).sheets == ["now", "then"]
    reply = read(file, columns=[ids, {"field": "card"}], sheet="now", time_zone="Europe/Paris")
    (row,) = reply.rows
    assert (row.person_id, row.update_mask.paths, reply.lines) == ("7", ["valid_until"], [2])
    assert row.details.valid_until.ToJsonString() == "2090-07-01T22:00:00Z"


def test_a_file_that_unpacks_to_too_much_is_refused(read):
    padded = io.BytesIO(workbook(staff={"A1": "id", "A2": "ada"}))
    with zipfile.ZipFile(padded, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("padding", bytes(129 << 20))
    for file, words in (
        (padded.getvalue(), "unpacks to too much"),
        (workbook(staff={"A1": "id", "CV900000": "far"}), "unpacks to too much"),
        (b"id\n" + b"a\n" * 10_001, "over 10,000 rows"),
    ):
        with pytest.raises(grpc.RpcError, match=words):
            read(file)
    assert len(read(b"id\nada\n").rows) == 1
