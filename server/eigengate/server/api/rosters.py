"""ReadRoster and ImportPeople: a file's table as the API's rows, and those rows as an import."""

import re
from pathlib import PurePosixPath
from typing import Any

from google.protobuf.field_mask_pb2 import FieldMask

from eigengate.roster.columns import Columns
from eigengate.roster.dates import Calendar, DateOrder
from eigengate.roster.errors import Setting, TableError
from eigengate.roster.photos import PhotoNames
from eigengate.roster.reading import read_roster
from eigengate.server.api import convert
from eigengate.server.call import Call
from eigengate.server.errors import invalid
from eigengate.server.galleries import editing, importing
from eigengate.store import text
from eigengate.store.records import people
from eigengate.v1 import gallery_pb2 as pb

_MOST_PHOTOS = 10_000
# Some of Python's other codecs take quadratic time.
_ENCODINGS = re.compile(r"utf-(8|16)|cp125[0-8]|iso-8859-\d\d?", re.IGNORECASE)


def read(request: pb.ReadRosterRequest) -> pb.ReadRosterResponse:
    encoding = request.encoding or "UTF-8"
    if not _ENCODINGS.fullmatch(encoding):
        raise invalid("encoding must be utf-8, utf-16, cp1250 to cp1258, or iso-8859-N")
    if request.date_order not in ("", *DateOrder):
        raise invalid("date_order must be dmy or mdy, or left empty")
    order = DateOrder(request.date_order) if request.date_order else None
    try:
        columns = Columns.of((one.field, one.headings) for one in request.columns)
        calendar = Calendar.of(request.time_zone or "UTC", order)
        roster = read_roster("the file", request.file, columns, calendar, encoding, request.sheet)
    except TableError as error:
        if not error.setting:
            raise invalid(str(error)) from error
        return pb.ReadRosterResponse(
            problems=[pb.RosterProblem(message=str(error), setting=error.setting)],
            headings=error.choices if error.setting is Setting.COLUMN else (),
            sheets=error.choices if error.setting is Setting.SHEET else (),
        )
    return pb.ReadRosterResponse(
        rows=[_row(**person) for person in roster.people],
        lines=roster.lines,
        problems=[pb.RosterProblem(**vars(one)) for one in sorted(roster.problems)],
        columns=[pb.RosterColumn(field=x, headings=found) for x, found in roster.columns.items()],
        headings=roster.headings,
    )


def match_photos(call: Call, request: pb.MatchPhotosRequest) -> pb.MatchPhotosResponse:
    if max(len(request.person_ids), len(request.paths)) > _MOST_PHOTOS:
        raise invalid(f"at most {_MOST_PHOTOS:,} ids and as many paths can be matched")
    with call.reading(request.gallery) as (connection, gallery):
        names = PhotoNames(
            [*map(people.normalized, request.person_ids), *people.ids(connection, gallery)]
        )
    owners = []
    for path in request.paths:
        call.checkpoint()
        owners.append(names.owners(PurePosixPath(text.clean(path, "a photo's path"))))
    return pb.MatchPhotosResponse(owners=[pb.PhotoOwners(person_ids=ids) for ids in owners])


def _row(person_id: str, has_left: bool = False, **details: Any) -> pb.ImportRow:
    values, mask = pb.PersonDetails(**details), FieldMask(paths=details)
    return pb.ImportRow(person_id=person_id, details=values, update_mask=mask, has_left=has_left)


def import_people(call: Call, request: pb.ImportPeopleRequest) -> pb.ImportPeopleResponse:
    rows = [
        importing.Row(row.person_id, convert.masked(row.details, row.update_mask), row.has_left)
        for row in request.rows
    ]
    options = request.dry_run, request.expire_missing, request.confirm_leavers, request.restore
    plan = importing.import_people(call, request.gallery, rows, importing.Options(*options))
    created = sum(edit.key is None for edit in plan.edits.values())
    changes = [
        pb.ImportChange(
            index=index,
            created=edit.key is None,
            fields=editing.differences(edit),
            person_id=edit.person_id,
            gains=gains,
            before=convert.details(edit.before) if edit.key else None,
            after=convert.details(edit.after),
        )
        for index, edit in plan.edits.items()
        if (gains := plan.gains(edit)) or request.dry_run
    ]
    problems = sorted((index, str(error)) for index, error in plan.problems.items())
    return pb.ImportPeopleResponse(
        created=created,
        updated=len(plan.edits) - created,
        problems=[pb.ImportProblem(index=index, message=why) for index, why in problems],
        changes=changes,
        notes=[pb.ImportProblem(index=index, message=why) for index, why in plan.notes],
        left_out=plan.left_out,
        expired=[edit.person_id for edit in plan.leavers],
        expired_names=[edit.before.display_name for edit in plan.leavers],
    )
