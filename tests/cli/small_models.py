"""Models and data that several test files use."""

import numpy as np
import onnx
from onnx import helper, numpy_helper
from PIL import Image


def node(op, inputs, outputs, **fields):
    """A node whose inputs and outputs are given as words."""
    return helper.make_node(op, inputs.split(), outputs.split(), **fields)


def floats(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def change_weights(source, target, change, layer=0):
    """Copies a model, with `change` applied to the weights of one convolution."""
    model = onnx.load(source)
    name = [n for n in model.graph.node if n.op_type == "Conv"][layer].input[1]
    weights = next(tensor for tensor in model.graph.initializer if tensor.name == name)
    changed = change(numpy_helper.to_array(weights).copy())
    weights.CopyFrom(numpy_helper.from_array(changed, name))
    onnx.save(model, target)
    return target


def write_data_set(folder, inputs, outputs):
    """Writes dicts of arrays in ONNX's test-data layout."""
    folder.mkdir(parents=True)
    for kind, arrays in (("input", inputs), ("output", outputs)):
        for index, (name, array) in enumerate(arrays.items()):
            onnx.save_tensor(numpy_helper.from_array(array, name), folder / f"{kind}_{index}.pb")
    return folder


def noise(height=37, width=53, channels=3):
    pixels = np.random.default_rng(1).integers(0, 256, (height, width, channels), np.uint8)
    return Image.fromarray(pixels)


def resize(picture, height, width):
    return np.asarray(picture.resize((width, height), Image.Resampling.BILINEAR))
