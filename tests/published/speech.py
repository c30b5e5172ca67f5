"""A sentence that Piper speaks, and Whisper's features for it."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download

SENTENCE = "The guard is standing at the north gate."
PHONEMES = "ðə ɡˈɑːɹd ɪz stˈændɪŋ æt ðə nˈɔːɹθ ɡˈeɪt."  # noqa: RUF001
VOICE = ("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx")
RATE = 16000


def spoken_sentence(voice: Any) -> Any:
    """Samples at RATE, without noise. `voice` is the loaded VOICE, in Jink or in ONNX Runtime."""
    settings = json.loads(Path(hf_hub_download(VOICE[0], f"{VOICE[1]}.json")).read_text(encoding="utf-8"))
    ids = [settings["phoneme_id_map"][symbol][0] for symbol in "_".join(f"^{PHONEMES}$")]
    inputs = {
        "input": np.array([ids]),
        "input_lengths": np.array([len(ids)]),
        "scales": np.array([0, 1, 0], np.float32),
    }
    samples = voice.run(None, inputs)[0].ravel()
    count = len(samples) * RATE // settings["audio"]["sample_rate"]
    return np.fft.irfft(np.fft.rfft(samples)[: count // 2 + 1], count) * count / len(samples)


def mel_filters(bands: int, bins: int) -> Any:
    """Triangles of equal area, on a scale that is linear up to 1 kHz, which is 15 mels, and logarithmic above."""
    per_mel = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / per_mel, bands + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * per_mel))[:, None]
    hertz = np.linspace(0, RATE / 2, bins)
    low, middle, high = edges[:-2], edges[1:-1], edges[2:]
    return (
        np.maximum(0, np.minimum((hertz - low) / (middle - low), (high - hertz) / (high - middle))) * 2 / (high - low)
    )


def log_mel(samples: Any) -> Any:
    """[1, 80, 3000], for the sound padded to 30 seconds."""
    window, hop = 400, 160
    padded = np.pad(np.pad(samples, (0, 30 * RATE - len(samples))), window // 2, mode="reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, window)[::hop][:-1]
    power = np.abs(np.fft.rfft(frames * np.hanning(window + 1)[:-1])) ** 2
    levels = np.log10(np.maximum(mel_filters(80, power.shape[1]) @ power.T, 1e-10))
    return ((np.maximum(levels, levels.max() - 8) + 4) / 4)[None].astype(np.float32)
