#!/usr/bin/env python3
"""usage: export_rewritten.py FOLDER. Adds what ONNX Runtime's optimizer and quantizer make of the exports there."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import cases
import numpy as np
from check import open_session
from onnxruntime import quantization
from onnxruntime.transformers import optimizer

QUANTIZED = ("torch-mlp-open", "torch-cnn-open", "torch-lstm-open", "torch-transformer-open")
UNSIGNED = quantization.QuantType.QUInt8  # Without VNNI, ONNX Runtime's sums over signed weights saturate.
STEP = 2e-2  # One step of a quantized output is about 1%.


def quantize_statically(model: Path, inputs: cases.Arrays, form: Any, path: Path) -> None:
    remaining = iter([inputs])
    reader = type("Reader", (), {"get_next": lambda _: next(remaining, None)})()
    quantization.quantize_static(model, path, reader, form, activation_type=UNSIGNED, weight_type=UNSIGNED)


def quantize_dynamically(model: Path, path: Path) -> None:
    # An LSTM's weights come out signed whatever is asked, and only 7 bits of them are safe from saturation.
    quantization.quantize_dynamic(model, path, weight_type=UNSIGNED, reduce_range="lstm" in model.stem)


def fuse_as_bert(model: Path, path: Path) -> None:
    optimizer.optimize_model(str(model), "bert", 2, 16).save_model_to_file(str(path))


def add_optimized(model: Path) -> None:
    case = json.loads(model.with_suffix(".json").read_text())
    if "not_exported" not in case:
        inputs = dict(np.load(model.with_suffix(".npz")))
        cases.add(model.with_stem(f"{model.stem}+optimized"), partial(open_session, model), inputs, **case)


def main() -> None:
    folder = cases.start()
    for name in QUANTIZED:
        model = folder / f"{name}.onnx"
        inputs = dict(np.load(model.with_suffix(".npz")))
        for form in (quantization.QuantFormat.QDQ, quantization.QuantFormat.QOperator):
            export = partial(quantize_statically, model, inputs, form)
            cases.add(model.with_stem(f"{name}+{form.name}"), export, inputs, tolerance=STEP)
        # Jink gives each row its own range, so the reference must see each row alone.
        export = partial(quantize_dynamically, model)
        cases.add(model.with_stem(f"{name}+dynamic"), export, inputs, tolerance=STEP, row_by_row=True)
        if "transformer" in name:
            cases.add(model.with_stem(f"{name}+bert"), partial(fuse_as_bert, model), inputs)
    for model in sorted(folder.glob("*-open*.onnx")):
        if not model.stem.endswith("+optimized"):
            add_optimized(model)


if __name__ == "__main__":
    main()
