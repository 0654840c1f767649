"""Exact rewrites of an ONNX graph, so that onnxruntime loads it and runs it fast."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

_Weights = dict[str, NDArray[Any]]


def prepared(file: Path, *, any_size: bool = False) -> bytes:
    """The serialized model. `any_size` frees a convolutional one from the size that it declares."""
    model = onnx.load(file)
    graph = model.graph
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    convolved = {node.output[0] for node in graph.node if node.op_type == "Conv"}
    nodes: list[onnx.NodeProto] = []
    for node in graph.node:
        if node.op_type == "BatchNormalization" and node.input[0] in convolved:
            convolved.add(node.output[0])
        if not _folded(node, weights):
            is_slow = node.op_type == "PRelu" and node.input[0] in convolved
            nodes += _without_prelu(node, weights) if is_slow else [node]
    used = {name for node in nodes for name in node.input}
    # Some exporters list weights as inputs, even those that quantization has since replaced.
    inputs = [value for value in graph.input if value.name in used and value.name not in weights]
    kept = [numpy_helper.from_array(x, name) for name, x in weights.items() if name in used]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, inputs, graph.output, kept))
    model.ir_version = max(model.ir_version, 4)  # The first that lets a weight be no input.
    if any_size:
        for value in (*graph.input, *graph.output):
            value.type.tensor_type.ClearField("shape")
    return bytes(model.SerializeToString())


def _folded(node: onnx.NodeProto, weights: _Weights) -> bool:
    """Multiplies out a block-quantized weight, and says whether the node is then spare."""
    if not all(name in weights for name in node.input):
        return False
    given = [weights[name] for name in node.input]
    options = {one.name: helper.get_attribute_value(one) for one in node.attribute}
    if node.op_type == "DequantizeLinear" and options.get("block_size") and len(given) == 3:
        levels, axis = given[0], options.get("axis", 1)
        blocks = np.arange(levels.shape[axis]) // options["block_size"]
        scale, zero = (x.take(blocks, axis) for x in given[1:])
        weights[node.output[0]] = (levels.astype(np.float32) - zero) * scale
    elif node.op_type == "Reshape" and given[1].all():
        weights[node.output[0]] = given[0].reshape(given[1])
    return node.output[0] in weights


def _without_prelu(node: onnx.NodeProto, weights: _Weights) -> list[onnx.NodeProto]:
    """PRelu(x) = a·x + (1 − a)·Relu(x), with the products as depthwise 1 × 1 convolutions.

    onnxruntime keeps those in its blocked layout, which it must leave and enter again for PRelu.
    """
    (x, slopes), (y,) = node.input, node.output
    a = weights.get(slopes)
    if a is None or a.shape[-3:] != (a.size, 1, 1) or a.size == 1:
        return [node]
    weights[f"{y}/a"], weights[f"{y}/1-a"] = a.reshape(-1, 1, 1, 1), 1 - a.reshape(-1, 1, 1, 1)
    return [
        helper.make_node("Relu", [x], [f"{y}/relu"]),
        helper.make_node("Conv", [f"{y}/relu", f"{y}/1-a"], [f"{y}/bent"], group=a.size),
        helper.make_node("Conv", [x, f"{y}/a"], [f"{y}/straight"], group=a.size),
        helper.make_node("Add", [f"{y}/bent", f"{y}/straight"], [y]),
    ]
