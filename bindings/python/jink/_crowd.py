"""Agents that share a model."""

import math
import threading
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._model import Model
from ._tensor import Array, Tensor, as_array, as_bytes, find


def as_row(tensor: Tensor, value: ArrayLike) -> Array:
    """One agent's observation in the shape of a row. It is checked here, so that a bad one asks for nothing."""
    if tensor.state_partner is not None or tensor.noise:
        raise ValueError(f"{tensor.name!r} is state or noise, which the crowd fills in")
    row = array = as_array(tensor, value)
    if tensor.batch_axis is not None and array.ndim == len(tensor.agent_shape) < len(tensor.row_shape):
        row = np.expand_dims(array, tensor.batch_axis)
    fits = row.shape == tensor.fitted_to(row.shape).row_shape
    if not fits or any(given > most for given, most in zip(row.shape, tensor.row_shape, strict=True)):
        needs = f"{'at most ' if tensor.varies else ''}{list(tensor.agent_shape)}"
        raise ValueError(f"{tensor.name!r} has shape {list(array.shape)}, and an agent needs {needs}")
    return row


class Crowd:
    """Up to `capacity` agents, each with a 64-bit id and its own recurrent state and noise, as in the game.

    An agent's actions depend only on the model, `seed`, its id and its own observations so far.
    """

    def __init__(self, model: Model, capacity: int, *, seed: int = 0, noise: bool = True) -> None:
        self._model = model
        self._crowd = _native.Crowd(model._model, capacity, seed, noise)
        self._lock = threading.Lock()  # A run lets go of the GIL, and a crowd serves one thread at a time.

    @property
    def agents(self) -> list[int]:
        """The ids, ascending."""
        with self._lock:
            return self._crowd.ids()

    def add(self, agent: int) -> None:
        """Adds an agent, whose state is zero."""
        with self._lock:
            self._crowd.add(agent)

    def remove(self, agent: int) -> None:
        """Removes an agent."""
        with self._lock:
            self._crowd.remove(agent)

    def reset(self, agent: int | None = None) -> None:
        """Zeroes the state of one agent, or of all, as for a new episode."""
        with self._lock:
            self._crowd.reset(agent)

    def truncate_cache(self, agent: int, tokens: int) -> None:
        """Cuts the agent's cache back to its first `tokens` tokens."""
        with self._lock:
            self._crowd.truncate_cache(agent, tokens)

    def copy_state(self, source: int, target: int) -> None:
        """Gives one agent the state of another, such as the cache of a shared prompt."""
        with self._lock:
            self._crowd.copy_state(source, target)

    def observe(self, agent: int, observations: Mapping[str, ArrayLike]) -> None:
        """Asks for the agent to be run. Each observation is one row, with or without its batch axis."""
        inputs = self._model.get_inputs()
        rows: dict[int, Array] = {}
        for name, value in observations.items():
            index = find(inputs, name, "input")
            rows[index] = as_row(inputs[index], value)
        with self._lock:
            for index, row in rows.items():
                self._crowd.observe(agent, index, row.shape, as_bytes(row))
            if not rows:
                self._crowd.ask(agent)

    def run(self) -> None:
        """Runs every agent that has asked, without the GIL.

        If some agents cannot be answered, the others are, and then `jink.Error` names one. `failure` finds the rest.
        """
        with self._lock:
            self._crowd.run(self._model._pool)

    def failure(self, agent: int) -> str | None:
        """Why the agent's latest request could not be answered, in a few words, or None."""
        with self._lock:
            return self._crowd.failure(agent)

    def read(self, agent: int, output_name: str) -> Array:
        """One output of the agent's latest run, at its actual size and without its batch axis."""
        with self._lock:
            outputs = self._model.get_outputs()
            index = find(outputs, output_name, "output")
            tensor = outputs[index].with_row_shape(self._crowd.output_shape(agent, index))
            result = np.empty(math.prod(tensor.row_shape), tensor.dtype)
            self._crowd.read(agent, index, result.view(np.uint8))
        return result.reshape(tensor.agent_shape)

    def save(self, agent: int | None = None) -> bytes:
        """A snapshot of one agent, or of all: the same bytes that the game would save."""
        with self._lock:
            return self._crowd.save(agent)

    def restore(self, snapshot: bytes, agent: int | None = None) -> None:
        """Takes one agent's state and actions from a snapshot, or replaces all the agents by the snapshot's."""
        with self._lock:
            self._crowd.restore(np.frombuffer(snapshot, np.uint8), agent)

    def reload(self, model: Model) -> None:
        """Swaps in a model with the same inputs, and keeps every agent's state."""
        with self._lock:
            self._crowd.reload(model._model)
            self._model = model
