"""An evaluation in words and tables, the same for the terminal and the page."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from eigengate.cli import output
from eigengate.cli.evaluate.figures import Figures, Share
from eigengate.cli.evaluate.run import Evaluation

_SHARE = ("Rate", "95% interval", "Probes")


@dataclass(frozen=True)
class Part:
    """A table under a title, and a remark on it."""

    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[object]]
    remark: str = ""


def introduction(done: Evaluation) -> list[str]:
    def group(owners: list[str]) -> str:
        people = output.count(len(set(owners)), "person", "people")
        return f"{output.count(len(owners), 'picture')} of {people}"

    enrolled = group([person for person, files in done.enrolled.items() for _ in files])
    known = group([one.person for one in done.probes if one.known])
    strangers = group([one.person for one in done.probes if not one.known])
    model, settings = done.model, done.model.settings
    return [
        f"{done.origin}.",
        f"To enrol: {enrolled}. Known probes: {known}. Strangers: {strangers}.",
        f"Framing {settings.framing}, extractor {model.extractor}, method {settings.method}, "
        f"rank {model.rank}, false accept rate {settings.false_accept_rate * 100:g}%.",
    ]


def parts(done: Evaluation) -> list[Part]:
    """The parts that have something to say."""
    found = done.figures
    verdicts = {
        "Known people matched": found.known_matched,
        "Known people misnamed": found.misnamed,
        "Strangers admitted": found.strangers_admitted,
    }
    unscored = Counter((one.verdict, one.known) for one in done.probes if not one.top)
    everything = [
        Part("Ranking", ("", *_SHARE), [("Rank-1: right person first", *_cells(found.rank_1))]),
        _miss_rates(found),
        Part(
            f"Verdicts at the gallery's threshold, {done.model.threshold:.4g}",
            ("", *_SHARE),
            [(label, *_cells(share)) for label, share in verdicts.items() if share],
        ),
        Part("Refused enrolments", ("Reason", "Pictures"), list(done.refused_by_reason.items())),
        Part(
            "Probes with no candidate",
            ("Reason", "Known (misses)", "Strangers"),
            [
                (reason, unscored[reason, True], unscored[reason, False])
                for reason in sorted({reason for reason, _ in unscored})
            ],
        ),
        Part(
            "Most confused pairs",
            ("Person", "Taken for", "Probes", "Of them matches"),
            [
                (one.person + " (stranger)" * one.stranger, one.taken_for, one.probes, one.matches)
                for one in found.confusions
            ],
        ),
    ]
    return [part for part in everything if part.rows or part.remark]


def _miss_rates(found: Figures) -> Part:
    rows = [
        (
            f"{one.false_accept_rate * 100:g}%",
            *_cells(one.missed),
            "enough" if one.enough_strangers else f"too few: needs {one.strangers_needed:,}",
        )
        for one in found.miss_rates
    ]
    remark = ""
    if not rows:
        remark = "There are no strangers to set a threshold by: add probes of people not enrolled."
    elif not all(one.enough_strangers for one in found.miss_rates):
        remark = (
            "With too few strangers, a row admits none of them; its true miss rate may be higher."
        )
    return Part("Miss rate", ("False accept rate", *_SHARE, "Strangers' probes"), rows, remark)


def _cells(share: Share) -> tuple[str, str, str]:
    interval = f"{share.low:.1%} to {share.high:.1%}"
    return f"{share.rate:.1%}", interval, f"{share.count} of {share.total}"
