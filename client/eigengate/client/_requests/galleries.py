"""The requests and replies of galleries and recognition."""

from collections.abc import Iterable
from functools import partial

from eigengate.client import results
from eigengate.client._pictures import Picture, encode
from eigengate.client._requests import replies
from eigengate.client._requests.enums import (
    FEATURES,
    FRAMING,
    METHOD,
    PICK,
    SOLVER,
    THRESHOLD,
)
from eigengate.client._requests.replies import read
from eigengate.client._requests.rpc import (
    Page,
    Request,
    listing,
    message,
    nothing,
    several,
)
from eigengate.client.errors import InvalidRequestError
from eigengate.v1 import gallery_pb2, recognition_pb2

Picks = str | tuple[int | None, int | None] | None


def settings(
    *,
    framing: str | None = None,
    features: str | None = None,
    method: str | None = None,
    rank: int | None = None,
    false_accept_rate: float | None = None,
    solver: str | None = None,
    threshold: str | None = None,
    adopt: bool | None = None,
    require_consent: bool | None = None,
    embedder: str | None = None,
    record_searches: bool | None = None,
) -> gallery_pb2.GallerySettings:
    return message(
        gallery_pb2.GallerySettings,
        framing=FRAMING.to_wire(framing, "INVALID_SETTINGS"),
        features=FEATURES.to_wire(features, "INVALID_SETTINGS"),
        method=METHOD.to_wire(method, "INVALID_SETTINGS"),
        rank=rank,
        false_accept_rate=false_accept_rate,
        solver=SOLVER.to_wire(solver, "INVALID_SETTINGS"),
        threshold=THRESHOLD.to_wire(threshold, "INVALID_SETTINGS"),
        adopt=adopt,
        require_consent=require_consent,
        embedder=embedder,
        record_searches=record_searches,
    )


def create_gallery(
    gallery: str, chosen: gallery_pb2.GallerySettings
) -> Request[results.GalleryInfo]:
    request = message(gallery_pb2.CreateGalleryRequest, gallery=gallery, settings=chosen)
    return Request("CreateGallery", request, lambda reply: read(results.GalleryInfo, reply.gallery))


def get_gallery(gallery: str) -> Request[results.GalleryInfo]:
    request = message(gallery_pb2.GetGalleryRequest, gallery=gallery)
    return Request(
        "GetGallery",
        request,
        lambda reply: read(results.GalleryInfo, reply.gallery),
        retry_safe=True,
    )


def delete_gallery(gallery: str) -> Request[None]:
    request = message(gallery_pb2.DeleteGalleryRequest, gallery=gallery)
    return Request("DeleteGallery", request, nothing)


def face_image(gallery: str, face_id: int) -> Request[bytes]:
    request = message(gallery_pb2.GetFaceRequest, gallery=gallery, face_id=face_id)
    return Request("GetFace", request, lambda reply: reply.image, retry_safe=True)


def face_images(gallery: str, face_ids: Iterable[int]) -> Request[dict[int, bytes]]:
    request = message(gallery_pb2.GetFacesRequest, gallery=gallery, face_ids=face_ids)
    return Request(
        "GetFaces",
        request,
        lambda reply: {one.face.face_id: one.image for one in reply.faces},
        retry_safe=True,
    )


def delete_face(gallery: str, face_id: int) -> Request[None]:
    request = message(gallery_pb2.DeleteFaceRequest, gallery=gallery, face_id=face_id)
    return Request("DeleteFace", request, nothing)


def delete_adopted_faces(gallery: str, person_id: str | None) -> Request[int]:
    request = message(gallery_pb2.DeleteAdoptedFacesRequest, gallery=gallery, person_id=person_id)
    return Request("DeleteAdoptedFaces", request, lambda reply: reply.deleted)


def model_pictures(
    gallery: str, count: int, picture: Picture | None
) -> Request[results.ModelPictures]:
    image = None if picture is None else encode(picture)
    request = message(
        gallery_pb2.GetModelPicturesRequest, gallery=gallery, count=count, image=image
    )
    return Request(
        "GetModelPictures", request, partial(read, results.ModelPictures), retry_safe=True
    )


def list_galleries(token: str) -> Request[Page[results.GalleryInfo]]:
    return listing(
        "ListGalleries",
        gallery_pb2.ListGalleriesRequest,
        lambda reply: [read(results.GalleryInfo, one) for one in reply.galleries],
        token,
    )


def list_faces(gallery: str, person_id: str, token: str) -> Request[Page[results.Face]]:
    return listing(
        "ListFaces",
        gallery_pb2.ListFacesRequest,
        lambda reply: [read(results.Face, one) for one in reply.faces],
        token,
        gallery=gallery,
        person_id=person_id,
    )


def enroll(
    gallery: str,
    person_id: str,
    images: dict[int, bytes],
    pick: str | int | None,
    force: bool,
    liveness: bool = False,
) -> Request[results.Enrollment]:
    """`images` is keyed by position in the caller's list."""
    request = message(
        recognition_pb2.EnrollRequest,
        gallery=gallery,
        person_id=person_id,
        images=images.values(),
        pick=None if isinstance(pick, int) else PICK.to_wire(pick, "INVALID_REQUEST"),
        face=pick if isinstance(pick, int) else None,
        force=force,
        liveness=liveness,
    )
    indexes = list(images)
    return Request(
        "Enroll", request, lambda reply: replies.enrollment(reply, indexes), retry_safe=True
    )


def train(
    gallery: str, chosen: gallery_pb2.GallerySettings, version: str
) -> Request[results.Progress | results.Model]:
    request = message(
        recognition_pb2.TrainRequest, gallery=gallery, settings=chosen, version=version
    )
    return Request("Train", request, replies.training_event)


def identify(
    gallery: str, picture: Picture, top: int, rate: float | None, also: Iterable[str] = ()
) -> Request[results.Identification]:
    request = message(
        recognition_pb2.IdentifyRequest,
        gallery=gallery,
        image=encode(picture),
        top=top,
        false_accept_rate=rate,
        more_galleries=several(also),
    )
    return Request("Identify", request, partial(read, results.Identification), retry_safe=True)


def verify(
    gallery: str, person_id: str, picture: Picture, liveness: bool, rate: float | None
) -> Request[results.Verification]:
    request = message(
        recognition_pb2.VerifyRequest,
        gallery=gallery,
        person_id=person_id,
        image=encode(picture),
        liveness=liveness,
        false_accept_rate=rate,
    )
    return Request("Verify", request, partial(read, results.Verification), retry_safe=True)


def compare(
    first: Picture, second: Picture, pick: Picks, rate: float | None
) -> Request[results.Comparison]:
    places = (None, None) if pick is None else (0, 0) if pick == results.Pick.LARGEST else pick
    if not isinstance(places, tuple | list) or len(places) != 2:
        expected = 'pick must be "largest", or a place for each picture such as (0, 1)'
        raise InvalidRequestError(f"{expected}; got {pick!r}", "INVALID_REQUEST")
    request = message(
        recognition_pb2.CompareRequest,
        first=encode(first),
        second=encode(second),
        first_face=places[0],
        second_face=places[1],
        false_accept_rate=rate,
    )
    return Request("Compare", request, partial(read, results.Comparison), retry_safe=True)


def detect(picture: Picture) -> Request[results.Detections]:
    request = message(recognition_pb2.DetectRequest, image=encode(picture))
    return Request("Detect", request, partial(read, results.Detections), retry_safe=True)
