"""The requests and replies that concern people."""

from collections.abc import Iterable, Mapping
from operator import attrgetter
from typing import Any

from eigengate.client import results
from eigengate.client._requests.replies import read
from eigengate.client._requests.rpc import (
    Page,
    Request,
    card_text,
    check_names,
    invalid,
    listing,
    message,
    moment,
    nothing,
    several,
)
from eigengate.client.errors import InvalidRequestError
from eigengate.v1 import gallery_pb2


def create_person(gallery: str, person_id: str) -> Request[results.Person]:
    request = message(gallery_pb2.CreatePersonRequest, gallery=gallery, person_id=person_id)
    return Request("CreatePerson", request, lambda reply: read(results.Person, reply.person))


def get_person(gallery: str, person_id: str) -> Request[results.Person]:
    request = message(gallery_pb2.GetPersonRequest, gallery=gallery, person_id=person_id)
    return Request(
        "GetPerson", request, lambda reply: read(results.Person, reply.person), retry_safe=True
    )


def delete_person(gallery: str, person_id: str) -> Request[None]:
    request = message(gallery_pb2.DeletePersonRequest, gallery=gallery, person_id=person_id)
    return Request("DeletePerson", request, nothing)


def list_people(gallery: str, search: str, token: str) -> Request[Page[results.Person]]:
    return listing(
        "ListPeople",
        gallery_pb2.ListPeopleRequest,
        lambda reply: [read(results.Person, one) for one in reply.people],
        token,
        gallery=gallery,
        search=search,
    )


def _changes(details: Mapping[str, Any]) -> dict[str, object]:
    check_names(details, results.PersonOptions.__annotations__)
    fields = {
        **details,
        "card": card_text(details.get("card")),
        "groups": several(details.get("groups")),
    }
    for name in ("valid_from", "valid_until", "consent_until"):
        fields[name] = moment(name, details.get(name))
    return {
        "details": message(gallery_pb2.PersonDetails, **fields),
        "update_mask": {"paths": list(details)},
    }


def update_person(
    gallery: str, person_id: str, details: results.PersonOptions, version: str
) -> Request[results.Person]:
    request = message(
        gallery_pb2.UpdatePersonRequest,
        gallery=gallery,
        person_id=person_id,
        version=version,
        **_changes(details),
    )
    return Request("UpdatePerson", request, lambda reply: read(results.Person, reply.person))


def _row(row: object) -> gallery_pb2.ImportRow:
    if not isinstance(row, Mapping) or not isinstance(row.get("person_id"), str):
        raise invalid("a row must be a mapping whose person_id is a str")
    details = dict(row)
    person_id = details.pop("person_id")
    return message(gallery_pb2.ImportRow, person_id=person_id, **_changes(details))


def import_people(
    gallery: str, rows: Iterable[Mapping[str, object]], dry_run: bool
) -> Request[results.Import]:
    sent: dict[int, gallery_pb2.ImportRow] = {}
    unsent: list[results.ImportProblem] = []
    for index, row in enumerate(rows):
        try:
            sent[index] = _row(row)
        except InvalidRequestError as error:
            unsent.append(results.ImportProblem(index, error.message))
    # A row that cannot be sent stops the import, but the others' problems are still wanted.
    request = message(
        gallery_pb2.ImportPeopleRequest,
        gallery=gallery,
        rows=sent.values(),
        dry_run=dry_run or bool(unsent),
    )

    def parse(reply: gallery_pb2.ImportPeopleResponse) -> results.Import:
        indexes = list(sent)
        found = [results.ImportProblem(indexes[one.index], one.message) for one in reply.problems]
        problems = sorted(found + unsent, key=attrgetter("index"))
        return results.Import(reply.created, reply.updated, problems)

    return Request("ImportPeople", request, parse, retry_safe=request.dry_run)


def find_mixed_people(gallery: str, token: str) -> Request[Page[results.MixedPerson]]:
    return listing(
        "FindMixedPeople",
        gallery_pb2.FindMixedPeopleRequest,
        lambda reply: [read(results.MixedPerson, one) for one in reply.people],
        token,
        gallery=gallery,
    )


def find_duplicates(gallery: str, token: str) -> Request[Page[results.Duplicate]]:
    return listing(
        "FindDuplicates",
        gallery_pb2.FindDuplicatesRequest,
        lambda reply: [read(results.Duplicate, one) for one in reply.duplicates],
        token,
        gallery=gallery,
    )


def merge_people(gallery: str, person_id: str, into: str) -> Request[results.Person]:
    request = message(
        gallery_pb2.MergePeopleRequest, gallery=gallery, person_id=person_id, into=into
    )
    return Request("MergePeople", request, lambda reply: read(results.Person, reply.person))


def rename_person(gallery: str, person_id: str, new_id: str) -> Request[results.Person]:
    request = message(
        gallery_pb2.RenamePersonRequest, gallery=gallery, person_id=person_id, new_id=new_id
    )
    return Request("RenamePerson", request, lambda reply: read(results.Person, reply.person))


def export_person(gallery: str, person_id: str) -> Request[bytes]:
    request = message(gallery_pb2.ExportPersonRequest, gallery=gallery, person_id=person_id)
    return Request("ExportPerson", request, lambda reply: reply.archive, retry_safe=True)
