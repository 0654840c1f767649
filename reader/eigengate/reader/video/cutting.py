"""The few pixels that a decision needs, cut from the camera's frames."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from eigengate.client import Box
from eigengate.reader.video import pictures

_BEST, _MOST = 3, 8
# The embedder gains nothing from a wider face.
_FACE_PIXELS = 100
# How many times as large as a face its cut is. The liveness network looks at 2.7 times the face.
_SCENE, _HEAD = 3.0, 1.8
_QUALITY = 85


@dataclass(frozen=True, eq=False)
class View:
    """A face in one frame. Its `box`, and those of any `others` near it, are in the upright frame.

    merit: how well it shows, or 0 unless it was the nearest face and near enough.
    """

    taken: float
    frame: pictures.Frame
    box: Box
    others: Sequence[Box]
    merit: float


def frames(converter: pictures.Converter, views: Sequence[View]) -> tuple[list[bytes], list[int]]:
    """Return a decision's frames in order, and the places of those that only help to show depth.

    The best views are cut with their scene. The others lie farthest from them in time, but closer
    together towards the end, since a face that comes near changes ever faster.
    """

    def age(view: View) -> float:
        return math.log(views[-1].taken - view.taken + 0.6)

    ranked = sorted(views, key=lambda view: (view.merit, view.taken), reverse=True)
    best = [view for view in ranked[:_BEST] if view.merit > ranked[0].merit / 2]
    chosen, rest = list(best), [view for view in views if best and view not in best]
    while rest and len(chosen) < _MOST:
        chosen.append(max(rest, key=lambda x: min(abs(age(x) - age(one)) for one in chosen)))
        rest.remove(chosen[-1])
    chosen.sort(key=lambda view: view.taken)
    cuts = [
        _cut(converter, view, _SCENE, view.others)
        if view in best
        else _cut(converter, view, _HEAD, ())
        for view in chosen
    ]
    return cuts, [at for at, view in enumerate(chosen) if view not in best]


def _cut(converter: pictures.Converter, view: View, room: float, others: Sequence[Box]) -> bytes:
    """The other faces stay in the picture, so that the server counts them."""
    scale = min(1, _FACE_PIXELS / min(view.box.width, view.box.height))
    image = converter.image(view.frame, scale)
    boxes = [(view.box, room), *((box, _HEAD) for box in others)]
    across = [_span(scale * b.x, scale * b.width, times, image.width) for b, times in boxes]
    down = [_span(scale * b.y, scale * b.height, times, image.height) for b, times in boxes]
    (lefts, rights), (tops, bottoms) = zip(*across, strict=True), zip(*down, strict=True)
    return pictures.jpeg(image.crop((min(lefts), min(tops), max(rights), max(bottoms))), _QUALITY)


def _span(start: float, length: float, times: float, limit: int) -> tuple[int, int]:
    """Widened about its middle, and shifted to stay within the limit."""
    wide = min(times * length, limit)
    first = min(max(start + (length - wide) / 2, 0), limit - wide)
    return round(first), round(first + wide)
