"""Rewrites of an ONNX graph, so that onnxruntime loads it and runs it fast."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from eigengate.vision.networks import integers, yunet
from eigengate.vision.networks.catalog import Network
from eigengate.vision.networks.integers import Weights


def dequantized(file: Path) -> onnx.ModelProto:
    """The model with its quantized weights multiplied out."""
    model = onnx.load(file)
    _rebuild(model, *_unpacked(model))
    return model


def prepared(network: Network) -> bytes:
    """The serialized model. Every rewrite is exact, except that into integers."""
    model, nodes = onnx.load(network.file), list[onnx.NodeProto]()
    given, weights = _unpacked(model)
    convolved = {node.output[0] for node in given if node.op_type == "Conv"}
    if network.is_yunet:
        given = yunet.rewritten(model.graph, weights)
    if network.in_integers:
        given = list(integers.rewritten(given, weights))
        model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    for node in given:
        if node.op_type == "BatchNormalization" and node.input[0] in convolved:
            convolved.add(node.output[0])
        is_slow = node.op_type == "PRelu" and node.input[0] in convolved
        nodes += _without_prelu(node, weights) if is_slow else [node]
    _rebuild(model, nodes, weights)
    return bytes(model.SerializeToString())


def _unpacked(model: onnx.ModelProto) -> tuple[list[onnx.NodeProto], Weights]:
    """The weights, multiplied out, and the nodes that are then left."""
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    return [node for node in model.graph.node if not _folded(node, weights)], weights


def _rebuild(model: onnx.ModelProto, nodes: list[onnx.NodeProto], weights: Weights) -> None:
    graph, used = model.graph, {name for node in nodes for name in node.input}
    # Some exporters list weights as inputs, even those that quantization has since replaced.
    inputs = [value for value in graph.input if value.name in used and value.name not in weights]
    kept = [numpy_helper.from_array(x, name) for name, x in weights.items() if name in used]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, inputs, graph.output, kept))
    model.ir_version = max(model.ir_version, 4)  # The first that lets a weight be no input.


def _folded(node: onnx.NodeProto, weights: Weights) -> bool:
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


def _without_prelu(node: onnx.NodeProto, weights: Weights) -> list[onnx.NodeProto]:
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
