"""Cooks models for the web's tests, and records what the native runtime gives for them in cases.json."""

import argparse
import base64
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnx.parser

# Models that checks.js knows by name, each with its flags for cook.
GRAPHS = {
    # The weights are 1, 1 + 2^-12 and 2^-30 + 2^-53.
    "multiply_add": (
        """g (float[N, 3] x) => (float[N, 1] y) <float[3, 1] w = {1.0, 1.000244140625, 0.00000000093132268}> {
          y = MatMul(x, w)
        }""",
        [],
    ),
    "lookup": (
        """g (int64[N] token) => (float[N, 2] y) <float[3, 2] table = {1.0, 2.0, 3.0, 4.0, 5.0, 6.0}> {
          y = Gather(table, token)
        }""",
        [],
    ),
    "frames": (
        """g (float[N, T, 2] x) => (float[N, T, 2] y, float[N, 1, 2] total) <int64[1] axes = {1}> {
          y = Neg(x)
          total = ReduceSum(x, axes)
        }""",
        ["--dim", "T=1..8"],
    ),
    "nonzero": ("g (float[4] x) => (int64[1, count] places) { places = NonZero(x) }", []),
}


def encode(path: Path) -> dict[str, str]:
    """Each array's bytes."""
    with np.load(path) as arrays:
        return {name: base64.b64encode(arrays[name].tobytes()).decode() for name in arrays.files}


def record_run(jink: Path, model: Path, seed: int) -> dict[str, object]:
    """One row of random inputs, and its outputs."""
    with tempfile.TemporaryDirectory() as folder:
        inputs, outputs = Path(folder, "in.npz"), Path(folder, "out.npz")
        command: list[str | Path] = [
            jink,
            "run",
            model,
            "--seed",
            str(seed),
            "--save-inputs",
            inputs,
            "--save",
            outputs,
        ]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return {"seed": seed, "inputs": encode(inputs), "outputs": encode(outputs)}


def main() -> None:
    """Fills the output folder."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="the folder of cook and jink")
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("models", type=Path, nargs="+", help="cooked files, and sources as NAME/FILE.onnx")
    arguments = parser.parse_args()
    output: Path = arguments.output
    output.mkdir(parents=True, exist_ok=True)

    def cook(source: Path, name: str, flags: list[str]) -> None:
        subprocess.run([arguments.bin / "cook", "--quiet", source, "-o", output / f"{name}.jink", *flags], check=True)

    for name, (graph, flags) in GRAPHS.items():
        onnx.save(onnx.parser.parse_model('<ir_version: 8, opset_import: ["" : 13]>' + graph), output / f"{name}.onnx")
        cook(output / f"{name}.onnx", name, flags)

    cases = []
    for model in arguments.models:
        is_source = model.suffix == ".onnx"
        name = model.parent.name if is_source else model.stem
        cooked = output / f"{name}.jink"
        if is_source:
            cook(model, name, [])
        else:
            shutil.copy(model, cooked)
        facts = json.loads(subprocess.check_output([arguments.bin / "jink", "inspect", "--json", cooked]))
        runs = [record_run(arguments.bin / "jink", cooked, seed) for seed in range(3)]
        cases.append({"name": name, "isPolicy": is_source, "fingerprint": facts["fingerprint"], "runs": runs})
    (output / "cases.json").write_text(json.dumps(cases), encoding="utf-8")


if __name__ == "__main__":
    main()
