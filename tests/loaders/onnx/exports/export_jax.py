#!/usr/bin/env python3
"""usage: export_jax.py FOLDER. Exports Flax modules and JAX functions with jax2onnx."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cases
import jax
import jax2onnx
from flax import nnx
from jax import lax
from jax import numpy as jnp

Model = tuple[tuple[int, ...], Callable[[Any], Any]]  # The shape of one row, and a function of a batch.

VECTOR, SERIES, IMAGE = (6,), (5, 4), (6, 6, 2)


def modules() -> dict[str, Model]:
    rngs = nnx.Rngs(0)
    first, second = nnx.Linear(6, 8, rngs=rngs), nnx.Linear(8, 4, rngs=rngs)
    convolution = nnx.Conv(2, 4, (3, 3), 2, rngs=rngs)
    embedding = nnx.Embed(6, 3, rngs=rngs)
    return {
        "mlp": (VECTOR, lambda x: second(nnx.relu(first(x)))),
        "squashed_policy": (VECTOR, lambda x: jnp.tanh(jnp.split(second(nnx.swish(first(x))), 2, -1)[0])),
        "cnn": (IMAGE, lambda x: nnx.avg_pool(nnx.gelu(convolution(x)), window_shape=(2, 2)).reshape(x.shape[0], -1)),
        "max_pool": (IMAGE, lambda x: nnx.max_pool(x, window_shape=(3, 3), strides=(2, 2), padding="SAME")),
        "causal_convolution": (SERIES, nnx.Conv(4, 3, (2,), padding="CAUSAL", rngs=rngs)),
        "transposed": (IMAGE, nnx.ConvTranspose(2, 2, (3, 3), (2, 2), rngs=rngs)),
        "layer_norm": (SERIES, nnx.LayerNorm(4, rngs=rngs)),
        "rms_norm": (SERIES, nnx.RMSNorm(4, rngs=rngs)),
        "group_norm": (IMAGE, nnx.GroupNorm(2, 2, rngs=rngs)),
        "batch_norm": (IMAGE, nnx.BatchNorm(2, use_running_average=True, rngs=rngs)),
        "attention": (SERIES, nnx.MultiHeadAttention(2, 4, decode=False, rngs=rngs)),
        "general_linear": (SERIES, nnx.LinearGeneral((5, 4), 3, axis=(1, 2), rngs=rngs)),
        "embedding": (VECTOR, lambda x: embedding(jnp.argmax(x, 1))),
    }


def recurrence(x: Any) -> Any:
    def step(hidden: Any, now: Any) -> Any:
        return jnp.tanh(hidden * 0.5 + now), hidden

    return lax.scan(step, jnp.zeros_like(x[:, 0]), x.swapaxes(0, 1))[1].swapaxes(0, 1)


def functions() -> dict[str, Model]:
    return {
        "activations": (VECTOR, lambda x: jax.nn.log_softmax(jax.nn.elu(x) + jax.nn.softplus(x) * jax.nn.sigmoid(x))),
        "standardize": (VECTOR, lambda x: jnp.clip((x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True), -1, 1)),
        "norms": (SERIES, lambda x: jnp.linalg.norm(x, axis=2) + jax.nn.logsumexp(x, 2)),
        "einsum": (SERIES, lambda x: jnp.einsum("bik,bjk->bij", x, x)),
        "one_hot": (VECTOR, lambda x: jax.nn.one_hot(jnp.argmin(x, 1), 6)),
        "take_along_axis": (VECTOR, lambda x: jnp.take_along_axis(x, jnp.argmax(x, 1)[:, None], 1)),
        "sort": (VECTOR, lambda x: jnp.sort(x, 1)[:, :2] + lax.top_k(x, 2)[0]),
        "running_sum": (SERIES, lambda x: jnp.cumsum(jnp.flip(x, 1), axis=1)),
        "rolled": (SERIES, lambda x: jnp.concatenate([jnp.roll(x, 1, 1), jnp.pad(x, ((0, 0), (0, 0), (1, 0)))], 2)),
        "tiled": (VECTOR, lambda x: jnp.stack([jnp.tile(x, (1, 2)), jnp.repeat(x, 2, 1)], 1)),
        "assignment": (VECTOR, lambda x: x.at[:, 1].set(0.0).at[:, 2:4].add(1.0)),
        "angles": (VECTOR, lambda x: jnp.where(x > 0, jnp.arctan2(x, 1 - x), jnp.sign(x) * jnp.sqrt(jnp.abs(x)))),
        "resize": (IMAGE, lambda x: jax.image.resize(x, (x.shape[0], 12, 12, 2), "linear")),
        "vmap": (SERIES, jax.vmap(lambda row: row.T @ row)),
        "scan": (SERIES, recurrence),
        "counted_loop": (VECTOR, lambda x: lax.fori_loop(0, 12, lambda _, y: jnp.sin(y) + 0.1, x)),
        "causal_attention": ((5, 2, 2), lambda x: jax.nn.dot_product_attention(x, x, x, is_causal=True)),
    }


def export(function: Callable[[Any], Any], shape: tuple[int | str, ...], path: Path) -> None:
    path.write_bytes(jax2onnx.to_onnx(function, [shape], input_names=["x"]).SerializeToString())


def main() -> None:
    folder = cases.start()
    for name, (shape, function) in (modules() | functions()).items():
        for batch, rows in cases.batches():
            declared = ("B" if batch == "open" else 1, *shape)
            inputs = {"x": cases.random_floats((rows, *shape))}
            cases.add(folder / f"jax-{name}-{batch}.onnx", partial(export, function, declared), inputs)


if __name__ == "__main__":
    main()
