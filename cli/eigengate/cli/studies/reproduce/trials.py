"""Chapter 4 §3: the four recognition trials, and pictures of the models, from a real server."""

from dataclasses import dataclass
from itertools import groupby
from time import perf_counter

from eigengate.cli.studies import report
from eigengate.cli.studies.reproduce import printed
from eigengate.cli.studies.reproduce.chapter import Announce, Chapter, Finding
from eigengate.cli.studies.reproduce.faces import Orl, Photo
from eigengate.cli.temporary import temporary_server
from eigengate.client import Gallery, Model
from eigengate.vision.pictures import png

# At the trials' rank each column of W is close to a whole face; parts show at a modest one.
_PARTS_RANK = 24
_EIGENFACES = 15


@dataclass(frozen=True)
class _Trial:
    agrees: bool
    row: list[object]


def recognition_chapter(orl: Orl, stranger: Photo | None, announce: Announce) -> Chapter:
    known = orl.intact.get(printed.KNOWN_PICTURE, orl.intact[printed.COMPRESSED_PICTURE])
    probes = [(known, _person(known)), *([(stranger, None)] if stranger else [])]
    shown = [(png(photo.pixels), photo.name) for photo, _ in probes]
    faces = len(orl.intact)
    announce(f"Enrolling {faces} pictures in a temporary server")
    with temporary_server() as server:
        client = server.client
        gallery = client.create_gallery("orl", features="pixels", framing="cropped", method="svd")
        for person, photos in groupby(orl.intact.values(), _person):
            gallery.enroll(person, [png(photo.pixels) for photo in photos])

        announce("Recognizing by SVD")
        svd = gallery.train()
        trials = [_trial(gallery, svd, *probe) for probe in probes]
        eigen = gallery.model_pictures(count=_EIGENFACES)

        announce("Finding the parts of a face")
        modest = gallery.train(method="nmf", rank=min(_PARTS_RANK, faces))
        parts = gallery.model_pictures(count=modest.rank, picture=png(known.pixels))

        announce("Recognizing by NMF")
        nmf = gallery.train(rank=min(printed.NMF_RANK, faces))
        trials += [_trial(gallery, nmf, *probe) for probe in probes]

    if parts.reconstruction:
        shown.insert(1, (parts.reconstruction, f"redrawn from\n{modest.rank} parts"))
    models = report.section(
        "Figure 4.7: what the models learn",
        report.heading("The mean face and the first eigenfaces"),
        report.pictures([(eigen.mean, "mean face"), *_numbered(eigen.basis)]),
        report.heading(f"The parts that NMF finds at rank {modest.rank}"),
        report.pictures(_numbered(parts.basis)),
        report.note("Eigenfaces are added and subtracted to draw a face. Parts are only added."),
    )
    caveats = []
    if known.name != printed.KNOWN_PICTURE:
        caveats.append(f"{known.name} stands in for {printed.KNOWN_PICTURE}, damaged or missing.")
    if not stranger:
        caveats.append("The two trials with a stranger were skipped: they need --yale.")
    headers = ["Method", "Picture", "Thesis", "Ours", "Match", "Score", "Threshold"]
    results = report.section(
        "Figures 4.8 to 4.13: the recognition trials",
        report.paragraph(
            f"With {svd.faces} ORL pictures of {svd.people} people enrolled, the thesis expects an "
            "enrolled picture to be recognized and a Yale picture to be refused."
        ),
        *map(report.paragraph, caveats),
        report.pictures(shown),
        report.table([*headers, "Thesis's time", "Our time"], [trial.row for trial in trials]),
        report.note(
            f"Our time is one Identify call over gRPC, after a fit of {svd.seconds:.1f} s (SVD) or "
            f"{nmf.seconds:.1f} s (NMF). The thesis's times come from another machine and may "
            "include the fit. The known picture is in the training set, so these trials measure no "
            "recognition rate."
        ),
    )
    agreeing = sum(trial.agrees for trial in trials)
    detail = " ".join([f"{agreeing} of {len(trials)} give the thesis's answer.", *caveats])
    finding = Finding("Recognition trials", agreeing == len(trials), detail)
    return Chapter(finding, [models, results])


def _trial(gallery: Gallery, model: Model, photo: Photo, expected: str | None) -> _Trial:
    picture, method = png(photo.pixels), model.settings.method
    began = perf_counter()
    answer = gallery.identify(picture)
    seconds = perf_counter() - began
    agrees = answer.person_id == expected
    row: list[object] = [
        f"{method.upper()}, rank {model.rank}",
        photo.name,
        expected or "refused",
        answer.person_id or "refused",
        report.badge("same" if agrees else "differs", good=agrees),
        f"{answer.candidates[0].score:.2f}" if answer.candidates else "no face",
        f"{answer.threshold:.2f}",
        f"{printed.TRIAL_SECONDS[method][expected is None]:.1f} s",
        f"{1000 * seconds:.0f} ms",
    ]
    return _Trial(agrees, row)


def _person(photo: Photo) -> str:
    return photo.name.partition("/")[0]


def _numbered(basis: list[bytes]) -> list[tuple[bytes, str]]:
    return [(picture, str(number)) for number, picture in enumerate(basis, 1)]
