#!/usr/bin/env python3
"""Cook the exported models in a folder, and compare them with ONNX Runtime. The export_*.py scripts fill the folder.

Every model that cooks must match. Of the frameworks' own exports, 97% must cook with no flags but the bounds of their
lengths. ONNX Runtime's optimizer and quantizer rewrite some, and each of those must cook if its original does.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from cases import Arrays

LEAST_MODELS = 200
LEAST_COOKED = 0.97


def open_session(model: Path, optimized: Path | None = None) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    levels = onnxruntime.GraphOptimizationLevel
    options.graph_optimization_level = levels.ORT_ENABLE_EXTENDED if optimized else levels.ORT_DISABLE_ALL
    options.optimized_model_filepath = str(optimized or "")
    return onnxruntime.InferenceSession(str(model), options)


def run_reference(model: Path, inputs: Arrays, *, row_by_row: bool) -> list[Any]:
    """The outputs in order. ZipMap's maps become a tensor, as they do in Jink."""
    session = open_session(model)
    used = {port.name: inputs[port.name] for port in session.get_inputs()}
    if row_by_row:
        rows = range(len(next(iter(used.values()))))
        runs = [session.run(None, {name: array[row : row + 1] for name, array in used.items()}) for row in rows]
        return [np.concatenate(parts) for parts in zip(*runs, strict=True)]
    outputs = []
    for output in session.run(None, used):
        if isinstance(output, list) and isinstance(output[0], dict):
            outputs.append(np.array([list(row.values()) for row in output], np.float32))
        else:
            outputs.extend(output if isinstance(output, list) else [output])
    return outputs


def call(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=300, check=False)


def difference(got: Any, want: Any, tolerance: float) -> str | None:
    if (got.shape, got.dtype) != (want.shape, want.dtype):
        return f"is {got.dtype} {got.shape}, expected {want.dtype} {want.shape}"
    if want.dtype.kind != "f":
        return None if np.array_equal(got, want) else f"is {got.ravel()[:8]}, expected {want.ravel()[:8]}"
    scale = np.abs(want[np.abs(want) < 1e6]).max(
        initial=1e-2
    )  # Masks add huge numbers, which must not widen the bound.
    if np.allclose(got, want, rtol=tolerance, atol=tolerance * scale, equal_nan=True):
        return None
    return f"differs by {np.abs(got - want).max()}, where its size is {scale}"


def check(programs: Path, model: Path, scratch: Path) -> tuple[str, str]:
    """The verdict, and what explains it."""
    case = json.loads(model.with_suffix(".json").read_text())
    if "not_exported" in case:
        return "not exported", case["not_exported"]
    inputs, own_outputs = model.with_suffix(".npz"), model.with_suffix(".expected.npz")
    try:
        expected = run_reference(model, dict(np.load(inputs)), row_by_row=case["row_by_row"])
    except Exception as error:  # ONNX Runtime's errors have no common base.
        if not own_outputs.exists():
            return "no reference", " ".join(str(error).split())[:300]
        expected = list(np.load(own_outputs).values())

    cooked, saved = scratch / "model.jink", scratch / "outputs.npz"
    done = call(programs / "cook", model, "-o", cooked, *case["flags"])
    if done.returncode != 0:
        return "refused" if done.returncode > 0 else "wrong", done.stderr.strip()
    done = call(programs / "jink", "run", cooked, "--input", inputs, "--save", saved)
    if done.returncode != 0:
        return "wrong", done.stderr.strip()
    outputs = dict(np.load(saved))
    if len(outputs) != len(expected):
        return "wrong", f"it has the outputs {list(outputs)}, where {len(expected)} are expected"
    for (name, array), want in zip(outputs.items(), expected, strict=True):
        got = array
        if want.dtype == object:
            metadata = json.loads(call(programs / "jink", "inspect", "--json", cooked).stdout)["metadata"]
            got = np.array([metadata.get(f"labels.{name}.{index}") for index in array.flat], object).reshape(
                array.shape
            )
        if problem := difference(got, want, case["tolerance"]):
            return "wrong", f"{name} {problem}"
    return "passed", ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("programs", type=Path, help="the folder of cook and jink")
    parser.add_argument("folder", type=Path, help="the exports")
    parser.add_argument(
        "--only", default="*", help="a pattern for the names of the cases. The totals are then not checked"
    )
    args = parser.parse_args()
    onnxruntime.disable_telemetry_events()
    verdicts = {}
    with tempfile.TemporaryDirectory() as scratch:
        for case in sorted(args.folder.glob(f"{args.only}.json")):
            verdicts[case.stem], detail = check(args.programs, case.with_suffix(".onnx"), Path(scratch))
            if detail:
                print(f"{case.stem}: {verdicts[case.stem]}: {detail}", flush=True)

    # An export is named FRAMEWORK-MODEL-VARIANT, and what is made from it has +HOW after that.
    exports = {name: verdict for name, verdict in verdicts.items() if "+" not in name}
    rewritten = {name: verdict for name, verdict in verdicts.items() if "+" in name}
    counts = Counter(exports.values())
    tried = counts["passed"] + counts["wrong"] + counts["refused"]
    models = {name.rsplit("-", 1)[0] for name, verdict in exports.items() if verdict in ("passed", "wrong", "refused")}
    lost = [
        name
        for name, verdict in rewritten.items()
        if verdict == "refused" and exports.get(name.split("+")[0]) != "refused"
    ]
    print(f"{tried} exports of {len(models)} models: {dict(counts)}")
    print(f"Rewritten by ONNX Runtime: {dict(Counter(rewritten.values()))}")
    enough = args.only != "*" or (
        len(models) >= LEAST_MODELS and counts["passed"] >= LEAST_COOKED * tried and rewritten
    )
    return int("wrong" in verdicts.values() or bool(lost) or not enough or not verdicts)


if __name__ == "__main__":
    sys.exit(main())
