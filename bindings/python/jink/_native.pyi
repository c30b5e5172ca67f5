from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

_Bytes: TypeAlias = NDArray[np.uint8]

class Error(RuntimeError): ...

def version() -> str: ...
def is_cooked(start: _Bytes, /) -> bool: ...
def cook(source: str | _Bytes, recipe: Recipe, output: str | None) -> bytes: ...

class Recipe:
    batch: Sequence[int]
    shapes: dict[str, list[int]]
    axis_names: list[tuple[str, int, str]]
    dims: dict[str, tuple[int, int]]
    bound: int
    stream: tuple[str, tuple[int, int]] | None
    frozen: dict[str, tuple[int, list[int], _Bytes]]
    outputs: Sequence[str]
    state: dict[str, str]
    noise: Sequence[str]
    files: dict[str, _Bytes] | None
    weights: int
    precision: int
    max_error: float
    measure_error: bool
    keep_state: bool
    samples: dict[str, tuple[int, list[int], _Bytes]]
    accuracy: str
    winograd: bool
    strip_names: bool

class Tensor:
    name: str
    type: int
    shape: list[int]
    shared: bool
    batch_axis: int | None
    state_partner: int | None
    noise: bool
    kept: bool
    computed: bool
    dimensions: list[str | None]

class Length:
    name: str
    min: int
    max: int
    computed: bool

class Model:
    def __init__(self, cooked: _Bytes, isa: str, /) -> None: ...
    def infer_lengths(self, shapes: Sequence[Sequence[int] | None], /) -> list[int]: ...
    def output_shape(self, output: int, lengths: Sequence[int], /) -> list[int]: ...
    inputs: list[Tensor]
    outputs: list[Tensor]
    lengths: list[Length]
    metadata: dict[str, str]
    fingerprint: int
    isa: str

class Pool:
    def __init__(self, threads: int, /) -> None: ...

class Runner:
    def __init__(self, model: Model, /) -> None: ...
    def run(
        self,
        rows: int,
        lengths: Sequence[int],
        inputs: list[_Bytes | None],
        outputs: list[_Bytes | None],
        seed: int,
        keys: NDArray[np.uint64] | None,
        ticks: NDArray[np.uint64] | None,
        noise: bool,
        pool: Pool | None,
    ) -> list[int]: ...

class Crowd:
    def __init__(self, model: Model, capacity: int, seed: int, noise: bool, /) -> None: ...
    def reload(self, model: Model, /) -> None: ...
    def add(self, agent: int, /) -> None: ...
    def remove(self, agent: int, /) -> None: ...
    def reset(self, agent: int | None) -> None: ...
    def truncate_cache(self, agent: int, tokens: int, /) -> None: ...
    def copy_state(self, source: int, target: int, /) -> None: ...
    def ids(self) -> list[int]: ...
    def observe(self, agent: int, index: int, shape: Sequence[int], data: _Bytes, /) -> None: ...
    def failure(self, agent: int, /) -> str | None: ...
    def output_shape(self, agent: int, output: int, /) -> list[int]: ...
    def ask(self, agent: int, /) -> None: ...
    def run(self, pool: Pool | None) -> None: ...
    def read(self, agent: int, output: int, data: _Bytes) -> None: ...
    def save(self, agent: int | None) -> bytes: ...
    def restore(self, snapshot: _Bytes, agent: int | None) -> None: ...
