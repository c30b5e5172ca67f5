"""Runs clang-tidy in parallel, skipping each file that has passed with the same text, headers, flags and checks."""

import argparse
import functools
import hashlib
import itertools
import json
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from includes import ROOT, included_files

CLANG_TIDY = "clang-tidy-22"
SETTINGS = ROOT / ".clang-tidy"

# These include other engines' headers, so they are checked only where the build has found them.
NEED_PEERS = (ROOT / "bench/peers/engines", ROOT / "bench/peers/libraries")

# Sources for another system than this one, by a word in their path. Zig's package supplies that system's headers.
FOREIGN_TARGETS = {
    "neon": "aarch64-linux-gnu",
    "windows": "x86_64-windows-gnu",
    "macos": "aarch64-macos",
    "wasm": "wasm32-wasi",
    "web": "wasm32-wasi",
}


@functools.cache
def flags_for_target(target: str) -> list[str]:
    """What makes Clang read a file as Zig's C++ compiler would for `target`."""
    command = [sys.executable, "-m", "ziglang", "c++", "-target", target, "-###", "-c", str(ROOT / "linalg/neon.cpp")]
    with tempfile.TemporaryDirectory() as folder:  # It leaves an empty object file behind.
        report = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False).stderr
    words = shlex.split(next(line for line in report.splitlines() if '"-cc1"' in line))
    pairs = list(itertools.pairwise(words))
    flags = [option + value for option, value in pairs if option in ("-isystem", "-D")]
    if target.startswith("wasm"):
        flags += ["-msimd128", "-mrelaxed-simd", "-fno-exceptions"]
    return [f"--target={dict(pairs)['-triple']}", "-nostdinc", *flags, "-idirafter/usr/include"]


def foreign_flags(file: Path) -> list[str]:
    """Nothing for a file that this system builds."""
    words = re.split(r"[/_.]", file.relative_to(ROOT).as_posix())
    return [flag for word in words if word in FOREIGN_TARGETS for flag in flags_for_target(FOREIGN_TARGETS[word])]


def with_headers(file: Path, folders: list[Path]) -> set[Path]:
    """`file` and all of the project's headers that it reaches."""
    found, waiting = {file}, [file]
    while waiting:
        fresh = set(included_files(waiting.pop(), folders)) - found
        found |= fresh
        waiting += fresh
    return found


class Tidy:
    """clang-tidy with one build folder's flags. A file that the folder does not build borrows a neighbour's.

    Sources that the build compiles as one are checked as one, since most of the time goes to the headers they share.
    """

    def __init__(self, build: Path, cache: Path) -> None:
        self.build, self.cache = build, cache
        entries = json.loads((build / "compile_commands.json").read_text(encoding="utf-8"))
        self.commands: dict[Path, str] = {Path(entry["file"]): entry["command"] for entry in entries}
        self.joined = {
            source: unit for unit in self.commands if unit.parent.name == "Unity" for source in included_files(unit, [])
        }
        self.version = subprocess.check_output([CLANG_TIDY, "--version"], text=True).splitlines()[0]
        cache.mkdir(parents=True, exist_ok=True)

    def inputs(self, file: Path) -> set[Path]:
        """The files whose text decides the result for `file`."""
        folders = [ROOT, ROOT / "engine/include", self.build / "generated"]
        return with_headers(file, folders) | {SETTINGS}

    def check(self, file: Path) -> list[str]:
        """The findings in `file` and its headers."""
        flags = self.commands.get(file, str(file)).replace(str(ROOT), "")
        digest = hashlib.sha256((self.version + flags).encode())
        for path in sorted(self.inputs(file)):
            digest.update(path.read_bytes().replace(bytes(ROOT), b""))
        passed = self.cache / digest.hexdigest()
        if passed.exists():
            return []
        # Warnings are left to the compiler that builds: a newer Clang also warns inside the standard library.
        command = [CLANG_TIDY, "--quiet", "--extra-arg=-Wno-error", "-p", str(self.build), str(file)]
        if file.parent.name == "Unity":
            command.append("--checks=-bugprone-suspicious-include")
        if foreign := foreign_flags(file):
            command += ["--", "-xc++", "-std=c++20", f"-I{ROOT}", f"-I{ROOT}/engine/include", *foreign]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode == 0:
            passed.touch()
            return []
        report = (result.stdout or f"{file}: {result.stderr}").replace(f"{ROOT}/", "")
        return [finding for finding in re.split(r"(?m)^(?=\S+: error: )", report) if finding]


def main() -> int:
    """Prints each finding once, however many files include its header."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()

    tidy = Tidy(arguments.build.resolve(), arguments.cache)
    named = [file.resolve() for file in arguments.files]
    named = [file for file in named if file in tidy.commands or file.parent not in NEED_PEERS]
    sources = sorted({tidy.joined.get(file, file) for file in named if file.suffix in (".c", ".cpp")})
    covered = {path for file in sources for path in tidy.inputs(file)}
    files = sources + [header for header in named if header not in covered]

    seen: set[str] = set()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for findings in pool.map(tidy.check, files):
            print(*(finding for finding in findings if finding not in seen), sep="", end="", flush=True)
            seen.update(findings)
    print(f"{len(files)} units, {len(seen)} findings")
    return 1 if seen else 0


if __name__ == "__main__":
    sys.exit(main())
