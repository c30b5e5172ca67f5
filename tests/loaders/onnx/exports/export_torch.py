#!/usr/bin/env python3
"""usage: export_torch.py FOLDER. Exports PyTorch modules and Stable-Baselines3 policies with both exporters."""

from functools import partial
from pathlib import Path
from typing import Any

import cases
import policy_models
import torch
import torch_models
from torch_models import Sample

TOKENS = 5  # In the example of a model with a length, which is cooked for up to twice as many.


def example_of(port: torch_models.Port, rows: int) -> Any:
    shape = [{"N": rows, "T": TOKENS}[size] if isinstance(size, str) else size for size in port.shape]
    return torch.randint(port.classes, shape) if port.classes else torch.randn(shape, dtype=port.dtype)


def export(sample: Sample, inputs: dict[str, Any], open_names: str, dynamo: bool, path: Path) -> None:
    axes = [{axis: size for axis, size in enumerate(port.shape) if size in tuple(open_names)} for port in sample.ports]
    if dynamo:
        dimensions = {name: torch.export.Dim(name) for name in open_names}
        shapes = tuple({axis: dimensions[str(name)] for axis, name in each.items()} for each in axes)
        options: dict[str, Any] = {"dynamic_shapes": (shapes,) if any(axes) else None, "verbose": False}
    else:
        options = {"dynamic_axes": dict(zip(inputs, axes, strict=True))}
    torch.onnx.export(
        sample.module, tuple(inputs.values()), str(path), input_names=list(inputs), dynamo=dynamo, **options
    )


def main() -> None:
    folder = cases.start()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    torch.distributions.Distribution.set_default_validate_args(False)  # PyTorch cannot export these checks.
    samples = {f"torch-{name}": sample for name, sample in torch_models.samples().items()}
    samples |= {f"sb3-{name}": sample for name, sample in policy_models.samples().items()}
    for dynamo in (False, True):
        for batch, rows in reversed(cases.batches()):
            for name, sample in samples.items():
                inputs = {f"x{i}": example_of(port, rows) for i, port in enumerate(sample.ports)}
                has_length = any("T" in port.shape for port in sample.ports)
                cases.add(
                    folder / f"{name}-{batch}{'_dynamo' if dynamo else ''}.onnx",
                    partial(export, sample, inputs, "NT" if batch == "open" else "T", dynamo),
                    {key: tensor.numpy() for key, tensor in inputs.items()},
                    flags=["--dim", f"T=1..{2 * TOKENS}"] if has_length else [],
                )


if __name__ == "__main__":
    main()
