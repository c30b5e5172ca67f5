#!/usr/bin/env python3
"""Checks Jink's NNEF against the packages nnef, nnef-tools, tract and torch-to-nnef.

standard  every standard operation, against Khronos' two interpreters
tract     ONNX operators and models as tract converts them, against ONNX Runtime and the models' own results
pulse     models that tract has pulsed, against tract, with the state carried
torch     PyTorch modules as torch-to-nnef writes them, against PyTorch
export    `cook --to nnef` of the models, read by Khronos' parser and run in tract and in Jink
"""

import argparse
import importlib
import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cases

GENERATORS = {"standard": "standard_cases", "tract": "tract_cases", "pulse": "pulse_cases", "torch": "torch_cases"}


def check_suite(suite: str, folder: Path, programs: Path, models: list[Path]) -> bool:
    jobs: dict[str, Callable[[], list[str]]]
    if suite == "export":
        round_trip = importlib.import_module("round_trip")
        jobs = {model.name: partial(round_trip.check, model, folder / model.name, programs) for model in models}
    else:
        generator = importlib.import_module(GENERATORS[suite])
        if not folder.exists():
            generator.generate(folder, models)
        check = generator.check if suite == "pulse" else cases.check
        found = sorted(folder.glob("*/case.json"))
        jobs = {case.parent.name: partial(check, case.parent, programs) for case in found}
    failed = 0
    for name, job in jobs.items():
        try:
            for remark in job():
                print(f"note {suite}/{name}: {remark}")
        except cases.MismatchError as error:
            failed += 1
            print(f"FAIL {suite}/{name}: {error}")
    print(f"{suite}: {len(jobs) - failed} passed, {failed} failed")
    return failed == 0 and bool(jobs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="+", choices=[*GENERATORS, "export"])
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="where cook and jink are")
    parser.add_argument("--models", type=Path, help="a folder of ONNX cases, each with a case.json")
    parser.add_argument("--keep", type=Path, help="generate the cases here, or use those that are here already")
    arguments = parser.parse_args()
    os.environ["RUST_BACKTRACE"] = "0"
    found = sorted(arguments.models.rglob("case.json")) if arguments.models else []
    models = [case.parent for case in found if (case.parent / "model.onnx").exists()]
    with tempfile.TemporaryDirectory() as scratch:
        root = arguments.keep or Path(scratch)
        passed = [check_suite(suite, root / suite, arguments.bin.resolve(), models) for suite in arguments.suites]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
