"""Small PyTorch models of the kinds that games ship, and of the idioms that people write in them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
import torchvision
from torch import nn
from torch.nn import functional


class Port(NamedTuple):
    shape: tuple[int | str, ...]  # "N" is the batch, and "T" a length.
    classes: int = 0  # If not 0, the input holds integers below this.
    dtype: Any = torch.float32


class Sample(NamedTuple):
    module: Any
    ports: list[Port]


def ids(classes: int, *shape: int | str) -> Port:
    return Port(("N", *shape), classes)


def sample(forward: Callable[..., Any], *ports: Port | tuple[int | str, ...], **layers: Any) -> Sample:
    """`forward` takes the module, which holds the layers, and the inputs. A plain shape is one row of floats."""
    module = type("Sample", (nn.Module,), {"forward": lambda self, *inputs: forward(self, *inputs)})()
    for name, layer in layers.items():
        module.add_module(name, layer)
    return Sample(module.eval(), [port if isinstance(port, Port) else Port(("N", *port)) for port in ports])


def formula(function: Callable[..., Any], *ports: Port | tuple[int | str, ...]) -> Sample:
    return sample(lambda _, *inputs: function(*inputs), *ports)


def chain(shape: Port | tuple[int | str, ...], *layers: Any) -> Sample:
    return sample(lambda m, x: m.layers(x), shape, layers=nn.Sequential(*layers))


def masked_policy(m: Any, x: Any, mask: Any) -> Any:
    logits = m.head(functional.mish(m.norm(m.body(x)))).masked_fill(mask > 1, -1e8)
    log_chances = logits - logits.logsumexp(-1, keepdim=True)
    best = log_chances.argmax(-1, keepdim=True)
    return best, log_chances.gather(1, best), functional.one_hot(best[:, 0], 5).float(), logits.topk(2).values


def gaussian_policy(m: Any, x: Any) -> Any:
    mean, log_deviation = m.body(x).chunk(2, -1)
    normal = torch.distributions.Normal(mean, log_deviation.clamp(-5, 2).exp(), validate_args=False)
    return mean.tanh(), normal.log_prob(mean * 0.5).sum(-1), normal.entropy().sum(1)


def entity_attention(m: Any, x: Any) -> Any:
    absent = x.abs().sum(-1) < 5
    mixed = m.attention(x, x, x, key_padding_mask=absent, need_weights=False)[0]
    return torch.einsum("bnd,bmd->bnm", mixed, x).triu(1).amax(1)


def causal_attention(m: Any, x: Any) -> Any:
    q, k, v = m.project(x).view(x.shape[0], 6, 3, 2, 4).permute(2, 0, 3, 1, 4)
    return functional.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).flatten(2)[:, -1]


def cells(m: Any, x: Any, hidden: Any, cell: Any) -> Any:
    return (*m.lstm(x, (hidden, cell)), m.gru(x, hidden))


def history(_: Any, past: Any, x: Any) -> Any:
    shifted = past.roll(-1, 1)
    shifted[:, -1] = x
    shifted[:, :2, 1:3] *= 2
    return shifted, shifted.flip(1).cumsum(1).std(1), torch.atan2(x[:, 0], x[:, 1]), x.repeat_interleave(2, 1)


def warp(_: Any, image: Any, theta: Any) -> Any:
    grid = functional.affine_grid(theta, list(image.shape), align_corners=False)
    warped = functional.grid_sample(image, grid, padding_mode="border", align_corners=False)
    return functional.interpolate(warped, size=(5, 11), mode="bicubic"), functional.unfold(image, 3, stride=2)


def spectrum(_: Any, x: Any) -> Any:
    return torch.stft(x, 64, 16, window=torch.hann_window(64), return_complex=False).square().sum(-1)


def unrolled_cell(m: Any, x: Any) -> Any:
    hidden, outputs = x.new_zeros(x.shape[0], 4), []
    for step in x.unbind(1):
        hidden = m.cell(step, hidden)
        outputs.append(hidden)
    return torch.stack(outputs, 1)


def scale_negatives(x: Any) -> Any:
    y = x.clone()
    y[y < 0] *= 0.25
    return y


def fill_masked(x: Any) -> Any:
    y = x.clone()
    y[x > 0.5] = 0.0
    return y


def choose_experts(m: Any, x: Any) -> Any:
    weights, chosen = m.gate(x).topk(2)
    gates = torch.zeros_like(m.gate(x)).scatter(1, chosen, weights.softmax(1))
    return (m.experts(x).view(-1, 4, 3) * gates[..., None]).sum(1)


def rotate_by_quaternion(q: Any, v: Any) -> Any:
    unit = functional.normalize(q)
    twice = 2 * torch.cross(unit[:, 1:], v, dim=1)
    return v + unit[:, :1] * twice + torch.cross(unit[:, 1:], twice, dim=1)


def rotary(x: Any) -> Any:
    angles = torch.arange(x.shape[1])[:, None] * 0.1 ** torch.arange(2)
    first, second = x.chunk(2, -1)
    return torch.cat([first * angles.cos() - second * angles.sin(), first * angles.sin() + second * angles.cos()], -1)


def masked_self_attention(x: Any) -> Any:
    future = torch.ones(x.shape[1], x.shape[1]).tril() == 0
    return (x @ x.transpose(1, 2)).masked_fill(future, float("-inf")).softmax(-1) @ x


def nearest_code(m: Any, x: Any) -> Any:
    index = torch.cdist(x, m.codes.weight).argmin(1)
    return m.codes(index), index


def standardized_weights(m: Any, x: Any) -> Any:
    flat = functional.batch_norm(m.conv.weight.reshape(1, 4, -1), None, None, training=True)
    return functional.conv2d(x, flat.reshape_as(m.conv.weight))


def crop_boxes(image: Any, corner: Any) -> Any:
    boxes = torch.cat([torch.arange(image.shape[0])[:, None].float(), corner.abs(), corner.abs() + 5], 1)
    return torchvision.ops.roi_align(image, boxes, 2)


def idioms() -> dict[str, Sample]:
    return {
        "own_element": formula(lambda x, i: x[torch.arange(x.shape[0]), i], (4, 3), ids(4)),
        "scale_negatives": formula(scale_negatives, (6,)),
        "fill_masked": formula(fill_masked, (6,)),
        "quaternion": formula(rotate_by_quaternion, (4,), (3,)),
        "rotary": formula(rotary, (5, 4)),
        "sort": formula(lambda x: x.sort(1, descending=True), (6,)),
        "statistics": formula(lambda x: (x.var(1), x.norm(dim=1), x.prod(1), x.min(1).indices), (6,)),
        "comparisons": formula(lambda x: ((x > 0).any(1), (x > -1).all(1), torch.where(x > 0, x, -x).sign()), (6,)),
        "whole_numbers": formula(lambda i: (i // 3, i % 3, (i * 2).clamp(1, 9)), ids(9, 4)),
        "angles": formula(lambda x: (x.remainder(1.5), x.tanh().acos(), x.sin().round(), x.fmod(0.7)), (6,)),
        "similarity": formula(
            lambda a, b: (functional.cosine_similarity(a, b), functional.pairwise_distance(a, b)), (6,), (6,)
        ),
        "outer_product": formula(
            lambda a, b: torch.bmm(a[:, :, None], b[:, None]).diagonal(dim1=1, dim2=2), (4,), (4,)
        ),
        "repeat_and_regroup": formula(lambda x: x.repeat_interleave(2, 0).tanh().view(-1, 2, 4).sum(1), (4,)),
        "frames_as_rows": sample(
            lambda m, x: m.conv(x.flatten(0, 1)).view(x.shape[0], 3, -1).mean(1), (3, 1, 5, 5), conv=nn.Conv2d(1, 2, 3)
        ),
        "split_and_swap": formula(lambda x: torch.cat(x.split([1, 2, 3], 1)[::-1], 1), (6,)),
        "circular_padding": formula(lambda x: functional.pad(x, (1, 2, 2, 1), "circular"), (2, 4, 4)),
        "sliding_windows": formula(lambda x: x.unfold(1, 3, 2).mean(2), (9,)),
        "pool_indices": formula(lambda x: functional.max_pool1d(x, 2, return_indices=True), (2, 8)),
        "scatter_add": formula(lambda x, i: torch.zeros_like(x).scatter_add(1, i, x), (5,), ids(5, 5)),
        "coordinates": formula(
            lambda x: x + torch.stack(torch.meshgrid(*[torch.linspace(-1, 1, 4)] * 2, indexing="ij")), (2, 4, 4)
        ),
        "long_causal_attention": formula(masked_self_attention, (2048, 2)),
        "roi_align": formula(crop_boxes, (2, 8, 8), (2,)),
        "experts": sample(choose_experts, (5,), gate=nn.Linear(5, 4), experts=nn.Linear(5, 12)),
        "nearest_code": sample(nearest_code, (4,), codes=nn.Embedding(6, 4)),
        "standardized_weights": sample(standardized_weights, (2, 5, 5), conv=nn.Conv2d(2, 4, 3)),
        "unrolled_cell": sample(unrolled_cell, (3, 5), cell=nn.RNNCell(5, 4)),
        "attention_of_any_length": formula(masked_self_attention, ("T", 4)),
    }


def layers() -> dict[str, Sample]:
    state = Port((2, "N", 4))
    encoder = nn.TransformerEncoderLayer(8, 2, 8, 0.0, batch_first=True, norm_first=True)
    decoder = nn.TransformerDecoderLayer(8, 2, 8, 0.0, batch_first=True)
    activations = nn.ELU(), nn.SELU(), nn.CELU(), nn.Softplus(), nn.Softsign(), nn.Hardtanh(), nn.Tanhshrink()
    return {
        "activations": chain((8,), *activations, nn.GELU("tanh"), nn.Hardsigmoid(), nn.LogSigmoid(), nn.GLU()),
        "doubles": chain(Port(("N", 4), dtype=torch.float64), nn.Linear(4, 4).double(), nn.Tanh(), nn.Softmax(1)),
        "causal_convolution": chain(
            (2, 12), nn.ConstantPad1d((4, 0), 0), nn.Conv1d(2, 4, 3, dilation=2), nn.BatchNorm1d(4)
        ),
        "voxels": chain((1, 4, 4, 4), nn.Conv3d(1, 2, 3, padding="same"), nn.MaxPool3d(2), nn.Flatten()),
        "resampling": chain((2, 4, 4), nn.Upsample(scale_factor=2), nn.PixelUnshuffle(2), nn.AdaptiveMaxPool2d(2)),
        "local_norm": chain((4, 3, 3), nn.LocalResponseNorm(3), nn.ReplicationPad2d(1), nn.LPPool2d(2, 2)),
        "bilinear": sample(lambda m, a, b: m.layer(a, b), (3,), (4,), layer=nn.Bilinear(3, 4, 2)),
        "embedding": chain(ids(9, 4), nn.Embedding(9, 4), nn.RMSNorm(4), nn.Flatten()),
        "inverted_residual": chain((4, 6, 6), torchvision.models.mobilenetv2.InvertedResidual(4, 4, 1, 2)),
        "squeeze_excitation": chain((4, 3, 3), torchvision.ops.SqueezeExcitation(4, 2)),
        "shuffle_unit": chain((8, 4, 4), torchvision.models.shufflenetv2.InvertedResidual(8, 8, 1)),
        "decoder_layer": sample(lambda m, x, memory: m.layer(x, memory), (3, 8), (4, 8), layer=decoder),
        "lstm_with_state": sample(
            lambda m, x, h, c: m.lstm(x, (h, c)), (1, 3), state, state, lstm=nn.LSTM(3, 4, 2, batch_first=True)
        ),
        "time_first_gru": sample(lambda m, x, h: m.gru(x, h), Port((5, "N", 3)), state, gru=nn.GRU(3, 4, 2)),
        "elman": sample(lambda m, x: m.rnn(x)[0], (4, 3), rnn=nn.RNN(3, 4, nonlinearity="relu", batch_first=True)),
        "sentence": sample(
            lambda m, i: m.encoder(m.words(i)).mean(1), ids(9, "T"), words=nn.Embedding(9, 8), encoder=encoder
        ),
        "signal_of_any_length": chain((2, "T"), nn.Conv1d(2, 3, 3, 2, 1), nn.ReLU(), nn.AdaptiveAvgPool1d(1)),
    }


def networks() -> dict[str, Sample]:
    encoder = nn.TransformerEncoderLayer(16, 2, 32, 0.0, "gelu", batch_first=True)
    return {
        "mlp": chain(
            (12,), nn.Linear(12, 32), nn.ReLU(), nn.Linear(32, 32), nn.LeakyReLU(), nn.Linear(32, 4), nn.Softmax(1)
        ),
        "cnn": chain(
            (3, 16, 16),
            *(nn.Conv2d(3, 8, 3, 2, 1), nn.BatchNorm2d(8), nn.ReLU6(), nn.Conv2d(8, 8, 3, groups=8), nn.SiLU()),
            *(
                nn.MaxPool2d(2, ceil_mode=True),
                nn.AvgPool2d(2, 1),
                nn.AdaptiveAvgPool2d(1),
                nn.Flatten(),
                nn.Linear(8, 4),
            ),
        ),
        "decoder": chain(
            (8, 5, 5),
            *(
                nn.ConvTranspose2d(8, 8, 4, 2, 1),
                nn.InstanceNorm2d(8),
                nn.GroupNorm(2, 8),
                nn.PReLU(8),
                nn.PixelShuffle(2),
            ),
            *(
                nn.ReflectionPad2d(1),
                nn.Upsample(scale_factor=1.5, mode="bilinear", align_corners=True),
                nn.Hardswish(),
            ),
        ),
        "transformer": chain((6, 16), encoder),
        "lstm": sample(
            lambda m, x: m.lstm(x)[0][:, -1], (7, 5), lstm=nn.LSTM(5, 8, 2, batch_first=True, bidirectional=True)
        ),
        "gru": sample(lambda m, x: m.gru(x)[1][-1], (7, 5), gru=nn.GRU(5, 8, 2, batch_first=True)),
        "cells": sample(cells, (5,), (8,), (8,), lstm=nn.LSTMCell(5, 8), gru=nn.GRUCell(5, 8)),
        "masked_policy": sample(
            masked_policy, (9,), (5,), body=nn.Linear(9, 16), norm=nn.LayerNorm(16), head=nn.Linear(16, 5)
        ),
        "gaussian_policy": sample(gaussian_policy, (9,), body=nn.Linear(9, 6)),
        "entity_attention": sample(entity_attention, (6, 8), attention=nn.MultiheadAttention(8, 2, batch_first=True)),
        "causal_attention": sample(causal_attention, (6, 8), project=nn.Linear(8, 24)),
        "history": sample(history, (4, 3), (3,)),
        "warp": sample(warp, (2, 7, 7), (2, 3)),
        "spectrum": sample(spectrum, (256,)),
    }


def samples() -> dict[str, Sample]:
    return networks() | layers() | idioms()
