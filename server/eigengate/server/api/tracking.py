"""RecognitionService.Track."""

from collections.abc import Iterator
from dataclasses import replace

from grpc import StatusCode

from eigengate.server.access import doors
from eigengate.server.api import streams
from eigengate.server.api.doors import decide
from eigengate.server.api.doors import service as door_service
from eigengate.server.api.recognition import VERDICTS, identify
from eigengate.server.api.recognition import service as recognition_service
from eigengate.server.api.service import Relay, Service, Work
from eigengate.server.api.status import Status
from eigengate.server.call import Call
from eigengate.server.errors import invalid
from eigengate.server.galleries.tracking import Passage, Video
from eigengate.store.records.keys import Scope
from eigengate.v1 import recognition_pb2 as pb

service = Service(pb.DESCRIPTOR)


@service.session(Scope.IDENTIFY, Scope.DECIDE)
def track(call: Call, relay: Relay) -> Iterator[pb.TrackResponse]:
    stream = None
    for request in streams.every(call, relay.requests):
        stream = stream or _Stream(request.gallery, request.door, request.by_motion)
        request.gallery = stream.gallery  # The gate confines a key by this field.
        try:
            yield relay.answer_like(stream.like, stream.see, request)
        except Status as status:
            if status.code is not StatusCode.INVALID_ARGUMENT:
                raise
            failure = pb.Failure(reason=status.reason, message=str(status))
            yield pb.TrackResponse(frame=request.frame, failure=failure)
    if stream:
        yield relay.answer_like(stream.like, stream.end, pb.TrackRequest(gallery=stream.gallery))
    else:
        yield pb.TrackResponse()


class _Stream:
    """Each of its frames is admitted `like` a call of Identify, or with a key for Decide."""

    def __init__(self, gallery: str, door: str, by_motion: bool) -> None:
        if bool(gallery) == bool(door):
            raise invalid("the first request of Track must name either a gallery or a door")
        self.gallery, self._door = gallery, door
        self._video = Video(at_door=bool(door), by_motion=bool(door) and by_motion)
        at_door = replace(door_service.of(decide), work=Work.FOLLOWING)
        self.like = at_door if door else recognition_service.of(identify)

    def see(self, call: Call, request: pb.TrackRequest) -> pb.TrackResponse:
        gallery = self._searched(call)
        passages = self._video.see(call, gallery, request.image, request.frame, request.seconds)
        reply = pb.TrackResponse(frame=request.frame, passages=map(_passage, passages))
        for one in self._video.tracker.visible:
            merit = 0 if one.in_doubt else one.latest.merit
            reply.faces.add(track=one.id, box=vars(one.latest.box), merit=merit)
        return reply

    def end(self, call: Call, _: pb.TrackRequest) -> pb.TrackResponse:
        return pb.TrackResponse(passages=map(_passage, self._video.end(call, self._searched(call))))

    def _searched(self, call: Call) -> str:
        return doors.get(call, self._door).gallery if self._door else self.gallery


def _passage(passage: Passage) -> pb.Passage:
    return pb.Passage(
        track=passage.track.id,
        verdict=VERDICTS.number(passage.verdict),
        person_id=passage.person_id or "",
        first_frame=passage.track.first_frame,
        last_frame=passage.track.last_frame,
        score=passage.score,
    )
