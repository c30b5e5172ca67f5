"""Writes the models of the Godot tests, and in cases.json what the C API and ONNX Runtime give for them."""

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

# Adds each observation, times a gain, to its state.
COUNTER = """g (float[N, {width}] x, float[N, 1] recurrent_in) => (float[N, 1] y, float[N, 1] recurrent_out)
  <float gain = {{{gain}}}, int64[1] axes = {{1}}> {{
  total = ReduceSum(x, axes)
  step = Mul(total, gain)
  recurrent_out = Add(recurrent_in, step)
  y = Identity(recurrent_out)
}}"""

# y[t] = a * x[t - 1] + b * x[t], or with other padding y[t] = a * x[t] + b * x[t + 1].
FILTER = """g (float[1, 1, time] x) => (float[1, 1, time] y) <float[1, 1, 2] taps = {{{taps}}}> {{
  y = Conv <pads = [{pads}]> (x, taps)
}}"""

FRAMES = "g (float[N, T, 2] x) => (float[N, T, 2] y) { y = Neg(x) }"

# Models that the scripts know by name, each with its options in the Import dock.
GRAPHS = {
    "counter": (COUNTER.format(width=1, gain=1.0), ""),
    "counter_times_ten": (COUNTER.format(width=1, gain=10.0), ""),
    "wide_counter": (COUNTER.format(width=3, gain=1.0), ""),
    "filter": (FILTER.format(taps="0.25, 0.5", pads="1, 0"), 'stream="time=48"'),
    "filter_ahead": (FILTER.format(taps="0.5, -0.25", pads="0, 1"), 'stream="time=1..100"'),
    "frames": (FRAMES, 'dim=PackedStringArray("T=0..8")'),
    "image": (
        "g (float[N, H, W] x) => (float[N, W, H] y) { y = Transpose <perm = [0, 2, 1]> (x) }",
        'dim=PackedStringArray("H=1..4", "W=1..4")',
    ),
    "lookup": (
        "g (int64[N] token) => (float[N, 2] y) <float[3, 2] table = {1.0, 2.0, 3.0, 4.0, 5.0, 6.0}> "
        "{ y = Gather(table, token) }",
        "",
    ),
    "nonzero": ("g (float[4] x) => (int64[1, count] places) { places = NonZero(x) }", ""),
    "sum": ("g (float[N, 2] a, float[N, 2] b) => (float[N, 2] y) { y = Add(a, b) }", ""),
    "dice": ("g (float[N, 2] a) => (float[N, 2] y) { y = Identity(a) }", 'noise=PackedStringArray("a")'),
    "größe über": ("g (float[N, 2] x) => (float[N, 2] y) { y = Neg(x) }", ""),
}

STEPS = 3  # Of each policy, with its state carried.


def save_graph(graph: str, path: Path) -> None:
    """Writes ONNX's text form as a file."""
    onnx.save(onnx.parser.parse_model('<ir_version: 8, opset_import: ["" : 13]>' + graph), path)


def encode(path: Path) -> dict[str, str]:
    """Each array's bytes."""
    with np.load(path) as arrays:
        return {name: base64.b64encode(arrays[name].tobytes()).decode() for name in arrays.files}


def record_policy(jink: Path, model: Path) -> dict[str, object]:
    """One row of random observations, and the outputs after each of several runs on them."""
    facts = json.loads(subprocess.check_output([jink, "inspect", "--json", model]))
    with tempfile.TemporaryDirectory() as folder:
        inputs, outputs = Path(folder, "in.npz"), Path(folder, "out.npz")
        run: list[str | Path] = [jink, "run", model, "--seed", "7"]
        subprocess.run([*run, "--save-inputs", inputs], check=True, stdout=subprocess.DEVNULL)
        names = [tensor["name"] for tensor in facts["inputs"] if not tensor["state"] and not tensor["noise"]]
        with np.load(inputs) as arrays:
            observations = {name: arrays[name] for name in names}
        np.savez(inputs, **observations)
        steps = []
        for _ in range(STEPS):
            run += ["--input", inputs]
            subprocess.run([*run, "--save", outputs], check=True, capture_output=True)
            steps.append(encode(outputs))
        return {"fingerprint": facts["fingerprint"], "seed": 7, "inputs": encode(inputs), "steps": steps}


def record_reference(folder: Path) -> dict[str, object]:
    """The observations and ONNX Runtime's actions that come with a policy of Godot RL Agents."""
    with np.load(folder / "inputs.npz") as inputs, np.load(folder / "expected.npz") as expected:
        return {"observations": inputs["obs"].tolist(), "actions": expected["output"].tolist()}


def main() -> None:
    """Fills the project's models/, and sources/ with files that the tests import or cook themselves."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="the folder of cook and jink")
    parser.add_argument("--project", type=Path, required=True)
    parser.add_argument("policies", type=Path, nargs="+", help="sources as NAME/FILE.onnx")
    arguments = parser.parse_args()
    models, sources = arguments.project / "models", arguments.project / "sources"
    models.mkdir()
    sources.mkdir()

    (sources / ".gdignore").touch()
    save_graph(FRAMES, sources / "open_size.onnx")
    for name, (graph, options) in GRAPHS.items():
        save_graph(graph, models / f"{name}.onnx")
        settings = f'[remap]\nimporter="jink.model"\n[params]\n{options}\n'
        (models / f"{name}.onnx.import").write_text(settings, encoding="utf-8")
    shutil.copy(models / "counter.onnx", models / "changing.onnx")
    subprocess.run([arguments.bin / "cook", "--quiet", models / "counter.onnx"], check=True)

    policies, references = {}, {}
    for source in arguments.policies:
        name = source.parent.name
        shutil.copy(source, models / f"{name}.onnx")
        for weights in source.parent.glob("*.data"):
            shutil.copy(weights, models)
        policies[name] = record_policy(arguments.bin / "jink", source)
        if name.startswith("godot_"):
            references[name] = record_reference(source.parent)
    (models / "cases.json").write_text(json.dumps({"policies": policies, "godot_rl": references}), encoding="utf-8")


if __name__ == "__main__":
    main()
