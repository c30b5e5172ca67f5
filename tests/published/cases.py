#!/usr/bin/env python3
"""Download published models that have lengths, and make a case of each for check.py and bench/compare.

A case is a folder with the unedited model.onnx, the flags for `cook` in case.json, inputs.npz, inputs_1.npz and so on,
and ONNX Runtime's results for each in expected.npz, expected_1.npz... Some of these models magnify rounding, so
reordered.npz, reordered_1.npz... hold its results with its optimizer off, which show how far two right answers lie
apart. Needs: numpy onnxruntime huggingface_hub.
"""

import argparse
import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from speech import VOICE, log_mel, spoken_sentence

Arrays = dict[str, Any]


def token_ids(count: int, low: int, high: int) -> Any:
    """One row of made-up tokens."""
    return np.random.default_rng(count).integers(low, high, (1, count), dtype=np.int64)


def normal(*shape: int, scale: float = 1) -> Any:
    return np.random.default_rng(shape).standard_normal(shape, dtype=np.float32) * np.float32(scale)


def minilm_inputs(_: onnxruntime.InferenceSession) -> list[Arrays]:
    rows = [token_ids(count, 1000, 30000) for count in (8, 128)]
    return [
        {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)} for ids in rows
    ]


def piper_inputs(_: onnxruntime.InferenceSession) -> list[Arrays]:
    """The first and the last of the scales are of noise. At 0 the two engines' different draws do not count."""
    scales = np.array([0, 1, 0], np.float32)
    return [
        {"input": token_ids(count, 14, 60), "input_lengths": np.array([count], np.int64), "scales": scales}
        for count in (20, 150)
    ]


def kokoro_inputs(_: onnxruntime.InferenceSession) -> list[Arrays]:
    return [
        {
            "input_ids": np.pad(token_ids(count, 43, 70), ((0, 0), (1, 1))),
            "style": normal(1, 256, scale=0.03),
            "speed": np.ones(1, np.float32),
        }
        for count in (6, 40)
    ]


def whisper_encoder_inputs(_: onnxruntime.InferenceSession) -> list[Arrays]:
    voice = onnxruntime.InferenceSession(hf_hub_download(*VOICE))
    return [{"input_features": log_mel(spoken_sentence(voice))}]


def whisper_decoder_inputs(session: onnxruntime.InferenceSession) -> list[Arrays]:
    """One token after a past of 4 and of 200, and a prompt with no past, which takes the model's other branch."""
    past_names = [each.name for each in session.get_inputs() if each.name.startswith("past_key_values")]
    audio = normal(1, 1500, 384)

    def prompt(count: int) -> Arrays:
        empty = {name: np.zeros((1, 6, 1500 if "encoder" in name else 0, 64), np.float32) for name in past_names}
        first = {"input_ids": token_ids(count, 300, 20000), "use_cache_branch": np.array([False])}
        return {**first, "encoder_hidden_states": audio, **empty}

    def token_after(count: int) -> Arrays:
        past = session.run([name.replace("past_key_values", "present") for name in past_names], prompt(count))
        step = {"input_ids": token_ids(1, 300, 20000), "use_cache_branch": np.array([True])}
        return {**step, "encoder_hidden_states": audio, **dict(zip(past_names, past, strict=True))}

    return [token_after(4), token_after(200), prompt(4)]


@dataclass(frozen=True)
class Case:
    name: str
    repository: str
    file: str
    make_inputs: Callable[[onnxruntime.InferenceSession], list[Arrays]]
    dims: tuple[str, ...]
    bound: int | None = None
    is_chaotic: bool = False  # One rounding changes its waveform, so only the spectrum can be compared.


CASES = (
    Case("minilm", "Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", minilm_inputs, ("sequence_length=1..128",)),
    Case(
        "minilm_8_bit",
        "Xenova/all-MiniLM-L6-v2",
        "onnx/model_quantized.onnx",
        minilm_inputs,
        ("sequence_length=1..128",),
    ),
    Case(
        "piper",
        *VOICE,
        piper_inputs,
        ("batch_size=1", "phonemes=1..200"),
        bound=2000,
    ),
    Case(
        "kokoro",
        "onnx-community/Kokoro-82M-v1.0-ONNX",
        "onnx/model.onnx",
        kokoro_inputs,
        ("sequence_length=1..128",),
        bound=600,
        is_chaotic=True,
    ),
    Case(
        "whisper_encoder",
        "Xenova/whisper-tiny",
        "onnx/encoder_model.onnx",
        whisper_encoder_inputs,
        ("feature_size=80", "encoder_sequence_length=3000"),
    ),
    Case(
        "whisper_decoder",
        "Xenova/whisper-tiny",
        "onnx/decoder_model_merged.onnx",
        whisper_decoder_inputs,
        (
            "batch_size=1",
            "decoder_sequence_length=1..8",
            "past_decoder_sequence_length=0..440",
            "encoder_sequence_length / 2=1500",
            "encoder_sequence_length_out=1500",
        ),
    ),
)


def make_case(case: Case, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    model = folder / "model.onnx"
    shutil.copyfile(hf_hub_download(case.repository, case.file), model)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(str(model), options)
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    unoptimized = onnxruntime.InferenceSession(str(model), options)
    names = [output.name for output in session.get_outputs()]
    for number, inputs in enumerate(case.make_inputs(session)):
        suffix = f"_{number}.npz" if number else ".npz"
        np.savez(folder / f"inputs{suffix}", **inputs)
        for stem, each in (("expected", session), ("reordered", unoptimized)):
            np.savez(folder / f"{stem}{suffix}", **dict(zip(names, each.run(names, inputs), strict=True)))


def describe(case: Case) -> str:
    flags = [word for dim in case.dims for word in ("--dim", dim)]
    description = {
        "model": "model.onnx",
        "cook": [*flags, "--bound", str(case.bound)] if case.bound else flags,
        "chaotic": case.is_chaotic,
        # These two are for bench/compare's own coarse check, which leaves out what one rounding can change.
        "sampled": ["waveform", "last_hidden_state"] if case.is_chaotic or "quantized" in case.file else [],
        "tolerance": 1e-3,
        "source": f"huggingface.co/{case.repository}",
    }
    return json.dumps(description, indent=1) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="cases that it has already keep their model and arrays")
    root = parser.parse_args().folder
    onnxruntime.disable_telemetry_events()
    for case in CASES:
        folder = root / case.name
        if not (folder / "case.json").exists():
            make_case(case, folder)
        (folder / "case.json").write_text(describe(case))
        print(folder)


if __name__ == "__main__":
    main()
