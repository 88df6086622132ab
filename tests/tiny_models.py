"""Small ONNX files with the inputs and outputs of other people's models."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def _save(path, nodes, input_shape, output_shape, constants=()):
    inputs = [helper.make_tensor_value_info("images", TensorProto.FLOAT, input_shape)]
    outputs = [helper.make_tensor_value_info("output0", TensorProto.FLOAT, output_shape)]
    graph = helper.make_graph(nodes, "tiny", inputs, outputs, constants)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9), path)
    return path


def fixed_answer(path, table):
    """A 640-pixel YOLO export that answers with `table`, whatever it is shown."""
    answer = numpy_helper.from_array(np.asarray(table, np.float32)[None], "answer")
    nodes = [helper.make_node("Identity", ["answer"], ["output0"])]
    return _save(path, nodes, [1, 3, 640, 640], list(answer.dims), [answer])


def colour_grid(path, batch="batch"):
    """An embedder whose vector is the crop's mean colour in each of 8 x 8 cells."""
    nodes = [
        helper.make_node("AveragePool", ["images"], ["cells"], kernel_shape=[8, 8], strides=[8, 8]),
        helper.make_node("Flatten", ["cells"], ["output0"]),
    ]
    return _save(path, nodes, [batch, 3, 64, 64], [batch, 192])
