"""RecognitionService."""

import unicodedata
from collections.abc import Iterator
from typing import Any

from google.protobuf.message import Message
from grpc import StatusCode

from eigengate.recognition.matcher import Verdict
from eigengate.server import enrolment, matching, streams, training
from eigengate.server.api import convert
from eigengate.server.api.service import Relay, Service
from eigengate.server.call import Call
from eigengate.server.errors import Refusal
from eigengate.server.lanes import Work
from eigengate.store.galleries import Progress
from eigengate.store.keys import Scope
from eigengate.v1 import recognition_pb2 as pb

service = Service(pb.DESCRIPTOR)

_VERDICTS = convert.Enumeration(Verdict, pb.Verdict.DESCRIPTOR)


@service.rpc(Scope.ENROL, work=Work.ENROLLING)
def enroll(call: Call, request: pb.EnrollRequest) -> pb.EnrollResponse:
    done = enrolment.enroll(
        call,
        request.gallery,
        request.person_id,
        request.images,
        pick_largest=request.pick == pb.PICK_LARGEST,
        force=request.force,
    )
    return pb.EnrollResponse(
        accepted=[pb.Acceptance(**vars(acceptance)) for acceptance in done.accepted],
        rejected=[
            pb.Rejection(
                index=no.index,
                reason=pb.RejectionReason.Value(f"REJECTION_REASON_{no.reason.name}"),
                message=no.message,
            )
            for no in done.rejected
        ],
        revision=done.revision,
    )


@service.rpc(work=Work.WAITING)
def train(call: Call, request: pb.TrainRequest) -> Iterator[pb.TrainResponse]:
    for event in training.train(call, request.gallery, convert.changes(request.settings)):
        if isinstance(event, Progress):
            yield pb.TrainResponse(progress=convert.progress(event))
        else:
            yield pb.TrainResponse(model=convert.model(event))


@service.rpc(Scope.IDENTIFY, work=Work.MATCHING)
def identify(call: Call, request: pb.IdentifyRequest) -> pb.IdentifyResponse:
    search = matching.identify(call, request.gallery, request.image, request.top)
    faces = [_sighting(sighting) for sighting in search.sightings]
    largest = faces[0] if faces else pb.Sighting(verdict=pb.VERDICT_NO_FACE)
    return pb.IdentifyResponse(
        verdict=largest.verdict,
        person_id=largest.person_id,
        candidates=largest.candidates,
        faces=faces,
        threshold=search.threshold,
        revision=search.revision,
    )


@service.rpc(Scope.IDENTIFY, work=Work.MATCHING)
def verify(call: Call, request: pb.VerifyRequest) -> pb.VerifyResponse:
    search = matching.verify(call, request.gallery, request.person_id, request.image)
    face = _sighting(search.sightings[0]) if search.sightings else None
    return pb.VerifyResponse(
        verdict=face.verdict if face else pb.VERDICT_NO_FACE,
        score=face.candidates[0].score if face and face.candidates else None,
        threshold=search.threshold,
        box=face.box if face else None,
        revision=search.revision,
    )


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
        subject=lambda request: unicodedata.normalize("NFC", request.person_id[:1024]),
    )
    for index, outcome in enumerate(outcomes):
        yield pb.EnrollStreamResponse(index=index, **outcome)


def _outcome(relay: Relay, request: Message) -> dict[str, Any]:
    """A bad request fails alone. Any other refusal would meet the next too, so ends the stream."""
    try:
        return {"response": relay.answer(request)}
    except Refusal as refusal:
        if refusal.code is not StatusCode.INVALID_ARGUMENT:
            raise
        return {"failure": pb.Failure(reason=refusal.reason, message=str(refusal))}


def _sighting(sighting: matching.Sighting) -> pb.Sighting:
    answer = sighting.answer
    return pb.Sighting(
        verdict=_VERDICTS.number(answer.verdict),
        person_id=answer.person_id or "",
        candidates=[
            pb.Candidate(person_id=candidate.person_id, score=candidate.score)
            for candidate in answer.candidates
        ],
        box=pb.Box(**vars(sighting.box)),
        adopted=sighting.adopted,
    )
