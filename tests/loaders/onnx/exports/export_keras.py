#!/usr/bin/env python3
"""usage: export_keras.py FOLDER. Exports Keras models and TensorFlow functions with tf2onnx."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cases
import keras
import tensorflow as tf
import tf2onnx
from keras import layers

Model = tuple[tuple[int, ...], Callable[[Any], Any]]  # The shape of one row, and a function of a batch.

VECTOR, SERIES, IMAGE = (6,), (5, 4), (6, 6, 2)


def chain(shape: tuple[int, ...], *stack: Any) -> Model:
    return shape, keras.Sequential([keras.Input(shape), *stack])


def with_itself(shape: tuple[int, ...], layer: Callable[[Any], Any]) -> Model:
    x = keras.Input(shape)
    return shape, keras.Model(x, layer(x))


def as_ids(x: Any) -> Any:
    return tf.cast(tf.minimum(tf.abs(x) * 2, 4), tf.int32)


def dense_models() -> dict[str, Model]:
    names = "elu selu softplus softsign swish hard_sigmoid mish relu6 leaky_relu exponential".split()
    embedding = keras.Sequential([keras.Input(VECTOR, dtype="int32"), layers.Embedding(5, 3), layers.Flatten()])
    return {
        "classifier": chain(VECTOR, layers.Dense(8, "relu"), layers.Dropout(0.5), layers.Dense(3, "softmax")),
        "activations": chain(VECTOR, *map(layers.Activation, names)),
        "gelu": chain(VECTOR, layers.Dense(4, "gelu")),
        "prelu": chain(VECTOR, layers.PReLU("ones"), layers.ReLU(2, 0.1)),
        "batch_norm": chain(VECTOR, layers.Dense(4), layers.BatchNormalization()),
        "layer_norm": chain(SERIES, layers.LayerNormalization(), layers.UnitNormalization()),
        "rescaling": chain(VECTOR, layers.Rescaling(2, 1)),
        "embedding": (VECTOR, lambda x: embedding(as_ids(x))),
        "repeat": chain(VECTOR, layers.RepeatVector(2), layers.Permute((2, 1)), layers.Reshape((3, 4))),
        "einsum_dense": chain(SERIES, layers.EinsumDense("abc,cde->abde", (5, 2, 3), bias_axes="de")),
        "merges": with_itself(
            VECTOR, lambda x: layers.Maximum()([layers.Average()([x, -x * x]), layers.Multiply()([x, x])])
        ),
        "dot": with_itself(SERIES, lambda x: layers.Dot(2, normalize=True)([x, x])),
    }


def image_models() -> dict[str, Model]:
    return {
        "cnn": chain(IMAGE, layers.Conv2D(4, 3, activation="relu"), layers.MaxPooling2D(), layers.Flatten()),
        "strided_same": chain(IMAGE, layers.Conv2D(3, 3, 2, "same"), layers.AveragePooling2D(2, 1, "same")),
        "dilated": chain(IMAGE, layers.Conv2D(3, 3, padding="same", dilation_rate=2), layers.GlobalMaxPooling2D()),
        "depthwise": chain(IMAGE, layers.DepthwiseConv2D(3, depth_multiplier=2), layers.GlobalAveragePooling2D()),
        "separable": chain(IMAGE, layers.SeparableConv2D(3, 3, padding="same"), layers.BatchNormalization()),
        "transposed": chain(IMAGE, layers.Conv2DTranspose(2, 3, 2, "same")),
        "transposed_pointwise": chain(IMAGE, layers.Conv2DTranspose(2, 1, 2, "same")),
        "upsampling": chain(IMAGE, layers.UpSampling2D(), layers.UpSampling2D(interpolation="bilinear")),
        "resizing": chain(IMAGE, layers.Resizing(4, 9), layers.ZeroPadding2D(1), layers.Cropping2D((1, 2))),
        "group_norm": chain(IMAGE, layers.Conv2D(4, 1), layers.GroupNormalization(2)),
        "voxels": chain((4, 4, 4, 1), layers.Conv3D(2, 2), layers.MaxPooling3D()),
    }


def series_models() -> dict[str, Model]:
    return {
        "causal": chain(SERIES, layers.Conv1D(3, 2, padding="causal", dilation_rate=2), layers.MaxPooling1D()),
        "transposed_1d": chain(SERIES, layers.Conv1DTranspose(2, 3, 2), layers.UpSampling1D()),
        "lstm": chain(SERIES, layers.LSTM(3)),
        "gru": chain(SERIES, layers.GRU(3, return_sequences=True)),
        "simple_rnn": chain(SERIES, layers.SimpleRNN(3, go_backwards=True)),
        "bidirectional": chain(SERIES, layers.Bidirectional(layers.LSTM(2, return_sequences=True))),
        "unrolled": chain(SERIES, layers.GRU(3, unroll=True)),
        "masked_lstm": chain(SERIES, layers.Masking(), layers.LSTM(3)),
        "time_distributed": chain(SERIES, layers.TimeDistributed(layers.Dense(2))),
        "attention": with_itself(SERIES, lambda x: layers.MultiHeadAttention(2, 2)(x, x, use_causal_mask=True)),
        "additive_attention": with_itself(SERIES, lambda x: layers.AdditiveAttention()([x, x])),
    }


def functions() -> dict[str, Model]:
    def crop(x: Any) -> Any:
        corner = tf.sigmoid(x[:, 0, 0]) / 2
        return tf.image.crop_and_resize(x, tf.concat([corner, corner + 0.4], 1), tf.range(tf.shape(x)[0]), (3, 3))

    return {
        "best_action": (VECTOR, lambda x: tf.one_hot(tf.argmax(x, 1), 6) * tf.nn.log_softmax(x)),
        "top_k": (VECTOR, lambda x: tf.gather(x * x, tf.math.top_k(x, 2).indices, batch_dims=1)),
        "strided_slices": (SERIES, lambda x: tf.concat([x[:, ::-1, 1:3], x[:, :, None, 0]], 2)),
        "stack": (SERIES, lambda x: tf.stack(tf.unstack(x, axis=2)[::-1], 1)),
        "moments": (SERIES, lambda x: tf.cumsum(tf.nn.moments(x, [1])[1], 1) + tf.reduce_logsumexp(x, 1)),
        "clipping": (VECTOR, lambda x: tf.where(x > 0, tf.clip_by_value(x, 0.2, 1), tf.math.floormod(x, 0.7))),
        "angles": (VECTOR, lambda x: tf.atan2(tf.sin(x), tf.cos(x) + 0.5)),
        "mirror_padding": (
            IMAGE,
            lambda x: tf.nn.space_to_depth(tf.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]], "REFLECT"), 2),
        ),
        "lower_triangle": ((4, 4), lambda x: tf.linalg.band_part(x, -1, 0) @ tf.tile(x[:, :, :1], [1, 1, 2])),
        "crop_and_resize": (IMAGE, crop),
    }


def export(function: Callable[[Any], Any], shape: tuple[int | None, ...], path: Path) -> None:
    signature = [tf.TensorSpec(shape, tf.float32, name="x")]
    tf2onnx.convert.from_function(tf.function(lambda x: function(x)), signature, output_path=str(path))


def run(function: Callable[[Any], Any], x: Any) -> list[Any]:
    return [function(x).numpy()]


def main() -> None:
    folder = cases.start()
    keras.utils.set_random_seed(0)
    for name, (shape, function) in (dense_models() | image_models() | series_models() | functions()).items():
        for batch, rows in cases.batches():
            x = cases.random_floats((rows, *shape))
            declared = (None if batch == "open" else 1, *shape)
            path = folder / f"keras-{name}-{batch}.onnx"
            cases.add(path, partial(export, function, declared), {"x": x}, expected=partial(run, function, x))


if __name__ == "__main__":
    main()
