#!/usr/bin/env python3
"""Run ONNX's own node tests through `cook` and `jink run`. Needs no Python packages.

Every case whose tensors are plain must pass, or be in node_exceptions.txt. A case counts as "frozen" if `cook` refuses
it, and it passes only where `jink run` has the inputs at hand and makes constants of those that decide a shape.
"""

import argparse
import ast
import fnmatch
import math
import os
import struct
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

# ONNX's element types, as NumPy describes them and as `struct` does.
TYPES = {1: "<f4", 2: "|u1", 3: "|i1", 4: "<u2", 5: "<i2", 6: "<i4", 7: "<i8", 9: "|b1", 10: "<f2", 11: "<f8"}
TYPES |= {12: "<u4", 13: "<u8"}
CODES = dict(zip(TYPES.values(), "fBbHhiq?edIQ", strict=True))


class Array(NamedTuple):
    type: str
    shape: tuple[int, ...]
    data: bytes

    def numbers(self) -> tuple[float, ...]:
        return struct.unpack(f"<{math.prod(self.shape)}{CODES[self.type]}", self.data)


def read_varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


def read_fields(message: bytes) -> dict[int, list[Any]]:
    """A protobuf message's fields by number: integers for varints, and bytes for the rest."""
    fields: dict[int, list[Any]] = defaultdict(list)
    at = 0
    while at < len(message):
        tag, at = read_varint(message, at)
        if tag & 7 == 0:
            value, at = read_varint(message, at)
            fields[tag >> 3].append(value)
            continue
        size, at = read_varint(message, at) if tag & 7 == 2 else (8 if tag & 7 == 1 else 4, at)
        fields[tag >> 3].append(message[at : at + size])
        at += size
    return fields


def read_tensor(path: Path) -> Array:
    fields = read_fields(path.read_bytes())
    element = TYPES[fields[2][0]]
    data = b"".join(fields[9] + fields[4] + fields[10])
    packed, at, width = b"".join(fields[5] + fields[7] + fields[11]), 0, int(element[2])
    while at < len(packed):
        value, at = read_varint(packed, at)
        data += value.to_bytes(10, "little")[:width]
    return Array(element, tuple(fields[1]), data)


def read_ports(model: Path) -> tuple[list[str], list[str]] | None:
    """The names of the inputs and of the outputs, if all are plain tensors."""
    graph = read_fields(read_fields(model.read_bytes())[7][0])
    inputs, outputs = ([read_fields(port) for port in graph[number]] for number in (11, 12))
    for port in inputs + outputs:
        tensor_type = read_fields(port[2][0])[1]
        if not tensor_type or read_fields(tensor_type[0])[1][0] not in TYPES:
            return None
    return [port[1][0].decode() for port in inputs], [port[1][0].decode() for port in outputs]


def write_npz(path: Path, arrays: dict[str, Array]) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in arrays.items():
            header = repr({"descr": array.type, "fortran_order": False, "shape": array.shape}).encode() + b"\n"
            archive.writestr(f"{name}.npy", b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + array.data)


def read_npz(path: Path) -> dict[str, Array]:
    arrays = {}
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            data = archive.read(name)
            end = 10 + struct.unpack_from("<H", data, 8)[0]
            header = ast.literal_eval(data[10:end].decode())
            arrays[name.removesuffix(".npy")] = Array(header["descr"], header["shape"], data[end:])
    return arrays


def difference(got: Array, want: Array) -> str | None:
    """ONNX's relative tolerance, with an absolute one of a few roundings at the size of the largest element."""
    if (got.type, got.shape) != (want.type, want.shape):
        return f"{got.type} {got.shape}, expected {want.type} {want.shape}"
    wanted = want.numbers()
    relative, rounding = {"<f2": (1e-3, 1e-3), "<f4": (1e-3, 5e-7), "<f8": (1e-3, 1e-15)}.get(want.type, (0, 0))
    absolute = rounding * max((abs(number) for number in wanted if abs(number) < 1e6), default=0) + 1e-4 * relative
    for index, (a, b) in enumerate(zip(got.numbers(), wanted, strict=True)):
        close = math.isfinite(b) and abs(a - b) <= absolute + relative * abs(b)
        if not (a == b or close or (math.isnan(a) and math.isnan(b))):
            return f"element {index} is {a}, expected {b}"
    return None


def checksum(arrays: list[Array]) -> float:
    """One number that changes with any element and with their order. Infinities count as 10."""
    numbers = [number for array in arrays for number in array.numbers()]
    return sum((math.copysign(10, x) if math.isinf(x) else x) * math.sin(i + 1) for i, x in enumerate(numbers))


