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


def delete_person(gallery: str, person_id: str, reference: str) -> Request[int]:
    request = message(
        gallery_pb2.DeletePersonRequest, gallery=gallery, person_id=person_id, reference=reference
    )
    return Request("DeletePerson", request, lambda reply: reply.revision)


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
        "cards": list(map(card_text, several(details.get("cards")))),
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


def _holder(reply: Any) -> results.Person | None:
    return read(results.Person, reply.person) if reply.HasField("person") else None


def add_card(gallery: str, person_id: str, card: str) -> Request[results.Person]:
    request = message(
        gallery_pb2.AddCardRequest, gallery=gallery, person_id=person_id, card=card_text(card)
    )
    return Request("AddCard", request, lambda reply: read(results.Person, reply.person))


def block_card(gallery: str, card: str) -> Request[results.Person | None]:
    request = message(gallery_pb2.BlockCardRequest, gallery=gallery, card=card_text(card))
    return Request("BlockCard", request, _holder, retry_safe=True)


def unblock_card(gallery: str, card: str) -> Request[results.Person | None]:
    request = message(gallery_pb2.UnblockCardRequest, gallery=gallery, card=card_text(card))
    return Request("UnblockCard", request, _holder)


def withdraw_consent(gallery: str, person_id: str) -> Request[results.Person]:
    request = message(gallery_pb2.WithdrawConsentRequest, gallery=gallery, person_id=person_id)
    return Request("WithdrawConsent", request, lambda reply: read(results.Person, reply.person))


def _row(row: object) -> gallery_pb2.ImportRow:
    if not isinstance(row, Mapping) or not isinstance(row.get("person_id"), str):
        raise invalid("a row must be a mapping whose person_id is a str")
    details = dict(row)
    own = {"person_id": details.pop("person_id"), "has_left": details.pop("has_left", None)}
    return message(gallery_pb2.ImportRow, **own, **_changes(details))


def import_people(
    gallery: str,
    rows: Iterable[Mapping[str, object]],
    dry_run: bool,
    expire_missing: bool,
    confirm_leavers: int,
    restore: bool,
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
        expire_missing=expire_missing,
        confirm_leavers=confirm_leavers,
        restore=restore,
    )

    def parse(reply: gallery_pb2.ImportPeopleResponse) -> results.Import:
        indexes = list(sent)
        found, notes = (
            [results.ImportProblem(indexes[one.index], one.message) for one in some]
            for some in (reply.problems, reply.notes)
        )
        problems = sorted(found + unsent, key=attrgetter("index"))
        gains = [read(results.Gain, one) for one in reply.changes if one.gains]
        ids = list(reply.left_out), list(reply.expired)
        return results.Import(reply.created, reply.updated, problems, gains, notes, *ids)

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


def mark_different(gallery: str, first: str, second: str, undo: bool) -> Request[None]:
    request = message(
        gallery_pb2.MarkDifferentRequest, gallery=gallery, first=first, second=second, undo=undo
    )
    return Request("MarkDifferent", request, nothing)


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
