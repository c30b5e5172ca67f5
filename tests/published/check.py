#!/usr/bin/env python3
"""Cook each case that cases.py made, once, and check the file's size and its results for each of the case's inputs."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

MOST_GROWTH = 1.25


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
        expected = folder / inputs.name.replace("inputs", "expected")
        flags = ["--input", str(inputs), "--expect", str(expected), "--tolerance", str(case["tolerance"])]
        run = subprocess.run([programs / "jink", "run", cooked, *flags], capture_output=True, text=True)
        if run.returncode:
            yield f"{inputs.name}: {run.stderr.strip()}\n{run.stdout}"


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
