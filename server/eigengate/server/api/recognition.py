"""RecognitionService."""

from collections.abc import Iterator
from typing import Any

from google.protobuf.message import Message
from grpc import StatusCode

from eigengate.recognition.settings import checked_rate
from eigengate.recognition.verdicts import Liveness, Verdict
from eigengate.server.api import convert, streams
from eigengate.server.api.service import Relay, Service, Work
from eigengate.server.api.status import Status
from eigengate.server.call import Call
from eigengate.server.errors import (
    invalid,
)
from eigengate.server.galleries import enrolment, matching, pictures, training
from eigengate.store import text
from eigengate.store.records.galleries import Progress
from eigengate.store.records.keys import Scope
from eigengate.v1 import recognition_pb2 as pb
from eigengate.vision.pipeline import MeasuredFace

service = Service(pb.DESCRIPTOR)

VERDICTS = convert.Enumeration(Verdict, pb.Verdict.DESCRIPTOR)


@service.rpc(Scope.ENROL, work=Work.ENROLLING)
def enroll(call: Call, request: pb.EnrollRequest) -> pb.EnrollResponse:
    if request.pick not in pb.Pick.values():
        raise invalid("pick must be largest, or left unset")
    face = _place(request, "face")
    done = enrolment.enroll(
        call,
        request.gallery,
        request.person_id,
        request.images,
        pick=face or 0 if request.pick else face,
        force=request.force,
        live=request.liveness,
    )
    return enrollment(done)


def enrollment(done: enrolment.Enrolment) -> pb.EnrollResponse:
    accepted = [pb.Acceptance(**vars(acceptance)) for acceptance in done.accepted]
    rejected = map(rejection, done.rejected)
    return pb.EnrollResponse(accepted=accepted, rejected=rejected, revision=done.revision)


def rejection(no: enrolment.Rejection) -> pb.Rejection:
    return pb.Rejection(
        index=no.index,
        reason=pb.RejectionReason.Value(f"REJECTION_REASON_{no.reason.name}"),
        message=no.message,
        resembles=no.resembles,
        forcible=no.forcible,
        faces=[pb.Box(**vars(box)) for box in no.faces],
    )


@service.rpc(work=Work.TRAINING)
def train(call: Call, request: pb.TrainRequest) -> Iterator[pb.TrainResponse]:
    changes = convert.changes(request.settings)
    if request.validate_only:
        training.validate(call, request.gallery, changes)
        return
    for event in training.train(call, request.gallery, changes, request.version):
        if isinstance(event, Progress):
            yield pb.TrainResponse(progress=convert.progress(event))
        else:
            yield pb.TrainResponse(model=convert.model(event))


@service.rpc(Scope.IDENTIFY, work=Work.MATCHING)
def identify(call: Call, request: pb.IdentifyRequest) -> pb.IdentifyResponse:
    names = [request.gallery, *request.more_galleries]
    search = matching.identify(call, names, request.image, request.top, _rate(request))
    reply = pb.IdentifyResponse(
        threshold=search.threshold, revision=search.revision, total=search.total
    )
    _fill(reply, search.faces[0] if search.faces else None)
    for face in search.faces:
        _fill(reply.faces.add(box=vars(face.box), adopted=face.adopted, quality=face.quality), face)
    return reply


@service.rpc(Scope.IDENTIFY, work=Work.MATCHING)
def verify(call: Call, request: pb.VerifyRequest) -> pb.VerifyResponse:
    search = matching.verify(
        call,
        request.gallery,
        request.person_id,
        request.image,
        _rate(request),
        live=request.liveness,
    )
    face = search.faces[0] if search.faces else None
    return pb.VerifyResponse(
        verdict=VERDICTS.number(face.verdict if face else Verdict.NO_FACE),
        score=face.score if face else None,
        threshold=search.threshold,
        box=pb.Box(**vars(face.box)) if face else None,
        revision=search.revision,
        quality=face.quality if face else None,
        liveness=convert.LIVENESS.number(face.liveness if face else Liveness.NOT_CHECKED),
        other_faces=search.other_faces,
    )


@service.rpc(Scope.IDENTIFY, work=Work.MATCHING, confines_itself=True)
def compare(call: Call, request: pb.CompareRequest) -> pb.CompareResponse:
    picks = _place(request, "first_face"), _place(request, "second_face")
    likeness = pictures.compare(call, (request.first, request.second), picks, _rate(request))
    first, second = likeness.sides
    return pb.CompareResponse(
        verdict=VERDICTS.number(likeness.verdict),
        score=likeness.score,
        threshold=likeness.threshold,
        first=_detected(first.face) if first.face else None,
        second=_detected(second.face) if second.face else None,
        first_faces=[pb.Box(**vars(box)) for box in first.several],
        second_faces=[pb.Box(**vars(box)) for box in second.several],
    )


@service.rpc(Scope.IDENTIFY, Scope.ENROL, work=Work.MATCHING, confines_itself=True)
def detect(call: Call, request: pb.DetectRequest) -> pb.DetectResponse:
    faces, total = pictures.detect(call, request.image)
    return pb.DetectResponse(faces=map(_detected, faces), total=total)


@service.relay(identify)
def identify_stream(call: Call, relay: Relay) -> Iterator[pb.IdentifyStreamResponse]:
    for index, dropped, frame in streams.newest(call, relay.requests):
        outcome = _outcome(relay, frame.request)
        yield pb.IdentifyStreamResponse(index=index, dropped=dropped, **outcome)


@service.relay(enroll)
def enroll_stream(call: Call, relay: Relay) -> Iterator[pb.EnrollStreamResponse]:
    outcomes = streams.in_order(
        call,
        (message.request for message in relay.requests),
        work=lambda request: _outcome(relay, request),
        subject=lambda request: text.comparable(request.person_id),
    )
    for index, outcome in enumerate(outcomes):
        yield pb.EnrollStreamResponse(index=index, **outcome)


def _outcome(relay: Relay, request: Message) -> dict[str, Any]:
    """A bad request fails alone. Any other refusal would meet the next too, so ends the stream."""
    try:
        return {"response": relay.answer(request)}
    except Status as status:
        if status.code is not StatusCode.INVALID_ARGUMENT:
            raise
        return {"failure": pb.Failure(reason=status.reason, message=str(status))}


def _fill(message: pb.IdentifyResponse | pb.Sighting, face: matching.AnsweredFace | None) -> None:
    message.verdict = VERDICTS.number(face.verdict if face else Verdict.NO_FACE)
    for candidate in face.candidates if face else ():
        message.candidates.add(**vars(candidate))
    if face and face.verdict is Verdict.MATCH:
        message.person_id = face.candidates[0].person_id


def _place(request: Message, field: str) -> int | None:
    """Which of a picture's faces a field picks, if it is set."""
    place: int | None = getattr(request, field) if request.HasField(field) else None
    if place and place < 0:
        raise invalid(f"{field} counts from 0, so it cannot be {place}")
    return place


def _rate(request: pb.IdentifyRequest | pb.VerifyRequest | pb.CompareRequest) -> float | None:
    return (
        checked_rate(request.false_accept_rate) if request.HasField("false_accept_rate") else None
    )


def _detected(face: MeasuredFace) -> pb.DetectedFace:
    points = face.crop.scene.landmarks.round(1).tolist() if face.crop.scene else []
    landmarks = [pb.Point(x=x, y=y) for x, y in points]
    return pb.DetectedFace(
        box=pb.Box(**vars(face.crop.box)), landmarks=landmarks, quality=face.quality
    )
