"""GalleryService."""

from typing import Any

from eigengate.recognition.settings import GallerySettings
from eigengate.server import versions
from eigengate.server.api import convert, rosters
from eigengate.server.api.service import Service, Work
from eigengate.server.call import Call
from eigengate.server.galleries import (
    attention,
    cards,
    catalog,
    export,
    faces,
    identities,
    merging,
    model_pictures,
    people,
)
from eigengate.store.records.faces import StoredFace
from eigengate.store.records.galleries import Gallery
from eigengate.store.records.keys import Scope
from eigengate.v1 import gallery_pb2 as pb

service = Service(pb.DESCRIPTOR)

_NEEDS = convert.Enumeration(attention.Need, pb.Need.DESCRIPTOR)


@service.rpc()
def create_gallery(call: Call, request: pb.CreateGalleryRequest) -> pb.CreateGalleryResponse:
    settings = GallerySettings(**convert.changes(request.settings))
    gallery = catalog.create(call, request.gallery, settings)
    return pb.CreateGalleryResponse(gallery=_gallery(gallery))


@service.rpc(Scope.IDENTIFY, Scope.ENROL)
def get_gallery(call: Call, request: pb.GetGalleryRequest) -> pb.GetGalleryResponse:
    return pb.GetGalleryResponse(gallery=_gallery(catalog.get(call, request.gallery)))


@service.rpc(Scope.IDENTIFY, Scope.ENROL, Scope.AUDIT, confines_itself=True)
def list_galleries(call: Call, request: pb.ListGalleriesRequest) -> pb.ListGalleriesResponse:
    page = catalog.page(call, convert.paging(request))
    return pb.ListGalleriesResponse(
        galleries=map(_gallery, page.items), next_page_token=page.next_token
    )


@service.rpc()
def delete_gallery(call: Call, request: pb.DeleteGalleryRequest) -> pb.DeleteGalleryResponse:
    catalog.delete(call, request.gallery)
    return pb.DeleteGalleryResponse()


@service.rpc(Scope.ENROL)
def create_person(call: Call, request: pb.CreatePersonRequest) -> pb.CreatePersonResponse:
    person = people.create(call, request.gallery, request.person_id, request.display_name)
    return pb.CreatePersonResponse(person=convert.person(person))


@service.rpc(Scope.ENROL)
def get_person(call: Call, request: pb.GetPersonRequest) -> pb.GetPersonResponse:
    person = people.get(call, request.gallery, request.person_id)
    return pb.GetPersonResponse(person=convert.person(person))


@service.rpc(Scope.ENROL)
def update_person(call: Call, request: pb.UpdatePersonRequest) -> pb.UpdatePersonResponse:
    changes = convert.masked(request.details, request.update_mask)
    person = people.update(call, request.gallery, request.person_id, changes, request.version)
    return pb.UpdatePersonResponse(person=convert.person(person))


@service.rpc(Scope.ENROL)
def add_card(call: Call, request: pb.AddCardRequest) -> pb.AddCardResponse:
    person = cards.add(call, request.gallery, request.person_id, request.card)
    return pb.AddCardResponse(person=convert.person(person))


@service.rpc(Scope.ENROL)
def block_card(call: Call, request: pb.BlockCardRequest) -> pb.BlockCardResponse:
    holder = cards.block(call, request.gallery, request.card, blocked=True)
    return pb.BlockCardResponse(person=convert.person(holder) if holder else None)


@service.rpc(Scope.ENROL)
def unblock_card(call: Call, request: pb.UnblockCardRequest) -> pb.UnblockCardResponse:
    holder = cards.block(call, request.gallery, request.card, blocked=False)
    return pb.UnblockCardResponse(person=convert.person(holder) if holder else None)


@service.rpc(Scope.ENROL)
def withdraw_consent(call: Call, request: pb.WithdrawConsentRequest) -> pb.WithdrawConsentResponse:
    person = people.withdraw_consent(call, request.gallery, request.person_id)
    return pb.WithdrawConsentResponse(person=convert.person(person))


@service.rpc(Scope.ENROL)
def import_people(call: Call, request: pb.ImportPeopleRequest) -> pb.ImportPeopleResponse:
    return rosters.import_people(call, request)


@service.rpc(Scope.ENROL, work=Work.ENROLLING)
def read_roster(call: Call, request: pb.ReadRosterRequest) -> pb.ReadRosterResponse:
    catalog.get(call, request.gallery)
    return rosters.read(request)


@service.rpc(Scope.ENROL)
def list_people(call: Call, request: pb.ListPeopleRequest) -> pb.ListPeopleResponse:
    page = people.page(
        call, request.gallery, convert.paging(request), request.search, by_name=request.by_name
    )
    return pb.ListPeopleResponse(
        people=map(convert.person, page.items), next_page_token=page.next_token
    )


@service.rpc(Scope.ENROL, work=Work.ENROLLING)
def list_needs(call: Call, request: pb.ListNeedsRequest) -> pb.ListNeedsResponse:
    page = attention.page(call, request.gallery, convert.paging(request))
    found = [
        pb.PersonNeeds(person=convert.person(one.person), needs=map(_NEEDS.number, one.needs))
        for one in page.items
    ]
    return pb.ListNeedsResponse(people=found, next_page_token=page.next_token)


@service.rpc(Scope.ENROL, work=Work.ENROLLING)
def match_photos(call: Call, request: pb.MatchPhotosRequest) -> pb.MatchPhotosResponse:
    return rosters.match_photos(call, request)


