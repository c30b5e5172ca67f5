"""Jink: cook a model, and run it with the very bits that the game will compute."""

from ._cook import cook
from ._crowd import Crowd
from ._model import Length, Model
from ._native import Error
from ._native import version as _version
from ._tensor import Tensor

__all__ = ["Crowd", "Error", "Length", "Model", "Tensor", "__version__", "cook"]
__version__ = _version()
