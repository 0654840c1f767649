"""An evaluation as one HTML page. It shows no face."""

import numpy as np

from eigengate.cli.evaluate.figures import det_curve
from eigengate.cli.evaluate.run import Evaluation, outcomes
from eigengate.cli.studies import report
from eigengate.cli.studies.evaluation import summary


def build(done: Evaluation) -> str:
    sections = [_det(done)] if done.figures.miss_rates else []
    for part in summary.parts(done):
        table = [report.table(part.headers, part.rows)] if part.rows else []
        remark = [report.note(part.remark)] if part.remark else []
        sections.append(report.section(part.title, *table, *remark))
    if unused := [(one.path, one.message) for one in (*done.refused, *done.skipped)]:
        files = report.table(("File", "Why"), unused, words=True)
        sections.append(report.section("Files not used", files))
    opening = map(report.paragraph, summary.introduction(done))
    return report.page("Eigengate evaluation", *opening, *sections)


def _det(done: Evaluation) -> report.Html:
    accepted, missed = det_curve(outcomes(done.probes))
    # Each miss rate holds until one more stranger is admitted. A log axis has no zero.
    edges = 100 * np.array([0.5 / len(accepted), *accepted[1:], 1])
    x, y = edges.repeat(2)[1:-1].tolist(), (100 * missed).repeat(2).tolist()
    own = 100 * (1 - done.figures.known_matched.rate)
    lines = [
        report.Line("As the threshold moves", x, y),
        report.Line("Missed at the gallery's threshold", [x[0], 100], [own, own], reference=True),
    ]
    top = 1.1 * max(*y, own, 1)
    plot = report.Plot(
        "Strangers admitted (%)", "Known people missed (%)", lines, True, y_limits=(-top / 50, top)
    )
    return report.section(
        "Detection error trade-off (DET)",
        report.chart("Miss rate against false accept rate", plot),
        report.note("Lower is better. The first step is the threshold that admits no stranger."),
    )
