"""Agents that share a model."""

import math
import threading
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._model import Model
from ._tensor import Array, as_array, as_bytes, find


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

    def observe(self, agent: int, observations: Mapping[str, ArrayLike]) -> None:
        """Asks for the agent to be run. Each observation is one row, with or without its batch axis."""
        inputs, rows = self._model.get_inputs(), {}
        for name, value in observations.items():
            index = find(inputs, name, "input")
            tensor = inputs[index]
            array = as_array(tensor, value)
            if tensor.state_partner is not None or tensor.noise:
                raise ValueError(f"{name!r} is state or noise, which the crowd fills in")
            if array.shape not in (tensor.row_shape, tensor.agent_shape):
                raise ValueError(
                    f"{name!r} has shape {list(array.shape)}, and an agent needs {list(tensor.agent_shape)}"
                )
            rows[index] = as_bytes(array)
        with self._lock:
            for index, row in rows.items():
                self._crowd.observe(agent, index, row)
            if not rows:
                self._crowd.ask(agent)

    def run(self) -> None:
        """Runs every agent that has asked, without the GIL."""
        with self._lock:
            self._crowd.run(self._model._pool)

    def read(self, agent: int, output_name: str) -> Array:
        """One output of the agent's latest run, without its batch axis."""
        outputs = self._model.get_outputs()
        index = find(outputs, output_name, "output")
        result = np.empty(math.prod(outputs[index].row_shape), outputs[index].dtype)
        with self._lock:
            self._crowd.read(agent, index, result.view(np.uint8))
        return result.reshape(outputs[index].agent_shape)

    def save(self, agent: int | None = None) -> bytes:
        """A snapshot of one agent, or of all: the same bytes that the game would save."""
        with self._lock:
            return self._crowd.save(agent)

    def restore(self, snapshot: bytes, agent: int | None = None) -> None:
        """Takes one agent's state from a snapshot, or replaces all the agents by the snapshot's."""
        with self._lock:
            self._crowd.restore(np.frombuffer(snapshot, np.uint8), agent)

    def reload(self, model: Model) -> None:
        """Swaps in a model with the same inputs, and keeps every agent's state."""
        with self._lock:
            self._crowd.reload(model._model)
            self._model = model
