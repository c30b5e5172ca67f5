"""Inputs and outputs, and the mapping between a batched array and the rows that Jink works on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native

Array = NDArray[Any]

# In the order of jink_type.
DTYPES = tuple(np.dtype(code) for code in ("f4", "f2", "f8", "?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"))


def as_bytes(array: Array) -> NDArray[np.uint8]:
    """The elements' bytes in row-major order."""
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)


@dataclass(frozen=True)
class Tensor:
    """An input or an output of a model."""

    name: str
    dtype: np.dtype[Any]
    row_shape: tuple[int, ...]
    """The shape in a run of one row. An axis that varies has its largest size."""
    dimensions: tuple[str | None, ...]
    """For each axis that varies, its formula in the model's lengths. None for a fixed one."""
    computed: bool
    """Whether the data decide this output's shape, so that each row has its own."""
    batch_axis: int | None
    """The axis along which rows are joined. Without one, and unless `shared`, rows stack on a new first axis."""
    shared: bool
    """Whether one tensor serves all rows, as with a sample rate."""
    state_partner: str | None
    """For recurrent state: the output that gives this input's next value, or the reverse."""
    noise: bool
    """Whether Jink draws this input when a run leaves it out."""
    kept: bool
    """Whether this is state in Jink's own layout, such as a decoder's cache. All zeros is a fresh start."""

    @property
    def varies(self) -> bool:
        """Whether the shape depends on the model's lengths."""
        return any(self.dimensions)

    @property
    def shape(self) -> list[int | str]:
        """The shape, with "N" for the number of rows, and its formula for an axis that varies."""
        shape: list[int | str] = [name or n for name, n in zip(self.dimensions, self.row_shape, strict=True)]
        if self.batch_axis is not None:
            shape[self.batch_axis] = "N" if shape[self.batch_axis] == 1 else f"{shape[self.batch_axis]}*N"
        return shape

    @property
    def agent_shape(self) -> tuple[int, ...]:
        """The shape of one row, without a batch axis of length 1."""
        axis = self.batch_axis
        if axis is None or self.row_shape[axis] != 1 or self.dimensions[axis]:
            return self.row_shape
        return self.row_shape[:axis] + self.row_shape[axis + 1 :]

    def with_row_shape(self, shape: Sequence[int]) -> "Tensor":
        """This tensor in one particular run."""
        return replace(self, row_shape=tuple(shape))

    def fitted_to(self, shape: Sequence[int]) -> "Tensor":
        """This tensor with each varying axis as long as in `shape`. A shape of the wrong rank changes nothing."""
        if not self.varies:
            return self
        if self.batch_axis is None and len(shape) == len(self.row_shape) + 1:
            shape = shape[1:]
        if len(shape) != len(self.row_shape):
            return self
        axes = zip(self.dimensions, shape, self.row_shape, strict=True)
        return self.with_row_shape([given if name else fixed for name, given, fixed in axes])

    def shape_for(self, rows: int) -> tuple[int, ...]:
        """The shape in a run of `rows` rows."""
        shape, axis = self.row_shape, self.batch_axis
        if axis is not None:
            return (*shape[:axis], rows * shape[axis], *shape[axis + 1 :])
        return shape if self.shared or rows == 1 else (rows, *shape)


def describe(tensors: list[_native.Tensor], partners: list[_native.Tensor]) -> list[Tensor]:
    """`partners` are the tensors on the model's other side."""
    return [
        Tensor(
            name=tensor.name,
            dtype=DTYPES[tensor.type],
            row_shape=tuple(tensor.shape),
            dimensions=tuple(tensor.dimensions),
            computed=tensor.computed,
            batch_axis=tensor.batch_axis,
            shared=tensor.shared,
            state_partner=None if tensor.state_partner is None else partners[tensor.state_partner].name,
            noise=tensor.noise,
            kept=tensor.kept,
        )
        for tensor in tensors
    ]


def find(tensors: list[Tensor], name: str, kind: str) -> int:
    """The index of the tensor with this name."""
    for index, tensor in enumerate(tensors):
        if tensor.name == name:
            return index
    raise ValueError(f"the model has no {kind} {name!r}, only {[tensor.name for tensor in tensors]}")


def as_array(tensor: Tensor, value: ArrayLike) -> Array:
    """Lists and numbers are converted. An array of another type is refused, as converting would hide a copy."""
    if isinstance(value, np.ndarray) and value.dtype != tensor.dtype:
        raise TypeError(f"{tensor.name!r} is {value.dtype}, and the model needs {tensor.dtype}")
    return np.asarray(value, tensor.dtype)


def to_rows(tensor: Tensor, array: Array) -> Array:
    """`array` as [rows, elements]: a view wherever each row is dense in memory, and otherwise a copy."""
    shape, axis = tensor.row_shape, tensor.batch_axis
    if array.shape == shape:
        count = 1
    elif axis is None:
        count = len(array) if array.ndim else 1
    else:
        count = array.shape[axis] // max(shape[axis], 1) if array.ndim > axis else 1
    stack_of_one = axis is None and array.shape == (1, *shape)
    if array.shape != tensor.shape_for(count) and not stack_of_one:
        raise ValueError(f"{tensor.name!r} has shape {list(array.shape)}, and the model needs {tensor.shape}")

    if axis:
        array = array.reshape(math.prod(shape[:axis]), count, math.prod(shape[axis:])).swapaxes(0, 1)
    rows = array.reshape(count, math.prod(shape))
    flags = rows.flags
    dense = flags.c_contiguous or (rows.strides[1] == rows.itemsize and rows.strides[0] >= rows[0].nbytes)
    return rows if dense and flags.aligned else rows.copy()


def from_rows(tensor: Tensor, rows: Array) -> Array:
    """The inverse of `to_rows`."""
    shape, axis, count = tensor.row_shape, tensor.batch_axis, len(rows)
    if axis:
        rows = rows.reshape(count, math.prod(shape[:axis]), math.prod(shape[axis:])).swapaxes(0, 1)
    return rows.reshape(tensor.shape_for(count))


def place_output(tensor: Tensor, count: int, target: Array | None) -> Array:
    """The rows that a run of `count` rows writes an output to: those of `target`, or new ones."""
    if target is None:
        return np.zeros((1 if tensor.shared else count, math.prod(tensor.row_shape)), tensor.dtype)
    if tensor.computed:
        raise ValueError(f"the data decide the shape of {tensor.name!r}, so it cannot be in `out`")
    if not isinstance(target, np.ndarray) or target.shape != tensor.shape_for(count) or not target.flags.writeable:
        raise ValueError(f"out[{tensor.name!r}] must be a writable array of shape {list(tensor.shape_for(count))}")
    return to_rows(tensor, as_array(tensor, target))
