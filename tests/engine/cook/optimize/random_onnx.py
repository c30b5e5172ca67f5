"""Runs seeded random ONNX graphs in Jink and in ONNX Runtime, and reports where they disagree.

Graphs travel in bundles, as the unconnected parts of one model, so that a process serves many. A graph that disagrees
is written to the work folder by itself, with its inputs and ONNX Runtime's outputs.

A graph with a length is cooked for a range and run at two sizes, and then cooked for one of those sizes alone.
"""

import argparse
import random
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper
from onnx_graphs import Array, RandomGraph

BUNDLE = 25
OPSETS = [9, 11, 13, 17, 18, 20, 21]
TOLERANCE = 1e-4


def make_model(graphs: list[RandomGraph]) -> onnx.ModelProto:
    graph = helper.make_graph(
        [node for each in graphs for node in each.nodes],
        "random",
        [port for each in graphs for port in each.input_ports()],
        [port for each in graphs for port in each.output_ports()],
        [tensor for each in graphs for tensor in each.constants.values()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", graphs[0].opset)], ir_version=10)


def run_reference(model: bytes, inputs: dict[str, Array]) -> dict[str, Array] | None:
    """ONNX Runtime's outputs, or None if it refuses the model."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        return dict(zip([output.name for output in session.get_outputs()], session.run(None, inputs), strict=True))
    except Exception:
        return None


@dataclass
class Run:
    flags: list[str]
    inputs: dict[str, Array]
    expected: dict[str, Array]


def plan_runs(model: bytes, graphs: list[RandomGraph]) -> list[Run]:
    """Empty if ONNX Runtime refuses the model."""
    inputs = {name: array for each in graphs for name, array in each.inputs.items()}
    longer = {name: array for each in graphs for name, array in each.longer_inputs.items()}
    bounds = {name: pair for each in graphs for name, pair in each.bounds.items()}
    expected = run_reference(model, inputs)
    if expected is None or not bounds:
        return [Run([], inputs, expected)] if expected else []
    expected_longer = run_reference(model, longer)
    if expected_longer is None:
        return []
    ranges = [f"--dim={name}={least}..{most}" for name, (least, most) in bounds.items()]
    sizes = [f"--dim={name}={size}" for each in graphs for name, size in each.first_sizes.items()]
    return [Run(ranges, inputs, expected), Run(ranges, longer, expected_longer), Run(sizes, inputs, expected)]


def difference(actual: Array, expected: Array) -> str | None:
    if actual.shape != expected.shape or actual.dtype != expected.dtype:
        return f"{actual.dtype} {actual.shape} for {expected.dtype} {expected.shape}"
    if expected.dtype.kind != "f":
        return None if np.array_equal(actual, expected) else "other integers"
    margin = TOLERANCE * (1 + np.abs(expected[np.isfinite(expected)]).max(initial=0))
    if np.allclose(actual, expected, rtol=0, atol=margin, equal_nan=True):
        return None
    return f"off by {np.abs(actual - expected).max():.3g}"


class Comparison:
    def __init__(self, program: Path, folder: Path) -> None:
        self.program, self.folder = program, folder
        self.agreed = self.disagreed = self.refused = 0

    def fault(self, model: bytes, runs: list[Run], stem: Path) -> str | None:
        files = [f"{stem}.onnx", f"{stem}.inputs.npz", f"{stem}.outputs.npz"]
        Path(files[0]).write_bytes(model)
        for run in runs:
            np.savez(files[1], allow_pickle=False, **run.inputs)
            np.savez(f"{stem}.expected.npz", allow_pickle=False, **run.expected)
            command = [str(self.program), "run", files[0], "--input", files[1], "--save", files[2], *run.flags]
            result = subprocess.run(command, capture_output=True, text=True, check=False)
            if result.returncode != 0:
                return f"exit status {result.returncode}: {result.stderr.strip()} {' '.join(run.flags)}"
            with np.load(files[2]) as actual:
                for name, expected in run.expected.items():
                    if text := difference(actual[name], expected):
                        return f"{name}: {text} {' '.join(run.flags)}"
        return None

    def compare(self, graphs: list[RandomGraph]) -> None:
        """Halves a bundle that fails, until the graph at fault is alone."""
        model = make_model(graphs).SerializeToString()
        runs = plan_runs(model, graphs)
        if runs and self.fault(model, runs, self.folder / "bundle") is None:
            self.agreed += len(graphs)
        elif len(graphs) > 1:
            self.compare(graphs[: len(graphs) // 2])
            self.compare(graphs[len(graphs) // 2 :])
        elif not runs:
            self.refused += 1
        else:
            self.disagreed += 1
            stem = self.folder / f"graph{graphs[0].seed}"
            print(f"{stem}.onnx: {self.fault(model, runs, stem)}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=20_000, help="how many graphs to compare")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the first graph")
    parser.add_argument("--jink", type=Path, default=Path("build/bin/jink"), help="the program to test")
    parser.add_argument("--folder", type=Path, default=Path("build/random-onnx"), help="the work folder")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    onnxruntime.disable_telemetry_events()

    comparison = Comparison(arguments.jink, arguments.folder)
    bundle = arguments.seed // BUNDLE
    while comparison.agreed + comparison.disagreed < arguments.count:
        if comparison.refused > arguments.count:
            sys.exit("ONNX Runtime refuses most of the graphs")
        choice = random.Random(bundle)
        opset, rows = choice.choice(OPSETS), choice.choice([None, 1, 3, 11])
        has_length = bundle % 2 == 1
        seeds = range(bundle * BUNDLE, (bundle + 1) * BUNDLE)
        comparison.compare([RandomGraph(seed, opset, rows, has_length) for seed in seeds])
        bundle += 1
    print(f"{comparison.agreed} agree, {comparison.disagreed} disagree; ONNX Runtime refused {comparison.refused} more")
    return 1 if comparison.disagreed else 0


if __name__ == "__main__":
    sys.exit(main())
