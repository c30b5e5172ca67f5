"""A case is an exported model, NAME.onnx, with NAME.npz for its inputs and NAME.json for how to check it."""

import json
import logging
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

ROWS = 3  # Of the inputs of a model with an open batch.

Arrays = Mapping[str, Any]


def start() -> Path:
    """Quietens the frameworks, and gives the folder that an exporting script is to fill."""
    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def add(
    path: Path,
    export: Callable[[Path], object],
    inputs: Arrays,
    *,
    flags: Sequence[str] = (),
    tolerance: float = 1e-4,
    row_by_row: bool = False,
    expected: Callable[[], Sequence[Any]] | None = None,
) -> None:
    """Exports a case unless that has been tried before. A framework may fail, and then the case records why.

    `row_by_row` has the reference run each row alone. `expected` gives the framework's own outputs, which serve where
    the file is not valid ONNX and ONNX Runtime refuses it.
    """
    if path.with_suffix(".json").exists():
        return
    case: dict[str, Any] = {"flags": list(flags), "tolerance": tolerance, "row_by_row": row_by_row}
    try:
        export(path)
        np.savez(path.with_suffix(".npz"), allow_pickle=False, **inputs)
        if expected:
            np.savez(path.with_suffix(".expected.npz"), *expected())
    except Exception as error:  # Exporters raise all kinds.
        case = {"not_exported": f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"}
    path.with_suffix(".json").write_text(json.dumps(case))


def batches() -> list[tuple[str, int]]:
    """How each model is exported: the end of its file's name, and the rows of its inputs."""
    return [("one", 1), ("open", ROWS)]


def random_floats(shape: Sequence[int], seed: int = 0) -> Any:
    return np.random.default_rng(seed).standard_normal(tuple(shape), np.float32)
