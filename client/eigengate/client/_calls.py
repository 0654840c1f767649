"""The requests and replies of galleries, recognition, compression and keys."""

from collections.abc import Iterable
from functools import partial

from eigengate.client import _replies, results
from eigengate.client._call import MAX_PAYLOAD_BYTES, Call, Page, listing, message, nothing, several
from eigengate.client._enums import FEATURES, FRAMING, METHOD, PICK, SCOPE, SOLVER, THRESHOLD
from eigengate.client._pictures import Picture, encode
from eigengate.client._replies import read
from eigengate.client.errors import InvalidRequestError
from eigengate.v1 import compression_pb2, gallery_pb2, keys_pb2, recognition_pb2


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
    )


def create_gallery(gallery: str, chosen: gallery_pb2.GallerySettings) -> Call[results.GalleryInfo]:
    request = message(gallery_pb2.CreateGalleryRequest, gallery=gallery, settings=chosen)
    return Call("CreateGallery", request, lambda reply: read(results.GalleryInfo, reply.gallery))


def get_gallery(gallery: str) -> Call[results.GalleryInfo]:
    request = message(gallery_pb2.GetGalleryRequest, gallery=gallery)
    return Call(
        "GetGallery",
        request,
        lambda reply: read(results.GalleryInfo, reply.gallery),
        retry_safe=True,
    )


def delete_gallery(gallery: str) -> Call[None]:
    request = message(gallery_pb2.DeleteGalleryRequest, gallery=gallery)
    return Call("DeleteGallery", request, nothing)


def face_image(gallery: str, face_id: int) -> Call[bytes]:
    request = message(gallery_pb2.GetFaceRequest, gallery=gallery, face_id=face_id)
    return Call("GetFace", request, lambda reply: reply.image, retry_safe=True)


def delete_face(gallery: str, face_id: int) -> Call[None]:
    request = message(gallery_pb2.DeleteFaceRequest, gallery=gallery, face_id=face_id)
    return Call("DeleteFace", request, nothing)


def delete_adopted_faces(gallery: str, person_id: str | None) -> Call[int]:
    request = message(gallery_pb2.DeleteAdoptedFacesRequest, gallery=gallery, person_id=person_id)
    return Call("DeleteAdoptedFaces", request, lambda reply: reply.deleted)


def model_pictures(
    gallery: str, count: int, picture: Picture | None
) -> Call[results.ModelPictures]:
    image = None if picture is None else encode(picture)
    request = message(
        gallery_pb2.GetModelPicturesRequest, gallery=gallery, count=count, image=image
    )
    return Call("GetModelPictures", request, partial(read, results.ModelPictures), retry_safe=True)


def list_galleries(token: str) -> Call[Page[results.GalleryInfo]]:
    return listing(
        "ListGalleries",
        gallery_pb2.ListGalleriesRequest,
        lambda reply: [read(results.GalleryInfo, one) for one in reply.galleries],
        token,
    )


def list_faces(gallery: str, person_id: str, token: str) -> Call[Page[results.Face]]:
    return listing(
        "ListFaces",
        gallery_pb2.ListFacesRequest,
        lambda reply: [read(results.Face, one) for one in reply.faces],
        token,
        gallery=gallery,
        person_id=person_id,
    )


def enroll(
    gallery: str, person_id: str, images: dict[int, bytes], pick: str | None, force: bool
) -> Call[results.Enrollment]:
    """`images` is keyed by position in the caller's list."""
    request = message(
        recognition_pb2.EnrollRequest,
        gallery=gallery,
        person_id=person_id,
        images=images.values(),
        pick=PICK.to_wire(pick, "INVALID_REQUEST"),
        force=force,
    )
    indexes = list(images)
    return Call(
        "Enroll", request, lambda reply: _replies.enrollment(reply, indexes), retry_safe=True
    )


def train(
    gallery: str, chosen: gallery_pb2.GallerySettings
) -> Call[results.Progress | results.Model]:
    request = message(recognition_pb2.TrainRequest, gallery=gallery, settings=chosen)
    return Call("Train", request, _replies.training_event)


def identify(gallery: str, picture: Picture, top: int) -> Call[results.Identification]:
    request = message(
        recognition_pb2.IdentifyRequest, gallery=gallery, image=encode(picture), top=top
    )
    return Call("Identify", request, partial(read, results.Identification), retry_safe=True)


def verify(gallery: str, person_id: str, picture: Picture) -> Call[results.Verification]:
    request = message(
        recognition_pb2.VerifyRequest, gallery=gallery, person_id=person_id, image=encode(picture)
    )
    return Call("Verify", request, partial(read, results.Verification), retry_safe=True)


def compress(
    picture: Picture, method: str, solver: str | None, **target: float | None
) -> Call[results.Compressed]:
    if sum(value is not None for value in target.values()) != 1:
        raise InvalidRequestError("give exactly one of rank, psnr and max_bytes", "INVALID_REQUEST")
    request = message(
        compression_pb2.CompressRequest,
        image=encode(picture),
        method=METHOD.to_wire(method, "INVALID_REQUEST"),
        solver=SOLVER.to_wire(solver, "INVALID_REQUEST"),
        **target,
    )
    return Call("Compress", request, partial(read, results.Compressed), retry_safe=True)


def decompress(data: bytes) -> Call[bytes]:
    if len(data) > MAX_PAYLOAD_BYTES:
        raise InvalidRequestError(
            "the compressed data does not fit in a request of 64 MiB", "BAD_COMPRESSED_DATA"
        )
    request = message(compression_pb2.DecompressRequest, data=data)
    return Call("Decompress", request, lambda reply: reply.image, retry_safe=True)


def create_key(
    name: str, scopes: Iterable[str], galleries: Iterable[str], door: str | None
) -> Call[results.NewKey]:
    numbers = [SCOPE.to_wire(scope, "INVALID_REQUEST") for scope in several(scopes)]
    request = message(
        keys_pb2.CreateKeyRequest,
        name=name,
        scopes=numbers,
        galleries=several(galleries),
        door=door,
    )
    return Call("CreateKey", request, partial(read, results.NewKey))


def list_keys(token: str) -> Call[Page[results.Key]]:
    return listing(
        "ListKeys",
        keys_pb2.ListKeysRequest,
        lambda reply: [read(results.Key, one) for one in reply.keys],
        token,
    )


def revoke_key(key_id: str) -> Call[None]:
    request = message(keys_pb2.RevokeKeyRequest, key_id=key_id)
    return Call("RevokeKey", request, nothing, retry_safe=True)