@service.rpc(Scope.ENROL)
def list_groups(call: Call, request: pb.ListGroupsRequest) -> pb.ListGroupsResponse:
    return pb.ListGroupsResponse(groups=people.groups(call, request.gallery))


@service.rpc(Scope.ENROL)
def delete_person(call: Call, request: pb.DeletePersonRequest) -> pb.DeletePersonResponse:
    revision = people.delete(call, request.gallery, request.person_id, request.reference)
    return pb.DeletePersonResponse(revision=revision)


@service.rpc(Scope.ENROL, work=Work.ENROLLING)
def find_duplicates(call: Call, request: pb.FindDuplicatesRequest) -> pb.FindDuplicatesResponse:
    page = identities.duplicates(call, request.gallery, convert.paging(request))
    pairs = [pb.Duplicate(**vars(pair)) for pair in page.items]
    return pb.FindDuplicatesResponse(duplicates=pairs, next_page_token=page.next_token)


@service.rpc(Scope.ENROL, work=Work.ENROLLING)
def find_mixed_people(call: Call, request: pb.FindMixedPeopleRequest) -> pb.FindMixedPeopleResponse:
    page = identities.mixed(call, request.gallery, convert.paging(request))
    found = [pb.MixedPerson(**vars(person)) for person in page.items]
    return pb.FindMixedPeopleResponse(people=found, next_page_token=page.next_token)


@service.rpc(Scope.ENROL)
def mark_different(call: Call, request: pb.MarkDifferentRequest) -> pb.MarkDifferentResponse:
    pair = request.first, request.second
    merging.mark_different(call, request.gallery, pair, different=not request.undo)
    return pb.MarkDifferentResponse()


@service.rpc(Scope.ENROL)
def merge_people(call: Call, request: pb.MergePeopleRequest) -> pb.MergePeopleResponse:
    person = merging.merge(
        call, request.gallery, request.person_id, request.into, dry_run=request.dry_run
    )
    return pb.MergePeopleResponse(person=convert.person(person))


@service.rpc(Scope.ENROL)
def rename_person(call: Call, request: pb.RenamePersonRequest) -> pb.RenamePersonResponse:
    person = identities.rename(call, request.gallery, request.person_id, request.new_id)
    return pb.RenamePersonResponse(person=convert.person(person))


@service.rpc()
def export_person(call: Call, request: pb.ExportPersonRequest) -> pb.ExportPersonResponse:
    return pb.ExportPersonResponse(archive=export.archive(call, request.gallery, request.person_id))


@service.rpc(Scope.ENROL)
def get_face(call: Call, request: pb.GetFaceRequest) -> pb.GetFaceResponse:
    face, quality, image = faces.get(call, request.gallery, request.face_id)
    return pb.GetFaceResponse(face=_face(face, quality), image=image)


@service.rpc(Scope.ENROL)
def get_faces(call: Call, request: pb.GetFacesRequest) -> pb.GetFacesResponse:
    found = faces.several(call, request.gallery, request.face_ids, request.person_ids)
    return pb.GetFacesResponse(
        faces=[pb.GetFaceResponse(face=_face(face, q), image=image) for face, q, image in found]
    )


@service.rpc(Scope.ENROL)
def list_faces(call: Call, request: pb.ListFacesRequest) -> pb.ListFacesResponse:
    page, qualities = faces.page(call, request.gallery, request.person_id, convert.paging(request))
    listed = [_face(face, qualities.get(face.id)) for face in page.items]
    return pb.ListFacesResponse(faces=listed, next_page_token=page.next_token)


@service.rpc(Scope.ENROL)
def delete_face(call: Call, request: pb.DeleteFaceRequest) -> pb.DeleteFaceResponse:
    revision = faces.delete(call, request.gallery, request.face_id)
    return pb.DeleteFaceResponse(revision=revision)


@service.rpc(Scope.ENROL)
def delete_adopted_faces(
    call: Call, request: pb.DeleteAdoptedFacesRequest
) -> pb.DeleteAdoptedFacesResponse:
    deleted = faces.delete_adopted(call, request.gallery, request.person_id)
    return pb.DeleteAdoptedFacesResponse(deleted=deleted)


@service.rpc(work=Work.ENROLLING)
def get_model_pictures(
    call: Call, request: pb.GetModelPicturesRequest
) -> pb.GetModelPicturesResponse:
    drawn = model_pictures.draw(call, request.gallery, request.count, request.image)
    points = [pb.OperatingPoint(**vars(point)) for point in drawn.operating_points]
    converted: dict[str, Any] = {"model": convert.model(drawn.model), "operating_points": points}
    return pb.GetModelPicturesResponse(**vars(drawn) | converted)


def _gallery(gallery: Gallery) -> pb.Gallery:
    return pb.Gallery(
        name=gallery.name,
        settings=convert.settings(gallery.settings),
        revision=gallery.revision,
        people=gallery.people,
        faces=gallery.faces,
        model=convert.model(gallery.model) if gallery.model else None,
        fit_error=gallery.fit_error or "",
        create_time=convert.timestamp(gallery.created_at),
        fits=gallery.fits,
        erased_revision=gallery.erased_revision,
        erasure_pending=gallery.erased_revision < gallery.deletion_revision,
        progress=convert.progress(gallery.progress) if gallery.progress else None,
        extractor=gallery.extractor,
        version=versions.of(gallery),
    )


def _face(face: StoredFace, quality: float | None) -> pb.Face:
    return pb.Face(
        face_id=face.id,
        person_id=face.person_id,
        create_time=convert.timestamp(face.created_at),
        adopted=face.adopted,
        quality=quality,
    )
