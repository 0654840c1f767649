"""Protocol messages to result records."""

from datetime import UTC

from eigengate.client import results
from eigengate.client._enums import FEATURES, FRAMING, METHOD, REJECTION, VERDICT
from eigengate.v1 import compression_pb2, gallery_pb2, recognition_pb2


def _settings(message: gallery_pb2.GallerySettings) -> results.Settings:
    return results.Settings(
        framing=FRAMING.from_wire(message.framing),
        features=FEATURES.from_wire(message.features),
        method=METHOD.from_wire(message.method),
        rank=message.rank,
        false_accept_rate=message.false_accept_rate,
    )


def _model(message: gallery_pb2.Model) -> results.Model:
    return results.Model(
        revision=message.revision,
        settings=_settings(message.settings),
        extractor=message.extractor,
        rank=message.rank,
        relative_error=message.relative_error,
        people=message.people,
        faces=message.faces,
        threshold=message.threshold,
        seconds=message.seconds,
        warm_started=message.warm_started,
    )


def _progress(message: gallery_pb2.Progress) -> results.Progress:
    return results.Progress(message.stage, message.fraction)


def _box(message: recognition_pb2.Box) -> results.Box:
    return results.Box(message.x, message.y, message.width, message.height)


def _answer(
    message: recognition_pb2.Sighting | recognition_pb2.IdentifyResponse,
) -> tuple[results.Verdict, str | None, list[results.Candidate]]:
    candidates = [results.Candidate(one.person_id, one.score) for one in message.candidates]
    return VERDICT.from_wire(message.verdict), message.person_id or None, candidates


def gallery(message: gallery_pb2.Gallery) -> results.GalleryInfo:
    return results.GalleryInfo(
        name=message.name,
        settings=_settings(message.settings),
        revision=message.revision,
        people=message.people,
        faces=message.faces,
        model=_model(message.model) if message.HasField("model") else None,
        fit_error=message.fit_error or None,
        create_time=message.create_time.ToDatetime(UTC),
        fits=message.fits,
        progress=_progress(message.progress) if message.HasField("progress") else None,
    )


def person(message: gallery_pb2.Person) -> results.Person:
    return results.Person(message.person_id, message.faces, message.create_time.ToDatetime(UTC))


def face(message: gallery_pb2.Face) -> results.Face:
    return results.Face(message.face_id, message.person_id, message.create_time.ToDatetime(UTC))


def enrollment(reply: recognition_pb2.EnrollResponse, indexes: list[int]) -> results.Enrollment:
    """`indexes` holds, for each picture of the request, its position in the caller's list."""
    return results.Enrollment(
        [results.Acceptance(indexes[a.index], a.face_id, a.duplicate) for a in reply.accepted],
        [
            results.Rejection(indexes[r.index], REJECTION.from_wire(r.reason), r.message)
            for r in reply.rejected
        ],
        reply.revision,
    )


def training_event(reply: recognition_pb2.TrainResponse) -> results.Progress | results.Model:
    return _model(reply.model) if reply.HasField("model") else _progress(reply.progress)


def identification(reply: recognition_pb2.IdentifyResponse) -> results.Identification:
    faces = [results.Sighting(*_answer(one), _box(one.box)) for one in reply.faces]
    return results.Identification(*_answer(reply), faces, reply.threshold, reply.revision)


def verification(reply: recognition_pb2.VerifyResponse) -> results.Verification:
    return results.Verification(
        verdict=VERDICT.from_wire(reply.verdict),
        score=reply.score if reply.HasField("score") else None,
        threshold=reply.threshold,
        box=_box(reply.box) if reply.HasField("box") else None,
        revision=reply.revision,
    )


def compressed(reply: compression_pb2.CompressResponse) -> results.Compressed:
    return results.Compressed(
        data=reply.data,
        rank=reply.rank,
        mse=reply.mse,
        psnr=reply.psnr,
        truncation_mse=reply.truncation_mse,
        thesis_ratio=reply.thesis_ratio,
        width=reply.width,
        height=reply.height,
    )