def call(*command: str | Path) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=120, check=False)
    if done.returncode < 0 or (done.returncode > 0 and not done.stderr):
        raise ChildProcessError(f"{command[0]} ended with status {done.returncode}, and no message")
    return done


def judge_draws(draw: Callable[[int], Array], chances: list[float]) -> str | None:
    """Over many seeds, each element must be 1 about as often as its chance says, and otherwise 0."""
    seeds = 64
    draws = [draw(seed).numbers() for seed in range(seeds)]
    for index, (chance, *drawn) in enumerate(zip(chances, *draws, strict=True)):
        if set(drawn) - {0, 1} or abs(sum(drawn) - seeds * chance) > 4 * math.sqrt(seeds * chance * (1 - chance)) + 1:
            return f"element {index} has the chance {chance}, and its {seeds} draws add up to {sum(drawn)}"
    return None


def run_case(jink: Path, case: Path, exception: list[str], scratch: Path) -> tuple[str, str]:
    """The verdict, and what explains it. `exception` is the case's line in node_exceptions.txt, without the pattern."""
    model, data = case / "model.onnx", case / "test_data_set_0"
    ports = read_ports(model)
    if ports is None:
        return "not plain", ""
    inputs, wanted = (
        {name: read_tensor(data / f"{kind}_{i}.pb") for i, name in enumerate(names)}
        for kind, names in zip(("input", "output"), ports, strict=True)
    )
    cooked, given, saved = scratch / "model.jink", scratch / "in.npz", scratch / "out.npz"
    write_npz(given, inputs)
    cooks = call(jink.with_stem("cook"), model, "-o", cooked).returncode == 0
    run: list[str | Path] = [jink, "run", cooked if cooks else model, "--input", given, "--save", saved]
    if (done := call(*run)).returncode != 0:
        return "refused" if exception == ["refused"] else "failed", " ".join(done.stderr.split())
    got = read_npz(saved)
    if [(name, *array[:2]) for name, array in got.items()] != [(name, *array[:2]) for name, array in wanted.items()]:
        return "failed", f"its outputs are {[(name, *array[:2]) for name, array in got.items()]}"

    def draw(seed: int) -> Array:
        call(*run, "--seed", str(seed))
        return next(iter(read_npz(saved).values()))

    match exception:
        case ["refused"]:
            return "failed", "it is listed as refused, and it runs"
        case ["drawn", *opposite]:
            problem = judge_draws(draw, [1 - p if opposite else p for p in next(iter(inputs.values())).numbers()])
        case ["disputed", right]:
            found = checksum(list(got.values()))
            problem = None if abs(found - float(right)) < 1e-3 else f"its checksum is {found}, not {right}"
        case _:
            problem = next(filter(None, (difference(got[name], want) for name, want in wanted.items())), None)
    if problem:
        return "failed", problem
    return exception[0] if exception else "passed" if cooks else "frozen", ""


def find_exception(case: str) -> list[str]:
    for line in Path(__file__).with_name("node_exceptions.txt").read_text().splitlines():
        if line and not line.startswith("#"):
            pattern, *exception = line.split()
            if fnmatch.fnmatchcase(case, f"test_{pattern}"):
                return exception
    return []


def judge(jink: Path, case: Path) -> tuple[str, str]:
    with tempfile.TemporaryDirectory() as scratch:
        try:
            return run_case(jink, case, find_exception(case.name), Path(scratch))
        except ChildProcessError as error:
            return "failed", str(error)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jink", type=Path, help="the jink program, with cook beside it")
    parser.add_argument("cases", type=Path, nargs="?", help="the cases' folder (default: the onnx package's)")
    parser.add_argument("--only", default="*", help="a pattern for the names of the cases to run")
    parser.add_argument("--at-least", type=int, default=1, help="how many must pass, frozen or not")
    args = parser.parse_args()
    folders = [args.cases] if args.cases else [Path(path, "onnx/backend/test/data/node") for path in sys.path]
    cases = sorted(model.parent for folder in folders for model in folder.glob(f"{args.only}/model.onnx"))
    if not cases:
        sys.exit("ONNX's node tests were not found. Install libonnx-testdata, or set JINK_ONNX_NODE_TESTS in CMake.")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda case: judge(args.jink.absolute(), case), cases))

    for case, (verdict, detail) in zip(cases, results, strict=True):
        if verdict == "failed":
            print(f"{case.name}: {detail}")
    counts = Counter(verdict for verdict, _ in results)
    kinds = ("passed", "frozen", "drawn", "disputed", "refused", "failed", "not plain")
    print(", ".join(f"{counts[kind]} {kind}" for kind in kinds))
    return int(counts["failed"] > 0 or counts["passed"] + counts["frozen"] < args.at_least)


if __name__ == "__main__":
    sys.exit(main())
