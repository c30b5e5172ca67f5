#!/usr/bin/env python3
"""Check two published decoders with kept caches against ONNX Runtime, and with --time measure SmolLM2 beside it.

Needs the jink package, and: onnxruntime onnx onnx_ir transformers huggingface_hub.
"""

import argparse
import statistics
import sys
import time
from pathlib import Path
from typing import Any, Protocol

import jink
import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from speech import SENTENCE, VOICE, log_mel, spoken_sentence
from transformers import AutoTokenizer

PROMPT_TOKENS = 64
SMOLLM_DIMS = {"sequence_length": (1, 64), "past_sequence_length": (0, 1024), "total_sequence_length": (1, 1088)}


class Decoder(Protocol):
    def feed(self, tokens: list[int]) -> Any:
        """Adds tokens to the cache, and gives the scores of the next one."""

    def cut_back(self, tokens: int) -> None: ...


def open_session(path: str | Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(str(path), options)


class PeerDecoder:
    def __init__(self, path: Path) -> None:
        self.session = open_session(path)
        pasts = self.session.get_inputs()[2:]
        self.past = {each.name: np.zeros((1, each.shape[1], 0, each.shape[3]), np.float32) for each in pasts}

    def feed(self, tokens: list[int]) -> Any:
        mask = np.ones((1, next(iter(self.past.values())).shape[2] + len(tokens)), np.int64)
        logits, *present = self.session.run(None, {"input_ids": [tokens], "attention_mask": mask, **self.past})
        self.past = dict(zip(self.past, present, strict=True))
        return logits[0, -1]

    def cut_back(self, tokens: int) -> None:
        self.past = {name: past[:, :, :tokens].copy() for name, past in self.past.items()}


class JinkDecoder:
    def __init__(self, path: Path, **options: Any) -> None:
        self.model = jink.Model(jink.cook(path, dims=SMOLLM_DIMS, state={"present.*": "past_key_values.*"}, **options))
        self.state = self.model.new_state()["kept_state"]

    def feed(self, tokens: list[int]) -> Any:
        mask = np.ones((1, self.state.flat[0] + len(tokens)), np.int64)
        inputs = {"input_ids": np.array([tokens]), "attention_mask": mask, "kept_state": self.state}
        return self.model.run(["logits"], inputs, out={"next_kept_state": self.state})[0][0, -1]

    def cut_back(self, tokens: int) -> None:
        self.state.flat[0] = tokens


def continue_greedily(decoder: Decoder, prompt: list[int], count: int) -> list[int]:
    decoder.cut_back(0)
    said = [int(decoder.feed(prompt).argmax())]
    while len(said) < count:
        said.append(int(decoder.feed(said[-1:]).argmax()))
    return said


def check_smollm(path: Path) -> None:
    tokenizer: Any = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    prompt = tokenizer.encode("<|im_start|>user\nGreet a traveller.<|im_end|>\n<|im_start|>assistant\n")
    got, want = (continue_greedily(decoder, prompt, 60) for decoder in (JinkDecoder(path), PeerDecoder(path)))
    print(f"SmolLM2: {tokenizer.decode(got)!r}")
    if got != want:
        sys.exit(f"ONNX Runtime says {tokenizer.decode(want)!r}")


def check_whisper() -> None:
    """Piper speaks, and Whisper listens. The decoder's first run also gives the sound's keys and values."""
    encoder_path, decoder_path = (
        hf_hub_download("Xenova/whisper-tiny", f"onnx/{name}.onnx")
        for name in ("encoder_model", "decoder_model_merged")
    )
    encoder = jink.Model(jink.cook(encoder_path, dims={"feature_size": 80, "encoder_sequence_length": 3000}))
    voice = jink.Model(jink.cook(hf_hub_download(*VOICE), dims={"batch_size": 1, "phonemes": (1, 200)}, bound=2000))
    (sound,) = encoder.run(["last_hidden_state"], {"input_features": log_mel(spoken_sentence(voice))})
    dims: dict[str, Any] = {
        "batch_size": 1,
        "decoder_sequence_length": (1, 8),
        "past_decoder_sequence_length": (0, 440),
        "encoder_sequence_length / 2": 1500,
        "encoder_sequence_length_out": 1500,
    }
    decoder = jink.Model(jink.cook(decoder_path, dims=dims))
    names = [each.name for each in decoder.get_inputs() if each.name.startswith("past_key_values")]
    past = {name: np.zeros((1, 6, 1500 if "encoder" in name else 0, 64), np.float32) for name in names}

    tokenizer: Any = AutoTokenizer.from_pretrained("openai/whisper-tiny")
    tokens = tokenizer.convert_tokens_to_ids(["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"])
    said: list[int] = []
    while len(said) < 40 and said[-1:] != [tokenizer.eos_token_id]:
        inputs = {"input_ids": np.array([said[-1:] or tokens]), "use_cache_branch": np.array([bool(said)])}
        renewed = [name for name in names if "decoder" in name or not said]
        wanted = ["logits", *(name.replace("past_key_values", "present") for name in renewed)]
        logits, *present = decoder.run(wanted, {**inputs, "encoder_hidden_states": sound, **past})
        past |= dict(zip(renewed, present, strict=True))
        said.append(int(logits[0, -1].argmax()))
    heard = tokenizer.decode(said, skip_special_tokens=True).strip()
    print(f"Whisper: {heard!r}")
    if heard.lower() != SENTENCE.lower():
        sys.exit(f"the sentence was {SENTENCE!r}")


def with_4_bit_weights(path: Path) -> Path:
    """As ONNX Runtime's own tool writes it, with inputs rounded to 8 bits, which is its fastest form."""
    narrow = path.with_name("model_q4.onnx")
    if not narrow.exists():
        quantizer = MatMulNBitsQuantizer(onnx.load(path), block_size=32, is_symmetric=True, accuracy_level=4)
        quantizer.process()
        quantizer.model.save_model_to_file(str(narrow))
    return narrow


def print_times(decoders: dict[str, Decoder]) -> None:
    """Medians in ms, on one thread. The decoders take turns, so that a change in the machine's speed reaches all."""
    tokens = np.random.default_rng(0).integers(300, 20000, 1000).tolist()
    print(f"| ms | {' | '.join(decoders)} |")
    for context, count in ((0, PROMPT_TOKENS), (50, 1), (1000, 1)):
        times: dict[str, list[float]] = {name: [] for name in decoders}
        for decoder in decoders.values():
            decoder.cut_back(0)
            for first in range(0, context, PROMPT_TOKENS):
                decoder.feed(tokens[first : min(first + PROMPT_TOKENS, context)])
        for _ in range(5):
            for name, decoder in decoders.items():
                decoder.cut_back(context)
                for _ in range(4 if count == 1 else 1):
                    start = time.perf_counter()
                    decoder.feed(tokens[:count])
                    times[name].append(1000 * (time.perf_counter() - start))
        medians = " | ".join(f"{statistics.median(each):.3g}" for each in times.values())
        print(f"| {count} after {context} | {medians} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("smollm", type=Path, help="what export_decoder.py wrote")
    parser.add_argument("--time", action="store_true", help="also print a table of times")
    arguments = parser.parse_args()
    onnxruntime.disable_telemetry_events()
    path = arguments.smollm
    check_smollm(path)
    check_whisper()
    if arguments.time:
        narrow = with_4_bit_weights(path)
        print_times(
            {
                "Jink": JinkDecoder(path),
                "ONNX Runtime": PeerDecoder(path),
                "Jink, int4": JinkDecoder(path, weights="int4", precision="int8"),
                "Jink, MatMulNBits": JinkDecoder(narrow),
                "ONNX Runtime, MatMulNBits": PeerDecoder(narrow),
            }
        )


if __name__ == "__main__":
    main()
