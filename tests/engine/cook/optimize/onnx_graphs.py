"""Small random ONNX graphs that are well conditioned, so that any two correct engines agree on them.

What jumps, such as a comparison or a rounding, reads only the graph's inputs. With an open batch, no operator touches
axis 0. With a length, a graph is valid at two sizes of one axis, and each value has a shape for each.
"""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt
import onnx
from onnx import TensorProto, helper, numpy_helper, shape_inference

Array = npt.NDArray[Any]
MOST_ELEMENTS = 4000
UNARY = ["Abs", "Neg", "Relu", "Tanh", "Sigmoid", "Erf", "Sin", "Cos", "Atan", "Softplus", "Softsign", "Identity"]


@dataclass(frozen=True)
class Value:
    name: str
    shape: tuple[int, ...]
    type: int
    longer_shape: tuple[int, ...]  # At the second size.


class MisfitError(Exception):
    """The random choices do not make a valid node."""


class RandomGraph:
    def __init__(self, seed: int, opset: int, rows: int | None, has_length: bool) -> None:
        self.seed, self.opset, self.rows = seed, opset, rows
        self.first_axis = 0 if rows is None else 1
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.nodes: list[onnx.NodeProto] = []
        self.constants: dict[str, TensorProto] = {}
        self.inputs: dict[str, Array] = {}
        self.longer_inputs: dict[str, Array] = {}
        self.bounds: dict[str, tuple[int, int]] = {}  # Of each length, which is named after its input.
        self.first_sizes: dict[str, int] = {}
        self.sources = [self.make_input(has_length) for _ in range(self.between(1, 2))]
        self.values = [self.node("Identity", source) for source in self.sources]
        steps: list[Callable[[Value], Value]] = [
            self.unary,
            self.binary,
            self.binary,
            self.reorder,
            self.cut,
            self.join,
            self.dense,
            self.convolve,
        ]
        steps += [self.pool, self.reduce, self.normalize, self.idiom, self.jump, self.resize, self.recur]
        for _ in range(self.between(2, 12)):
            size = len(self.nodes)
            try:
                result = self.pick(steps)(self.values[-1] if self.chance(0.7) else self.pick(self.values))
                self.require(1 <= len(result.shape) <= 5 and math.prod(result.shape) <= MOST_ELEMENTS * (rows or 1))
                self.values.append(result)
            except MisfitError:
                del self.nodes[size:]
        self.outputs = list(dict.fromkeys([self.values[-1], self.pick(self.values), self.pick(self.values)]))

    def input_ports(self) -> list[onnx.ValueInfoProto]:
        ports = []
        for x in self.sources:
            sizes = [size if size == longer else x.name for size, longer in zip(x.shape, x.longer_shape, strict=True)]
            ports.append(helper.make_tensor_value_info(x.name, x.type, ["N", *sizes[1:]] if self.rows else sizes))
        return ports

    def output_ports(self) -> list[onnx.ValueInfoProto]:
        return [helper.make_tensor_value_info(y.name, y.type, None) for y in self.outputs]

    # Choices.

    def between(self, least: int, most: int) -> int:
        self.require(least <= most)
        return self.random.randint(least, most)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, items: list[Any]) -> Any:
        return self.random.choice(items)

    def several(self, count: int, least: int, most: int) -> list[int]:
        return [self.between(least, most) for _ in range(count)]

    def axis(self, x: Value) -> int:
        return self.between(self.first_axis, len(x.shape) - 1)

    def signed(self, x: Value, axis: int) -> int:
        return axis - len(x.shape) if self.opset >= 11 and self.chance(0.3) else axis

    @staticmethod
    def require(condition: bool) -> None:
        if not condition:
            raise MisfitError

    # Values.

    def make_input(self, has_length: bool) -> Value:
        shape = [self.rows or self.between(1, 3), *self.several(self.pick([1, 2, 2, 3, 3, 3]), 1, 9)]
        if self.chance(0.3):
            shape[-1] = self.between(10, 36)
        name = f"g{self.seed}_x{len(self.inputs)}"
        longer = list(shape)
        if has_length:
            axis = self.between(1, len(shape) - 1)
            shape[axis] += 1
            longer[axis] = shape[axis] + self.between(1, 12)
            self.first_sizes[name] = shape[axis]
            self.bounds[name] = (self.between(2, shape[axis]), longer[axis] + self.between(0, 3))
        self.inputs[name] = self.numbers.uniform(-2, 2, shape).astype(np.float32)
        self.longer_inputs[name] = self.numbers.uniform(-2, 2, longer).astype(np.float32)
        return Value(name, tuple(shape), TensorProto.FLOAT, tuple(longer))

    def constant(self, values: npt.ArrayLike, dtype: npt.DTypeLike = np.float32) -> Value:
        tensor = numpy_helper.from_array(np.asarray(values, dtype), f"g{self.seed}_c{len(self.constants)}")
        self.constants[tensor.name] = tensor
        return Value(tensor.name, tuple(tensor.dims), tensor.data_type, tuple(tensor.dims))

    def ints(self, values: npt.ArrayLike) -> Value:
        return self.constant(values, np.int64)

    def weights(self, *shape: int, terms: int = 1) -> Value:
        return self.constant(self.numbers.uniform(-1.5, 1.5, shape) / math.sqrt(terms))

    def positive(self, *shape: int) -> Value:
        return self.constant(self.numbers.uniform(0.5, 2, shape))

    def infer(self, node: onnx.NodeProto, types: dict[str, onnx.TypeProto]) -> list[tuple[tuple[int, ...], int]]:
        """The shape and the element type of each output."""
        data = {name: self.constants[name] for name in types if name in self.constants}
        schema = onnx.defs.get_schema(node.op_type, self.opset)
        try:
            inferred = shape_inference.infer_node_outputs(schema, node, types, data)
        except (shape_inference.InferenceError, onnx.checker.ValidationError) as error:
            raise MisfitError from error
        self.require(all(name in inferred and inferred[name].tensor_type.HasField("shape") for name in node.output))
        tensors = [inferred[name].tensor_type for name in node.output]
        self.require(all(size.dim_value > 0 for tensor in tensors for size in tensor.shape.dim))
        return [(tuple(size.dim_value for size in tensor.shape.dim), tensor.elem_type) for tensor in tensors]

    def results(self, op: str, inputs: list[Value | None], count: int, attributes: dict[str, Any]) -> list[Value]:
        self.require(onnx.defs.has(op, self.opset))
        names = [f"g{self.seed}_v{len(self.nodes)}_{index}" for index in range(count)]
        node = helper.make_node(op, [x.name if x else "" for x in inputs], names, names[0], **attributes)
        first = self.infer(node, {x.name: helper.make_tensor_type_proto(x.type, x.shape) for x in inputs if x})
        second = self.infer(node, {x.name: helper.make_tensor_type_proto(x.type, x.longer_shape) for x in inputs if x})
        self.nodes.append(node)
        return [Value(names[index], *first[index], second[index][0]) for index in range(count)]

    def node(self, op: str, *inputs: Value | None, **attributes: object) -> Value:
        return self.results(op, list(inputs), 1, attributes)[0]

    def listed(self, op: str, x: Value, since: int, lists: dict[str, list[int]], **attributes: object) -> Value:
        """For an operator whose lists were attributes before an opset, and are inputs since."""
        if self.opset < since:
            return self.node(op, x, **lists, **attributes)
        return self.node(op, x, *(self.ints(values) for values in lists.values()), **attributes)

    def reshape(self, x: Value, shape: list[int]) -> Value:
        if x.shape == x.longer_shape:
            return self.node("Reshape", x, self.ints([self.pick([-1, 0]), *shape[1:]] if self.rows else shape))
        sizes = [0, *shape[1:]] if self.rows else list(shape)
        sizes[self.between(self.first_axis, len(shape) - 1)] = -1
        return self.node("Reshape", x, self.ints(sizes))

    def clip(self, x: Value, low: float, high: float) -> Value:
        if self.opset < 11:
            return self.node("Clip", x, min=low, max=high)
        return self.node("Clip", x, self.constant(low), self.constant(high))

    def partner(self, x: Value) -> Value:
        fitting = [y for y in self.values if math.prod(y.shape) == math.prod(x.shape)]
        if x.shape != x.longer_shape or any(y.shape != y.longer_shape for y in fitting):
            fitting = [y for y in fitting if (y.shape, y.longer_shape) == (x.shape, x.longer_shape)]
        other: Value = self.pick(fitting or [x])
        return other if other.shape == x.shape else self.reshape(other, list(x.shape))

    def window(self, x: Value, dilates: bool) -> dict[str, Any]:
        self.require(len(x.shape) > 2 and x.shape[1] == x.longer_shape[1])
        axes = len(x.shape) - 2
        taps = [self.between(1, min(extent, 5)) for extent in x.shape[2:]]
        window: dict[str, Any] = {"kernel_shape": taps, "strides": [self.between(1, min(tap, 2)) for tap in taps]}
        if self.chance(0.2):
            return {**window, "auto_pad": self.pick(["SAME_UPPER", "SAME_LOWER", "VALID"])}
        if dilates and self.chance(0.3):
            window["dilations"] = [
                self.between(1, 2) if 2 * t <= n else 1 for t, n in zip(taps, x.shape[2:], strict=True)
            ]
        return {**window, "pads": [self.between(0, taps[axis % axes] - 1) for axis in range(2 * axes)]}

    # Steps, each of which makes a value from x.

    def unary(self, x: Value) -> Value:
        if self.chance(0.15):
            return self.clip(x, self.pick([-1.0, 0.0]), self.pick([0.5, 6.0]))
        if self.chance(0.3):
            return self.node(self.pick(["LeakyRelu", "Elu", "Selu", "Celu", "HardSigmoid"]), x, alpha=0.3)
        if self.chance(0.2):
            return self.node(self.pick(["Sqrt", "Log", "Exp", "Reciprocal"]), self.clip(x, 0.25, 2.0))
        return self.node(self.pick([*UNARY, "HardSwish", "Mish", "Gelu"]), x)

    def binary(self, x: Value) -> Value:
        op = self.pick(["Add", "Add", "Sub", "Mul", "Min", "Max", "Mean", "Sum"])
        if self.chance(0.5):
            return self.node(op, x, self.node("Tanh", self.partner(x)) if op == "Mul" else self.partner(x))
        shape = [self.pick([1, extent]) for extent in x.shape[self.between(self.first_axis, len(x.shape)) :]]
        other = self.positive(*shape) if self.chance(0.7) else self.constant(self.pick([1, -1, 2, 0.5, 3]))
        return self.node(op, other, x) if self.chance(0.3) else self.node(self.pick([op, "Div", "PRelu"]), x, other)

    def reorder(self, x: Value) -> Value:
        axis, shape = self.axis(x), list(x.shape)
        kind = self.between(0, 6)
        if kind <= 1:
            moved = list(range(self.first_axis, len(shape)))
            self.random.shuffle(moved)
            return self.node("Transpose", x, perm=[0] * self.first_axis + moved)
        if kind == 2:
            return self.node("Flatten", x, axis=1 if self.rows else axis)
        if kind == 3:
            op = "Squeeze" if shape[axis] == 1 else "Unsqueeze"
            return self.listed(op, x, 13, {"axes": [axis]})
        if kind == 4:
            return self.node(self.pick(["DepthToSpace", "SpaceToDepth"]), x, blocksize=self.block_size(x))
        factor = math.gcd(shape[axis], self.between(1, 6))
        split = [*shape[:axis], factor, shape[axis] // factor, *shape[axis + 1 :]]
        return self.reshape(x, split if kind == 5 else [*shape[:axis], math.prod(shape[axis:])])

    def block_size(self, x: Value) -> int:
        self.require(len(x.shape) == 4 and x.shape[1] % 4 == 0 and x.shape[2] % 2 == 0 and x.shape[3] % 2 == 0)
        return 2

    def cut(self, x: Value) -> Value:
        axis = self.axis(x)
        extent = x.shape[axis]
        if self.chance(0.3):
            places = self.numbers.integers(
                -extent if self.opset >= 11 else 0, extent, self.several(self.between(0, 2), 1, 3)
            )
            return self.node("Gather", x, self.ints(places), axis=self.signed(x, axis))
        if self.chance(0.3):
            first = self.between(1, extent - 1)
            sizes = [first, extent - first]
            inputs, split = ([x, self.ints(sizes)], {}) if self.opset >= 13 else ([x], {"split": sizes})
            return self.random.choice(self.results("Split", [*inputs], 2, {"axis": axis, **split}))
        lists = {
            "starts": self.several(1, -extent, extent),
            "ends": self.several(1, -extent - 2, extent + 2),
            "axes": [axis],
        }
        return self.listed(
            "Slice", x, 10, lists | ({"steps": [self.pick([1, 1, 2, -1, -3])]} if self.opset >= 10 else {})
        )

    def join(self, x: Value) -> Value:
        axis, rank = self.axis(x), len(x.shape)
        if self.chance(0.5):
            return self.node(
                "Concat", *(self.partner(x) for _ in range(self.between(1, 3))), x, axis=self.signed(x, axis)
            )
        if self.chance(0.2):
            return self.node("Tile", x, self.ints([2 if each == axis else 1 for each in range(rank)]))
        padded = [each % rank >= self.first_axis and self.chance(0.5) for each in range(2 * rank)]
        pads = [self.between(0, min(2, x.shape[each % rank] - 1)) if on else 0 for each, on in enumerate(padded)]
        return self.listed("Pad", x, 11, {"pads": pads}, mode=self.pick(["constant", "reflect", "edge"]))

    def dense(self, x: Value) -> Value:
        self.require(len(x.shape) > 1)
        inputs, outputs = x.shape[-1], self.pick([x.shape[-1], self.between(1, 40)])
        self.require(inputs <= 300 and inputs == x.longer_shape[-1])
        if len(x.shape) == 2:
            turned = self.between(0, 1)
            matrix = self.weights(*((outputs, inputs) if turned else (inputs, outputs)), terms=inputs)
            return self.node(
                "Gemm",
                x,
                matrix,
                self.weights(outputs),
                transB=turned,
                alpha=self.pick([1.0, 0.5]),
                beta=self.pick([1.0, 2.0]),
            )
        if self.chance(0.2):
            return self.node("MatMul", self.weights(self.between(1, 6), x.shape[-2], terms=x.shape[-2]), x)
        if self.chance(0.2):
            order = [*range(len(x.shape) - 2), len(x.shape) - 1, len(x.shape) - 2]
            scores = self.node("MatMul", self.node("Tanh", x), self.node("Transpose", self.partner(x), perm=order))
            return self.node("Div", scores, self.constant(inputs))
        return self.node(
            "Add", self.node("MatMul", x, self.weights(inputs, outputs, terms=inputs)), self.weights(outputs)
        )

    def convolve(self, x: Value) -> Value:
        window = self.window(x, dilates=True)
        channels, taps = x.shape[1], window["kernel_shape"]
        self.require(channels <= 40)
        groups = self.pick([1, 1, channels, math.gcd(channels, 6)])
        outputs = groups * self.between(1, 18 if groups == 1 else 2)
        terms = channels // groups * math.prod(taps)
        if self.chance(0.25):
            filters = self.weights(channels, outputs // groups, *taps, terms=terms)
            return self.node("ConvTranspose", x, filters, self.weights(outputs), group=groups, **window)
        filters = self.weights(outputs, channels // groups, *taps, terms=terms)
        return self.node("Conv", x, filters, *[self.weights(outputs)][: self.between(0, 1)], group=groups, **window)

    def pool(self, x: Value) -> Value:
        window = self.window(x, dilates=False)
        if self.chance(0.2):
            return self.node(self.pick(["GlobalAveragePool", "GlobalMaxPool"]), x)
        if self.chance(0.5):
            return self.node("MaxPool", x, **window)
        return self.node("AveragePool", x, count_include_pad=self.between(0, 1), **window)

    def reduce(self, x: Value) -> Value:
        axes = sorted({self.axis(x), self.axis(x)})
        if self.chance(0.15):
            return self.node("CumSum", x, self.ints(axes[0]), exclusive=self.between(0, 1), reverse=self.between(0, 1))
        op = "Reduce" + self.pick(["Mean", "Mean", "Max", "Min", "Sum", "L1", "L2", "LogSumExp"])
        lists = {"axes": [self.signed(x, axis) for axis in axes]}
        result = self.listed(op, x, 13 if op == "ReduceSum" else 18, lists, keepdims=self.between(0, 1))
        terms = math.prod(x.shape) // math.prod(result.shape)
        return self.node("Div", result, self.constant(terms)) if op in ("ReduceSum", "ReduceL1", "ReduceL2") else result

    def normalize(self, x: Value) -> Value:
        axis = self.axis(x)
        if self.chance(0.4):
            return self.node(self.pick(["Softmax", "LogSoftmax"]), x, axis=self.signed(x, axis))
        if self.chance(0.4) and x.shape[axis:] == x.longer_shape[axis:]:
            affine = self.positive(*x.shape[axis:]), self.weights(*x.shape[axis:])
            return self.node("LayerNormalization", x, *affine, axis=axis, epsilon=0.1)
        self.require(len(x.shape) > 1 and x.shape[1] == x.longer_shape[1])
        affine = self.positive(x.shape[1]), self.weights(x.shape[1])
        if len(x.shape) > 2 and self.chance(0.3):
            return self.node("InstanceNormalization", x, *affine, epsilon=0.1)
        return self.node("BatchNormalization", x, *affine, self.weights(x.shape[1]), self.positive(x.shape[1]))

    def idiom(self, x: Value) -> Value:
        def step(op: str, value: Value, number: float) -> Value:
            return self.node(op, value, self.constant(number))

        kind = self.between(0, 3)
        if kind == 0:
            return self.node("Mul", x, self.node("Sigmoid", x))
        if kind == 1:
            return step("Mul", self.node("Mul", x, step("Add", self.node("Erf", step("Div", x, 2**0.5)), 1)), 0.5)
        if kind == 2:
            return self.node("Mul", x, step("Div", self.clip(step("Add", x, 3), 0.0, 6.0), 6))
        axes = {"axes": [self.axis(x)]}
        centred = self.node("Sub", x, self.listed("ReduceMean", x, 18, axes))
        variance = self.listed("ReduceMean", step("Pow", centred, 2), 18, axes)
        return self.node("Div", centred, self.node("Sqrt", step("Add", variance, 0.1)))

    def jump(self, _: Value) -> Value:
        x = self.pick(self.sources)
        kind = self.between(0, 4)
        if kind == 0:
            return self.node(self.pick(["Floor", "Ceil", "Round", "Sign"]), x)
        if kind == 1:
            ranked = self.node(self.pick(["ArgMax", "ArgMin"]), x, axis=self.axis(x), keepdims=self.between(0, 1))
            return self.node("Cast", ranked, to=TensorProto.FLOAT)
        if kind == 2:
            grid = self.constant(2**-6), self.constant(self.between(0, 100), self.pick([np.int8, np.uint8]))
            return self.node("DequantizeLinear", self.node("QuantizeLinear", x, *grid), *grid)
        test = self.node(self.pick(["Less", "Greater", "LessOrEqual"]), x, self.weights(x.shape[-1]))
        if self.chance(0.5):
            test = self.node(
                self.pick(["And", "Or", "Xor"]), self.node("Not", test), self.node("Less", x, self.constant(1))
            )
        return (
            self.node("Cast", test, to=TensorProto.FLOAT) if kind == 3 else self.node("Where", test, x, self.partner(x))
        )

    def resize(self, x: Value) -> Value:
        self.require(len(x.shape) == 4 and self.opset >= 13)
        scales = self.constant([1, 1, self.pick([0.5, 1, 2, 3]), self.pick([0.5, 1, 2, 4])])
        mapping = self.pick(["half_pixel", "asymmetric"])
        return self.node(
            "Resize", x, None, scales, mode=self.pick(["nearest", "linear"]), coordinate_transformation_mode=mapping
        )

    def recur(self, x: Value) -> Value:
        self.require(len(x.shape) == 3 and x.shape[1] <= 12 and x.shape[2] == x.longer_shape[2] <= 40)
        op, gates = self.pick([("RNN", 1), ("GRU", 3), ("LSTM", 4)])
        direction, ways = self.pick([("forward", 1), ("reverse", 1), ("bidirectional", 2)])
        size = self.between(1, 10)
        extra = {"linear_before_reset": self.between(0, 1)} if op == "GRU" else {}
        sequence = self.node(
            op,
            self.node("Transpose", x, perm=[1, 0, 2]),
            self.weights(ways, gates * size, x.shape[2], terms=x.shape[2]),
            self.weights(ways, gates * size, size, terms=size),
            self.weights(ways, 2 * gates * size, terms=4),
            hidden_size=size,
            direction=direction,
            **extra,
        )
        return self.node("Transpose", sequence, perm=[2, 0, 1, 3])
