#!/usr/bin/env python3
"""Cook each case that cases.py made, once, and check the file's size and its results for each of the case's inputs."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

MOST_GROWTH = 1.25

# An error passes if it is under the tolerance, or at most this many times the one between ONNX Runtime's two results.
TOLERANCE = 1e-4
MOST_OVER_REORDERING = 2


def rms_error(got: Any, want: Any) -> float:
    """Relative to the output's RMS."""
    return float(np.linalg.norm(got - want) / max(np.linalg.norm(want), 1e-30))


def spectral_error(got: Any, want: Any) -> float:
    """The RMS difference of two sounds' spectrograms, in nepers. It ignores phase."""
    frames = (np.lib.stride_tricks.sliding_window_view(sound.ravel(), 1024)[::256] for sound in (got, want))
    first, second = (np.log(np.abs(np.fft.rfft(each * np.hanning(1024))) + 1e-2) for each in frames)
    return float(np.sqrt(np.mean((first - second) ** 2)))


def faults(programs: Path, folder: Path, cooked: Path) -> Iterator[str]:
    case = json.loads((folder / "case.json").read_text())
    model = folder / case["model"]
    cook = subprocess.run([programs / "cook", model, "-o", cooked, *case["cook"]], capture_output=True, text=True)
    if cook.returncode:
        yield cook.stderr.strip() or f"cook ended with status {cook.returncode}"
        return
    growth = cooked.stat().st_size / model.stat().st_size
    print(f"{folder.name}: the cooked file is {growth:.2f} times the source", flush=True)
    if growth > MOST_GROWTH:
        yield f"the cooked file is over {MOST_GROWTH} times the source"

    for inputs in sorted(folder.glob("inputs*.npz")):
        saved = cooked.with_suffix(".npz")
        command = [programs / "jink", "run", cooked, "--input", inputs, "--save", saved]
        run = subprocess.run(command, capture_output=True, text=True)
        if run.returncode:
            yield f"{inputs.name}: {run.stderr.strip()}"
            continue
        got = np.load(saved)
        want, reordered = (np.load(folder / inputs.name.replace("inputs", stem)) for stem in ("expected", "reordered"))
        if any(got[name].shape != want[name].shape for name in want):
            yield f"{inputs.name}: the outputs have other shapes than ONNX Runtime's"
            continue
        measure = spectral_error if case["chaotic"] else rms_error
        error, spread = (max(measure(each[name], want[name]) for name in want) for each in (got, reordered))
        print(f"  {inputs.name}: error {error:.2g}, and {spread:.2g} between ONNX Runtime's two results", flush=True)
        if not error <= max(TOLERANCE, MOST_OVER_REORDERING * spread):
            yield f"{inputs.name}: the error is {error:.2g}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder with cook and jink")
    parser.add_argument("cases", type=Path, help="a case, or a folder of them")
    arguments = parser.parse_args()
    folders = [file.parent for file in sorted(arguments.cases.rglob("case.json"))]
    if not folders:
        sys.exit(f"there is no case in {arguments.cases}")
    with tempfile.TemporaryDirectory() as scratch:
        cooked = Path(scratch) / "model.jink"
        found = [
            f"{folder.name}: {fault}" for folder in folders for fault in faults(arguments.programs, folder, cooked)
        ]
    sys.exit("\n".join(found) or None)


if __name__ == "__main__":
    main()
