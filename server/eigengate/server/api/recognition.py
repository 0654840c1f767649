"""RecognitionService."""

from collections.abc import Iterator

from eigengate.recognition.matcher import Verdict
from eigengate.server import enrolment, matching, training
from eigengate.server.api import convert
from eigengate.server.api.service import Service
from eigengate.server.call import Call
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


def _sighting(sighting: matching.Sighting) -> pb.Sighting:
    answer = sighting.answer
    return pb.Sighting(
        verdict=_VERDICTS.number(answer.verdict),
        person_id=answer.person_id or "",
        candidates=[pb.Candidate(**vars(candidate)) for candidate in answer.candidates],
        box=pb.Box(**vars(sighting.box)),
        adopted=sighting.adopted,
    )
