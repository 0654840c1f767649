"""The pieces of one self-contained HTML page. Any text that is not `Html` is escaped."""

import base64
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

_STYLE = """
body { margin: 0; background: #f4f5f7; color: #1c2430; font: 16px/1.55 system-ui, sans-serif }
main { max-width: 62rem; margin: auto; padding: 2.5rem 1rem }
h1 { font-size: 2.1rem; line-height: 1.2; margin: 0 0 .6rem }
h2 { font-size: 1.3rem; margin: 0 0 .5rem }
h3 { font-size: 1rem; margin: 1.5rem 0 .4rem }
section { background: #fff; border: 1px solid #dfe3e8; border-radius: 10px; margin: 1.5rem 0;
  padding: 1.5rem clamp(1rem, 3vw, 2rem) }
p { max-width: 50rem }
.note, figcaption, th { color: #566170; font-size: .85rem }
.table { overflow-x: auto; margin: 1rem 0 }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { padding: .35rem .7rem; text-align: right; border-bottom: 1px solid #e8ebef }
th { vertical-align: bottom; border-bottom: 2px solid #c9d0d8 }
tr > :first-child, .words th, .words td { text-align: left }
.good, .bad { border-radius: 1rem; padding: .1rem .6rem; font-size: .85rem; font-weight: 600 }
.good { background: #dcf3e4; color: #14602f }
.bad { background: #fde6dc; color: #97300b }
.pictures { display: flex; flex-wrap: wrap; gap: .6rem; margin: .6rem 0 }
figure { margin: 0; text-align: center }
figure img { display: block; height: 7.75rem; margin: auto; border-radius: 4px }
figcaption { white-space: pre-line; line-height: 1.3; margin-top: .25rem }
.chart { width: 100% }
"""
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


@dataclass(frozen=True)
class Html:
    """Markup that is already safe."""

    markup: str


def _element(name: str, *children: object, css: str = "") -> Html:
    inside = "".join(x.markup if isinstance(x, Html) else escape(str(x)) for x in children)
    opening = f'{name} class="{css}"' if css else name
    return Html(f"<{opening}>{inside}</{name}>")


def _image(data: bytes, kind: str, description: str, css: str = "") -> Html:
    source = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
    return Html(f'<img class="{css}" alt="{escape(description)}" src="{source}">')


def page(title: str, *parts: Html) -> str:
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style></head>"
        f"<body>{_element('main', _element('h1', title), *parts).markup}</body></html>\n"
    )


def section(title: str, *parts: Html) -> Html:
    return _element("section", _element("h2", title), *parts)


def heading(title: str) -> Html:
    return _element("h3", title)


def paragraph(text: str) -> Html:
    return _element("p", text)


def note(text: str) -> Html:
    return _element("p", text, css="note")


def badge(text: str, *, good: bool) -> Html:
    return _element("span", text, css="good" if good else "bad")


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], *, words: bool = False) -> Html:
    """Columns after the first align to the right, unless they hold `words`."""
    head = _element("tr", *(_element("th", header) for header in headers))
    body = [_element("tr", *(_element("td", cell) for cell in row)) for row in rows]
    return _element("div", _element("table", head, *body), css="table words" if words else "table")


def pictures(captioned: Iterable[tuple[bytes, str]]) -> Html:
    """A row of PNGs, each over its caption."""
    figures = [
        _element("figure", _image(png, "png", caption), _element("figcaption", caption))
        for png, caption in captioned
    ]
    return _element("div", *figures, css="pictures")


@dataclass(frozen=True)
class Line:
    """One curve of a plot. A `reference` is drawn dashed, in black."""

    label: str
    x: Sequence[float]
    y: Sequence[float]
    reference: bool = False


@dataclass(frozen=True)
class Plot:
    """Curves on one pair of axes."""

    x_label: str
    y_label: str
    lines: Sequence[Line]
    log_x: bool = False
    log_y: bool = False
    y_limits: tuple[float, float] | None = None


def chart(description: str, *plots: Plot) -> Html:
    """Plots of the same curves side by side under one legend, as an SVG."""
    svg = io.BytesIO()
    # A dollar sign in a label would otherwise start a formula.
    with rc_context({"text.parse_math": False, "font.size": 9.5}):
        figure = Figure(figsize=(9.6, 3.6), layout="constrained")
        for place, plot in enumerate(plots, 1):
            _draw(figure.add_subplot(1, len(plots), place), plot)
        curves, labels = figure.axes[0].get_legend_handles_labels()
        figure.legend(curves, labels, loc="outside upper center", ncols=5, frameon=False)
        figure.savefig(svg, format="svg")
    return _image(svg.getvalue(), "svg+xml", description, "chart")


def _draw(axes: Axes, plot: Plot) -> None:
    for line in plot.lines:
        axes.plot(line.x, line.y, "k--" if line.reference else "-", label=line.label)
    axes.set(xlabel=plot.x_label, ylabel=plot.y_label)
    for log, set_scale, axis in (
        (plot.log_x, axes.set_xscale, axes.xaxis),
        (plot.log_y, axes.set_yscale, axes.yaxis),
    ):
        if log:
            set_scale("log")
            axis.set_major_formatter("{x:,g}")
            axis.set_minor_formatter("")
    axes.set_ylim(plot.y_limits)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e8ebef")
