"""Loading and running."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._cook import Source, cook
from ._tensor import Array, Tensor, as_array, describe, find, from_rows, place_output, to_rows


def cooked_bytes(source: Source) -> bytes:
    """A cooked file as it is, and any other model cooked with the default options."""
    if isinstance(source, bytes):
        return source if _native.is_cooked(np.frombuffer(source, np.uint8)) else cook(source)
    path = Path(source)
    return path.read_bytes() if path.is_file() and _native.is_cooked(np.fromfile(path, np.uint8, 8)) else cook(path)


@dataclass(frozen=True)
class Length:
    """A size that changes from run to run, within bounds."""

    name: str
    min: int
    max: int
    computed: bool
    """Whether the model finds it. Otherwise the shapes of the inputs give it."""


class Model:
    """A model that is ready to run, in the manner of `onnxruntime.InferenceSession`. Threads may share it.

    `source` is the path or the bytes of a cooked file, or of a model that cooks without options. `threads` counts the
    caller. Neither it nor `isa` changes an output bit.
    """

    def __init__(
        self, source: Source, *, threads: int = 1, isa: Literal["best", "portable", "avx2", "avx512", "neon"] = "best"
    ) -> None:
        if threads < 1:
            raise ValueError("threads counts the caller, so it is at least 1")
        self._model = _native.Model(np.frombuffer(cooked_bytes(source), np.uint8), isa)
        self._pool = _native.Pool(threads) if threads > 1 else None
        self._inputs = describe(self._model.inputs, self._model.outputs)
        self._outputs = describe(self._model.outputs, self._model.inputs)
        self._idle_runners = [_native.Runner(self._model)]
        self._runs = itertools.count()

    def get_inputs(self) -> list[Tensor]:
        """The inputs, in the model's order."""
        return list(self._inputs)

    def get_outputs(self) -> list[Tensor]:
        """The outputs, in the model's order."""
        return list(self._outputs)

    def get_lengths(self) -> list[Length]:
        """The lengths that the shapes of the inputs and outputs refer to."""
        return [Length(length.name, length.min, length.max, length.computed) for length in self._model.lengths]

    def new_state(self, rows: int = 1) -> dict[str, Array]:
        """Each state input at a fresh start, which is all zeros, for a run of `rows` rows."""
        states = [tensor for tensor in self._inputs if tensor.state_partner is not None]
        return {tensor.name: np.zeros(tensor.shape_for(rows), tensor.dtype) for tensor in states}

    @property
    def metadata(self) -> dict[str, str]:
        """The source's metadata."""
        return self._model.metadata

    @property
    def fingerprint(self) -> int:
        """Equal fingerprints give equal output bits, here and in the game."""
        return self._model.fingerprint

    @property
    def isa(self) -> str:
        """The instruction set in use."""
        return self._model.isa

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, ArrayLike],
        *,
        seed: int = 0,
        keys: ArrayLike | None = None,
        ticks: ArrayLike | None = None,
        noise: bool = True,
        out: Mapping[str, Array] | None = None,
    ) -> list[Any]:
        """Runs as many rows as the inputs hold, without the GIL, and returns the named outputs, or all for None.

        A row's random draws depend on `seed`, its key (by default its index) and its tick (by default the number of
        earlier runs). `noise=False` switches them off. `out` names arrays to write into; a state's may be its input.

        Each result is an array of its actual size. Where the data decide an output's shape, rows may differ, so a run
        of several rows gives a list with an array for each.
        """
        inputs, count, lengths = self._gather(input_feed)
        wanted = [find(self._outputs, name, "output") for name in output_names or ()] or range(len(self._outputs))
        targets = {find(self._outputs, name, "output"): array for name, array in (out or {}).items()}
        written = {*wanted, *targets, *(index for index, tensor in enumerate(self._outputs) if tensor.kept)}
        tensors = {index: self._output_at(index, lengths) for index in written}
        outputs = {index: place_output(tensors[index], count, targets.get(index)) for index in written}

        run_number = next(self._runs)
        try:
            runner = self._idle_runners.pop()
        except IndexError:
            runner = _native.Runner(self._model)
        try:
            row_lengths = runner.run(
                count,
                lengths,
                [None if rows is None else rows.view(np.uint8) for rows in inputs],
                [outputs[index].view(np.uint8) if index in outputs else None for index in range(len(self._outputs))],
                seed,
                None if keys is None else np.ascontiguousarray(keys, np.uint64),
                np.full(count, run_number, np.uint64) if ticks is None else np.ascontiguousarray(ticks, np.uint64),
                noise,
                self._pool,
            )
        finally:
            self._idle_runners.append(runner)

        for index, target in targets.items():
            if not np.may_share_memory(target, outputs[index]):
                target[...] = from_rows(tensors[index], outputs[index])

        def result(index: int) -> Array | list[Array]:
            if tensors[index].computed:
                return self._cut_rows(index, outputs[index], np.reshape(row_lengths, (count, len(lengths))))
            return targets[index] if index in targets else from_rows(tensors[index], outputs[index])

        return [result(index) for index in wanted]

    def _output_at(self, index: int, lengths: list[int]) -> Tensor:
        """The output in a run of these lengths. A computed one stays at its largest."""
        tensor = self._outputs[index]
        if tensor.computed or not tensor.varies:
            return tensor
        return tensor.with_row_shape(self._model.output_shape(index, lengths))

    def _cut_rows(self, index: int, rows: Array, row_lengths: Array) -> Array | list[Array]:
        """Copies what each row of a computed output has filled."""
        shapes = [self._model.output_shape(index, lengths) for lengths in row_lengths[-len(rows) :].tolist()]
        arrays = [row[: math.prod(shape)].reshape(shape).copy() for row, shape in zip(rows, shapes, strict=True)]
        return arrays[0] if len(arrays) == 1 else arrays

    def _gather(self, input_feed: Mapping[str, ArrayLike]) -> tuple[list[Array | None], int, list[int]]:
        """The rows of each input, how many there are, and their lengths."""
        shapes: list[tuple[int, ...] | None] = [None] * len(self._inputs)
        inputs: list[Array | None] = [None] * len(self._inputs)
        counts = {}
        for name, value in input_feed.items():
            index = find(self._inputs, name, "input")
            array = as_array(self._inputs[index], value)
            tensor = self._inputs[index].fitted_to(array.shape)
            inputs[index] = rows = to_rows(tensor, array)
            shapes[index] = tensor.row_shape if tensor.varies else None
            if not tensor.shared:
                counts[name] = len(rows)
        if missing := [tensor.name for tensor in self._inputs if tensor.name not in input_feed and not tensor.noise]:
            raise ValueError(f"the run lacks the inputs {missing}")
        if len(set(counts.values())) > 1:
            raise ValueError(f"the inputs differ in their number of rows: {counts}")
        return inputs, next(iter(counts.values()), 1), self._model.infer_lengths(shapes)
