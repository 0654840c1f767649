"""The report: a summary, each experiment in turn, and the data."""

from eigengate.cli import output
from eigengate.cli.studies import report
from eigengate.cli.studies.reproduce import printed
from eigengate.cli.studies.reproduce.chapter import Announce, Finding
from eigengate.cli.studies.reproduce.faces import Orl, Photo
from eigengate.cli.studies.reproduce.solvers import solver_chapter
from eigengate.cli.studies.reproduce.tables import compression_chapters
from eigengate.cli.studies.reproduce.trials import recognition_chapter


def build(orl: Orl, stranger: Photo | None, announce: Announce) -> tuple[str, list[Finding]]:
    """Run every experiment; return the page and its summary."""
    photo = orl.intact[printed.COMPRESSED_PICTURE]
    announce("Compressing by SVD and NMF")
    chapters = compression_chapters(photo)
    announce("Comparing the four solvers")
    chapters += [solver_chapter(photo), recognition_chapter(orl, stranger, announce)]
    findings = [chapter.finding for chapter in chapters]
    summary = [
        [x.topic, report.badge("confirmed" if x.agrees else "differs", good=x.agrees), x.detail]
        for x in findings
    ]
    html = report.page(
        "The thesis, reproduced",
        report.paragraph(
            "Eigengate's results beside those of Latifa Said Bekkouche, “Factorisation matricielle "
            "non négative pour la reconnaissance faciale”, master's thesis, University of "
            "Mostaganem, 2019. Ours were all computed by the run that wrote this page."
        ),
        report.section("Summary", report.table(["Claim", "Result", "Found"], summary, words=True)),
        *(section for chapter in chapters for section in chapter.sections),
        _data(orl, stranger),
    )
    return html, findings


def _data(orl: Orl, stranger: Photo | None) -> report.Html:
    lines = [
        f"{len(orl.intact)} ORL faces: Olivetti Research Laboratory; Samaria and Harter, 1994."
    ]
    for kind, names in ("damaged", orl.damaged), ("missing", orl.missing):
        if names:
            lines.append(
                f"Left out, {output.count(len(names), kind + ' file')}: {', '.join(names)}."
            )
    if stranger:
        lines.append(
            "Yale faces: Belhumeur, Hespanha and Kriegman, 1997; for research use. The thesis "
            f"takes picture {printed.YALE_POSITION} without giving an order; we count by file name."
        )
    return report.section("Data", *map(report.note, lines))
