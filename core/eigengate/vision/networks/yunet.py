"""Rewrites YuNet to take pixels as they are, at any size, and to give two arrays for its twelve.

Its input is then (v, h, w, 3) RGB bytes, for v views whose sides are multiples of 32. Its outputs
are each cell's score (v, c), and the cell's box and landmarks (v, c, 14).
"""

from collections.abc import Iterator

import numpy as np
from onnx import GraphProto, NodeProto, TensorProto, helper

from eigengate.vision.networks.integers import Weights

_STRIDES = (8, 16, 32)
_HEADS = ("cls", "obj", "bbox", "kps")


def rewritten(graph: GraphProto, weights: Weights) -> list[NodeProto]:
    """The new nodes. It sets the graph's input and outputs, and adds to `weights`."""
    makers, node = {one.output[0]: one for one in graph.node}, helper.make_node
    first = graph.node[0]
    weights[first.input[1]] = weights[first.input[1]][:, ::-1].copy()  # It was trained on BGR.
    trunk = [
        one for one in graph.node if one.op_type in ("Conv", "Relu", "MaxPool", "Resize", "Add")
    ]
    heads = list[NodeProto]()
    for stride in _STRIDES:
        lasts = [_conv_behind(f"{head}_{stride}", makers) for head in _HEADS]
        firsts = [makers[last.input[0]] for last in lasts]
        trunk = [one for one in trunk if one.name not in {conv.name for conv in firsts + lasts}]
        heads += _as_one_head(firsts, lasts, f"cells/{stride}", weights)
    weights["rows"] = np.array([0, -1, 16])
    # With the channels known, onnxruntime keeps pooling in its blocked layout too.
    pixels = helper.make_tensor_value_info("pixels", TensorProto.UINT8, ["v", "h", "w", 3])
    graph.input[0].CopyFrom(pixels)
    del graph.output[:]
    for name in ("scores", "places"):
        graph.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))
    return [
        node("Transpose", ["pixels"], ["planes"], perm=[0, 3, 1, 2]),
        node("Cast", ["planes"], [first.input[0]], to=TensorProto.FLOAT),
        *trunk,
        *heads,
        node("Concat", [f"cells/{stride}" for stride in _STRIDES], ["cells"], axis=1),
        node("Split", ["cells"], ["class", "object", "places"], axis=2, split=[1, 1, 14]),
        *(node("Sigmoid", [logit], [f"{logit}/chance"]) for logit in ("class", "object")),
        node("Mul", ["class/chance", "object/chance"], ["both"]),
        node("Flatten", ["both"], ["squares"]),
        node("Sqrt", ["squares"], ["scores"]),
    ]


def _conv_behind(name: str, makers: dict[str, NodeProto]) -> NodeProto:
    maker = makers[name]
    return maker if maker.op_type == "Conv" else _conv_behind(maker.input[0], makers)


def _as_one_head(
    firsts: list[NodeProto], lasts: list[NodeProto], y: str, weights: Weights
) -> Iterator[NodeProto]:
    """Each head is a pointwise and a depthwise convolution, so their channels can be stacked."""
    x = firsts[0].input[0]
    for name, convs in ((f"{y}/mixed", firsts), (f"{y}/smoothed", lasts)):
        own = [f"{name}/kernel", f"{name}/bias"]
        for at, tensor in enumerate(own, 1):
            weights[tensor] = np.concatenate([weights[conv.input[at]] for conv in convs])
        group, pad = (16, 1) if convs is lasts else (1, 0)
        yield helper.make_node("Conv", [x, *own], [name], group=group, pads=[pad] * 4)
        x = name
    yield helper.make_node("Transpose", [x], [f"{y}/grid"], perm=[0, 2, 3, 1])
    yield helper.make_node("Reshape", [f"{y}/grid", "rows"], [y])
