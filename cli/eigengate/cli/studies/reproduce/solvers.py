"""Chapter 3's four algorithms, raced from one start."""

from dataclasses import dataclass
from time import perf_counter

import numpy as np

from eigengate.cli.studies import report
from eigengate.cli.studies.reproduce.chapter import Chapter, Finding
from eigengate.cli.studies.reproduce.faces import Photo
from eigengate.factor.matrix import Matrix
from eigengate.factor.nmf import Solver, nmf
from eigengate.factor.svd import truncated_svd

_RANK = 15
_ITERATIONS = 200
_LABELS = {
    Solver.MU: "Multiplicative updates",
    Solver.ALS: "ALS",
    Solver.INEXACT_ALS: "Inexact ALS",
    Solver.HALS: "HALS",
}


@dataclass(frozen=True)
class _Run:
    label: str
    errors: list[float]
    milliseconds: list[float]


def solver_chapter(photo: Photo) -> Chapter:
    X = photo.pixels / 255
    random = np.random.default_rng(0)
    start = random.random((X.shape[0], _RANK)), random.random((_RANK, X.shape[1]))
    runs = [_run(X, solver, start) for solver in _LABELS]
    bound = truncated_svd(X, _RANK).relative_error
    by_step = [report.Line(x.label, range(1, len(x.errors) + 1), x.errors) for x in runs]
    by_time = [report.Line(x.label, x.milliseconds, x.errors) for x in runs]
    rows = [
        [
            run.label,
            len(run.errors),
            f"{run.milliseconds[-1]:,.0f}",
            f"{min(run.errors):.4f}",
            f"{min(run.errors) / bound - 1:+.1%}",
        ]
        for run in runs
    ]
    section = report.section(
        "Figures 3.1 and 3.2: the four NMF solvers",
        report.paragraph(
            f"Each solver factorizes {photo.name} at rank {_RANK} from the same random start. By "
            f"the Eckart–Young theorem, none can go below the truncated SVD's error, {bound:.4f}. "
            "HALS, the thesis's coordinate descent, is Eigengate's default."
        ),
        report.chart(
            "Error of each solver, by iteration and by time",
            _plot("iteration", by_step, bound),
            _plot("milliseconds", by_time, bound),
        ),
        report.table(
            ["Solver", "Iterations", "Milliseconds", "Least error", "Over the bound"], rows
        ),
        report.note(
            "Inexact ALS sets the negative entries of a least-squares solution to zero, so its "
            "error can rise. Times are from one run on the machine that wrote this report."
        ),
    )
    least = min(min(run.errors) for run in runs)
    detail = f"The best NMF's relative error is {least:.4f}, against the SVD's {bound:.4f}."
    return Chapter(Finding("Eckart–Young bound", least >= bound, detail), [section])


def _run(X: Matrix, solver: Solver, start: tuple[Matrix, Matrix]) -> _Run:
    run, began = _Run(_LABELS[solver], [], []), perf_counter()

    def record(_: int, error: float) -> None:
        run.errors.append(error)
        run.milliseconds.append(1000 * (perf_counter() - began))

    nmf(
        X,
        _RANK,
        solver=solver,
        start=start,
        tolerance=0,
        max_iterations=_ITERATIONS,
        on_step=record,
    )
    return run


def _plot(x_label: str, lines: list[report.Line], bound: float) -> report.Plot:
    span = min(line.x[0] for line in lines), max(line.x[-1] for line in lines)
    floor = report.Line("Eckart–Young bound", span, (bound, bound), reference=True)
    # Inexact ALS can leap far above the others, which would flatten their curves.
    limits = 0.8 * bound, 6 * bound
    return report.Plot(x_label, "|X − WH| / |X|", [*lines, floor], log_x=True, y_limits=limits)
