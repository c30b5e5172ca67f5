"""Writes the small models that the C# tests know by name, and cooks each with the flags that it saves beside it."""

import argparse
import shlex
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnx.numpy_helper
import onnx.parser

DENSE = "g (float[N, 32] x) => (float[N, 32] y) { hidden = MatMul(x, w) y = Tanh(hidden) }"

# Each graph with its flags. Those that use `w` get random weights.
GRAPHS = {
    "dense": (DENSE, ""),
    "narrow": (DENSE, "--weights=f16 --batch 1,3 --strip-names --output hidden --limit tensor-bytes=1M"),
    "integer": (DENSE, "--precision int8 --weights int8 --max-error 0.5 --no-winograd --no-conventions"),
    "plain": (DENSE, "--no-optimize --shape x=1x32"),
    "lookup": (
        """g (int64[N] token) => (float[N, 2] y) <float[3, 2] table = {1.0, 2.0, 3.0, 4.0, 5.0, 6.0}> {
          y = Gather(table, token)
        }""",
        "",
    ),
    "frames": ("g (float[N, T, 2] x) => (float[N, T, 2] y) { y = Neg(x) }", "--dim T=0..8"),
    "image": (
        "g (float[N, ?, ?] x) => (float[N, ?, ?] y) { y = Transpose<perm = [0, 2, 1]>(x) }",
        "--shape 'x=N,höhe,image width' --dim höhe=1..4 --dim \"image width=1..6\"",
    ),
    "nonzero": ("g (float[4] x) => (int64[1, count] places) { t = Relu(x) places = NonZero(t) }", "--bound 4"),
    "types": (
        """g (bool[N, 2] flag, float16[N, 2] half, uint8[N, 2] byte)
           => (int32[N, 2] a, float16[N, 2] b, double[N, 2] c) {
          a = Cast<to = 6>(flag)
          b = Neg(half)
          c = Cast<to = 11>(byte)
        }""",
        "",
    ),
    "noisy": (
        """g (float[N, 2] x, float[N, 2] jitter, float[N, 2] sum, float[1] gain, float[1] offset)
           => (float[N, 2] y, float[N, 2] next) {
          next = Add(sum, x)
          scaled = Mul(jitter, gain)
          y = Add(scaled, offset)
        }""",
        "--noise jitter --state next=sum --freeze offset=10",
    ),
    "stream": (
        """g (float[N, 1, time] x) => (float[N, 1, ?] y) <float[1, 1, 3] taps = {1.0, 2.0, 3.0}> {
          y = Conv<pads = [2, 0]>(x, taps)
        }""",
        "--stream time=1..8",
    ),
    "history": (
        """g (float[N, 2] x, float[N, 4] old) => (float[N, 1] y, float[N, 4] new)
           <int64[1] axes = {1}, int64[1] first = {2}, int64[1] last = {6}> {
          joined = Concat<axis = 1>(old, x)
          new = Slice(joined, first, last, axes)
          y = ReduceSum(joined, axes)
        }""",
        "--state new=old --keep-state",
    ),
    "decoder": (
        """g (float[1, fresh, 2] x, float[1, old, 2] past) => (float[1, 1, 2] y, float[1, ?, 2] present)
           <int64[1] axes = {1}> {
          present = Concat<axis = 1>(past, x)
          y = ReduceSum(present, axes)
        }""",
        "--state present=past --dim fresh=1..4 --dim old=0..16",
    ),
}


def build(graph: str) -> onnx.ModelProto:
    """The model for one of the texts above."""
    model = onnx.parser.parse_model('<ir_version: 8, opset_import: ["" : 13]>' + graph)
    if any("w" in node.input for node in model.graph.node):
        weights = np.random.default_rng(0).normal(scale=0.2, size=(32, 32)).astype(np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    return model


def main() -> None:
    """Fills the output folder."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cook", type=Path)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    output: Path = arguments.output

    for name, (graph, flags) in GRAPHS.items():
        source = output / f"{name}.onnx"
        onnx.save(build(graph), source)
        source.with_suffix(".flags").write_text(flags, encoding="utf-8")
        subprocess.run([arguments.cook, "--quiet", source, *shlex.split(flags)], check=True)
    onnx.save(build(DENSE), output / "external.onnx", save_as_external_data=True, location="external weights")


if __name__ == "__main__":
    main()
