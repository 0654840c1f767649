"""Rewrites a chain of convolutions, as in MobileNet, to run in 8-bit integers.

Each link is a Conv, a BatchNormalization and a PRelu. The normalization says over what range each
channel varies, so no sample of faces is needed to choose the scales. A channel's scale is folded
into the weights on both of its sides, and onnxruntime sees only scales of 1.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, helper

Array = NDArray[Any]
Weights = dict[str, Array]

_LINK = ["Conv", "BatchNormalization", "PRelu"]
# A channel is kept to this many standard deviations either side of its mean.
_REACH = 9.0
_ZERO = 128
# The first links would lose the faint detail of a dark face, and gain little time.
_FLOAT_LINKS = 5
# Without VNNI, x86 adds two products in 16 bits, which larger weights could overflow.
_MOST_DENSE, _MOST_DEPTHWISE = 63, 127


@dataclass(frozen=True)
class _Link:
    """y = gain · max(x, slope · x), where x = conv(input) + bias and lies within ± reach."""

    conv: NodeProto
    output: str
    kernel: Array
    bias: Array
    reach: Array
    slope: Array
    gain: Array

    @staticmethod
    def of(nodes: Sequence[NodeProto], weights: Weights) -> "_Link":
        conv, norm, prelu = nodes
        gamma, beta, mean, variance = (weights[name] for name in norm.input[1:])
        factor = gamma / np.sqrt(variance + helper.get_node_attr_value(norm, "epsilon"))
        bias = beta + factor * (sum(weights[name] for name in conv.input[2:]) - mean)
        # A slope a over 1 makes PRelu a minimum, which is −a · max(−x, −x / a).
        slope = weights[prelu.input[1]].ravel()
        sign, gain = np.where(slope > 1, -1, 1), np.where(slope > 1, -slope, 1)
        kernel = weights[conv.input[1]] * (sign * factor)[:, None, None, None]
        reach = np.abs(beta) + _REACH * np.abs(gamma)
        return _Link(conv, prelu.output[0], kernel, sign * bias, reach, slope / gain**2, gain)


def rewritten(nodes: list[NodeProto], weights: Weights) -> Iterator[NodeProto]:
    """The nodes, with most of the chain and any Gemm in integers. New weights join `weights`."""
    kinds = [node.op_type for node in nodes]
    start = stop = kinds.index("Conv")
    while kinds[stop : stop + 3] == _LINK:
        stop += 3
    links = [_Link.of(nodes[i : i + 3], weights) for i in range(start, stop, 3)]
    yield from nodes[:start]
    yield from _chain(links, weights)
    for node in nodes[stop:]:
        yield from _product(node, weights) if node.op_type == "Gemm" else [node]


def _chain(links: Sequence[_Link], weights: Weights) -> Iterator[NodeProto]:
    """Between two links, the true value of a channel is `x` times its `step`."""
    x, step = links[0].conv.input[0], np.ones(1)
    weights |= {"one": np.array(1, np.float32), "zero": np.array(_ZERO, np.uint8)}
    for at, link in enumerate(links):
        if at == _FLOAT_LINKS:
            yield helper.make_node("QuantizeLinear", [x, "one", "zero"], [x := "quantized"])
        y, is_depthwise = link.output, link.kernel.shape[1] == 1
        own = link.reach / 127
        kernel = link.kernel * step.reshape((-1, 1, 1, 1) if is_depthwise else (-1, 1, 1))
        kernel, bias = kernel / own[:, None, None, None], link.bias / own
        slope = link.slope.reshape(-1, 1, 1, 1)
        if at < _FLOAT_LINKS:
            # onnxruntime has no Max in its blocked layout, but max(x, a·x) = x + Relu((a − 1)·x).
            conv = _float_conv(x, f"{y}/x", kernel, bias, weights)
            bent = _float_conv(f"{y}/x", f"{y}/ax", slope - 1, 0 * own, weights)
            rest = [
                helper.make_node("Relu", [f"{y}/ax"], [f"{y}/more"]),
                helper.make_node("Add", [f"{y}/x", f"{y}/more"], [f"{y}/max"]),
            ]
        else:
            conv = _conv(x, f"{y}/x", kernel, bias, weights)
            bent = _conv(f"{y}/x", f"{y}/ax", slope, 0 * own, weights)
            rest = [helper.make_node("Max", [f"{y}/x", f"{y}/ax"], [f"{y}/max"])]
        conv.attribute.extend(link.conv.attribute)
        bent.attribute.append(helper.make_attribute("group", len(own)))
        yield from (conv, bent, *rest)
        x, step = f"{y}/max", own * link.gain
    weights["last step"] = step.astype(np.float32).reshape(-1, 1, 1)
    yield helper.make_node("DequantizeLinear", [x, "one", "zero"], ["levels"])
    yield helper.make_node("Mul", ["levels", "last step"], [y])


def _float_conv(x: str, y: str, kernel: Array, bias: Array, weights: Weights) -> NodeProto:
    own = {f"{y}/kernel": kernel.astype(np.float32), f"{y}/bias": bias.astype(np.float32)}
    weights |= own
    return helper.make_node("Conv", [x, *own], [y])


def _conv(x: str, y: str, kernel: Array, bias: Array, weights: Weights) -> NodeProto:
    levels, scale = _levels(kernel, _MOST_DEPTHWISE if kernel.shape[1] == 1 else _MOST_DENSE)
    own = {
        f"{y}/levels": levels,
        f"{y}/scale": scale,
        f"{y}/zero": np.zeros(len(scale), np.int8),
    }
    weights |= own | {f"{y}/bias": np.rint(bias / scale).astype(np.int32)}
    inputs = [x, "one", "zero", *own, "one", "zero", f"{y}/bias"]
    return helper.make_node("QLinearConv", inputs, [y])


def _product(gemm: NodeProto, weights: Weights) -> list[NodeProto]:
    """x Wᵀ + b, with x's scale chosen anew for each input."""
    (x, matrix, bias), (y,) = gemm.input, gemm.output
    levels, weights[f"{y}/scale"] = _levels(weights[matrix], _MOST_DENSE)
    weights[f"{y}/levels"] = np.ascontiguousarray(levels.T)
    inputs = [x, f"{y}/levels", f"{y}/scale", "", bias]
    return [helper.make_node("DynamicQuantizeMatMul", inputs, [y], domain="com.microsoft")]


def _levels(array: Array, most: int) -> tuple[Array, Array]:
    """Integers within ± `most`, and the scale of each row."""
    scale = np.maximum(np.abs(array).reshape(len(array), -1).max(axis=1), 1e-6) / most
    return np.rint((array.T / scale).T).astype(np.int8), scale.astype(np.float32)
