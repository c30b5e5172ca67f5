"""From an ONNX or NNEF model to a cooked file."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._tensor import DTYPES, as_bytes

Source = str | os.PathLike[str] | bytes
Sizes = int | tuple[int, int]  # One size, or the least and the most.

BATCH = -1  # JINK_BATCH.
WEIGHTS = ("f32", "f16", "int8", "int4")  # In the order of jink_weights.
PRECISIONS = ("f32", "int16", "int8", "auto")  # In the order of jink_precision.


def _range_of(sizes: Sizes) -> tuple[int, int]:
    return (sizes[0], sizes[1]) if isinstance(sizes, Sequence) else (sizes, sizes)


def _tensors_of(arrays: Mapping[str, ArrayLike]) -> dict[str, tuple[int, list[int], NDArray[np.uint8]]]:
    values = {name: np.asarray(value) for name, value in arrays.items()}
    for name, value in values.items():
        if value.dtype not in DTYPES:
            raise TypeError(f"{name!r} cannot be given a value of type {value.dtype}")
    return {name: (DTYPES.index(value.dtype), list(value.shape), as_bytes(value)) for name, value in values.items()}


def cook(
    source: Source,
    output: str | os.PathLike[str] | None = None,
    *,
    batch: Sequence[int] = (),
    shapes: Mapping[str, Sequence[int | str]] | None = None,
    dims: Mapping[str, Sizes] | None = None,
    bound: int = 0,
    stream: tuple[str, Sizes] | None = None,
    freeze: Mapping[str, ArrayLike] | None = None,
    outputs: Sequence[str] = (),
    state: Mapping[str, str] | None = None,
    keep_state: bool = False,
    noise: Sequence[str] = (),
    weights: Literal["f32", "f16", "int8", "int4"] = "f32",
    precision: Literal["f32", "int16", "int8", "auto"] = "f32",
    max_error: float | None = None,
    inputs: Mapping[str, ArrayLike] | ArrayLike | None = None,
    report: Callable[[str], object] | None = None,
    winograd: bool = True,
    strip_names: bool = False,
    files: Mapping[str, bytes] | None = None,
) -> bytes:
    """Cooks a model, from its path or its bytes, and returns what the `cook` program would write.

    With `output` the result also replaces that file, atomically. The options are the program's flags. `state` maps
    each output to the input that it feeds. `files` holds the external data of a model that is given as bytes.
    `dims={"time": (1, 128)}` is `--dim time=1..128`, and `stream=("time", 64)` is `--stream time=64`.

    `inputs` is `--input`: the arrays to measure the error of `weights` and `precision` on. `report`, such as `print`,
    is given each layer's precision and each output's error.
    """
    if weights not in WEIGHTS:
        raise ValueError(f"weights must be one of {', '.join(WEIGHTS)}")
    if precision not in PRECISIONS:
        raise ValueError(f"precision must be one of {', '.join(PRECISIONS)}")
    if max_error is not None and not max_error > 0:
        raise ValueError("max_error must be above 0")
    recipe = _native.Recipe()
    recipe.batch = list(batch)
    shapes = shapes or {}
    recipe.shapes = {name: [BATCH if isinstance(n, str) else n for n in shape] for name, shape in shapes.items()}
    recipe.axis_names = [
        (name, axis, n)
        for name, shape in shapes.items()
        for axis, n in enumerate(shape)
        if isinstance(n, str) and n != "N"
    ]
    recipe.dims = {name: _range_of(sizes) for name, sizes in (dims or {}).items()}
    recipe.bound = bound
    recipe.stream = None if stream is None else (stream[0], _range_of(stream[1]))
    recipe.frozen = _tensors_of(freeze or {})
    recipe.outputs, recipe.noise = outputs, noise
    recipe.state = dict(state or {})
    recipe.keep_state = keep_state
    recipe.weights = WEIGHTS.index(weights)
    recipe.precision = PRECISIONS.index(precision)
    recipe.max_error = max_error or 0
    recipe.measure_error = report is not None
    if inputs is not None:
        recipe.samples = _tensors_of(inputs if isinstance(inputs, Mapping) else {"": inputs})
    recipe.winograd = winograd
    recipe.strip_names = strip_names
    if files is not None:
        recipe.files = {name: np.frombuffer(data, np.uint8) for name, data in files.items()}
    model = np.frombuffer(source, np.uint8) if isinstance(source, bytes) else os.fspath(source)
    cooked = _native.cook(model, recipe, None if output is None else os.fspath(output))
    if report is not None:
        report(recipe.accuracy)
    return cooked
