"""Checks that packaged programs cook the same bytes as the native ones, and that their runs give the same bits.

The files are written to a folder whose name has spaces and accents, and the sample policy is read from there too.
"""

import argparse
import json
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Case:
    model: Path
    cook_flags: list[str]
    inputs: list[Path]  # One for each run in a row. With none, the inputs are random.


@dataclass
class Outcome:
    refusal: str = ""
    cooked: bytes = b""
    outputs: dict[str, bytes] | None = None


def read_case(file: Path) -> Case:
    description = json.loads(file.read_text())
    inputs = [*sorted(file.parent.glob("before_*.npz")), *file.parent.glob("inputs.npz")]
    return Case(file.parent / description["model"], description.get("cook", []), inputs)


def bits_of(array: np.ndarray) -> bytes:
    """A NaN's payload is the one thing that may differ between CPUs."""
    return (np.where(np.isnan(array), np.nan, array) if array.dtype.kind == "f" else array).tobytes()


def cook_and_run(command: str, case: Case, folder: Path) -> Outcome:
    """`command` is the words that start a program, with {} for its name."""
    cooked, saved = folder / "cuit à point.jink", folder / "résultats.npz"
    input_flags = [word for file in case.inputs for word in ("--input", str(file))]
    for program, arguments in (
        ("cook", [str(case.model), "-o", str(cooked), *case.cook_flags]),
        ("jink", ["run", str(cooked), *input_flags, "--save", str(saved)]),
    ):
        words = [word.replace("{}", program) for word in shlex.split(command)]
        done = subprocess.run(
            [*words, *arguments], capture_output=True, encoding="utf-8", errors="replace", check=False
        )
        if done.returncode != 0:
            message = re.sub(r"""['"\\]""", "", done.stderr)  # Each system quotes a suggested command in its own way.
            return Outcome(refusal=f"{program} exits with {done.returncode}: {' '.join(message.split())}")
    with np.load(saved) as arrays:
        outcome = Outcome(cooked=cooked.read_bytes(), outputs={name: bits_of(arrays[name]) for name in arrays})
    cooked.unlink()
    saved.unlink()
    return outcome


def difference(native: Outcome, packaged: Outcome) -> str | None:
    if native.refusal != packaged.refusal:
        return f"native: {native.refusal or 'ran'}; packaged: {packaged.refusal or 'ran'}"
    if native.cooked != packaged.cooked:
        return "the cooked bytes differ"
    return "the outputs differ" if native.outputs != packaged.outputs else None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("native", help="such as build/bin/{}")
    parser.add_argument("packaged", help="such as 'wine unpacked/bin/{}.exe'")
    parser.add_argument("folders", nargs="*", type=Path, help="searched for case.json")
    parser.add_argument("--node-tests", type=Path, help="the folder of ONNX's node tests, to take on random inputs")
    arguments = parser.parse_args()

    ran = failed = 0
    with tempfile.TemporaryDirectory(prefix="modèles d'été 模型 ") as name:
        folder = Path(name)
        policy = shutil.copy(ROOT / "examples/shoal/policy.onnx", folder / "banc de poissons é.onnx")
        files = [file for top in arguments.folders for file in sorted(top.resolve().rglob("case.json"))]
        cases = [Case(Path(policy), [], []), *map(read_case, files)]
        if arguments.node_tests:
            cases += [Case(model, [], []) for model in sorted(arguments.node_tests.glob("*/model.onnx"))]
        for case in cases:
            native = cook_and_run(arguments.native, case, folder)
            ran += not native.refusal
            if problem := difference(native, cook_and_run(arguments.packaged, case, folder)):
                failed += 1
                print(f"FAIL {case.model}: {problem}")
    print(f"{len(cases)} models, of which {ran} cook and run natively: {failed} differ")
    return 1 if failed or not ran else 0


if __name__ == "__main__":
    sys.exit(main())
