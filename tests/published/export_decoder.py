#!/usr/bin/env python3
"""Export SmolLM2-135M-Instruct with a growing cache, under the names that Hugging Face's exporters use.

Needs: torch transformers onnx.
"""

import argparse
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, DynamicCache

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"


class Decoder(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    """The model, with its cache as a flat list of keys and values."""

    def __init__(self) -> None:
        super().__init__()
        self.model = AutoModelForCausalLM.from_pretrained(REPOSITORY, dtype=torch.float32).eval()

    def forward(self, ids: torch.Tensor, mask: torch.Tensor, *past: torch.Tensor) -> tuple[torch.Tensor, ...]:
        cache = DynamicCache()
        for layer, (keys, values) in enumerate(zip(past[::2], past[1::2], strict=True)):
            cache.update(keys, values, layer)
        result = self.model(input_ids=ids, attention_mask=mask, past_key_values=cache, use_cache=True)
        present = [tensor for layer in result.past_key_values.layers for tensor in (layer.keys, layer.values)]
        return result.logits, *present


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="the .onnx file to write")
    path = parser.parse_args().model
    path.parent.mkdir(parents=True, exist_ok=True)
    decoder = Decoder()
    config = decoder.model.config
    names = [f"{layer}.{kind}" for layer in range(config.num_hidden_layers) for kind in ("key", "value")]
    past = [torch.zeros(1, config.num_key_value_heads, 5, config.head_dim) for _ in names]
    axes = {
        "input_ids": {0: "batch_size", 1: "sequence_length"},
        "attention_mask": {0: "batch_size", 1: "total_sequence_length"},
        **{f"past_key_values.{name}": {0: "batch_size", 2: "past_sequence_length"} for name in names},
    }
    torch.onnx.export(
        decoder,
        (torch.ones(1, 3, dtype=torch.int64), torch.ones(1, 8, dtype=torch.int64), *past),
        str(path),
        input_names=list(axes),
        output_names=["logits", *(f"present.{name}" for name in names)],
        dynamic_axes=axes,
        opset_version=18,
        dynamo=False,
    )


if __name__ == "__main__":
    main()
