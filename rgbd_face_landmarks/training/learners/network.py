"""Train a small network with PyTorch, which nothing else needs, and keep it as plain arrays."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tqdm import trange

from ...base.arrays import Array
from ...model.network import Network, pack_network
from ..workshop import WORKERS, Arrays

Layer = tuple[int, int, int, int]  # rows, columns, stride, channels
# From the outputs (batch, rows, columns, channels) and the batch, as tensors: named losses, which are summed.
Loss = Callable[[Any, dict[str, Any]], dict[str, Any]]


@dataclass
class Schedule:
    steps: int = 10_000
    batch: int = 64
    rate: float = 0.003  # at its peak
    decay: float = 0.02  # of the weights


def import_torch() -> Any:
    try:
        import torch
    except ImportError:
        raise ValueError("training the networks needs PyTorch: install the package's `train` extra") from None
    return torch


def _build(channels: int, layers: Sequence[Layer]) -> Any:
    nn, parts = import_torch().nn, []
    for index, (rows, columns, stride, produced) in enumerate(layers, 1):
        last = index == len(layers)
        parts.append(nn.Conv2d(channels, produced, (rows, columns), stride, bias=last))
        parts += [] if last else [nn.BatchNorm2d(produced), nn.ReLU(inplace=True)]
        channels = produced
    parts[-1].weight.data *= 0.1
    parts[-1].bias.data *= 0
    return nn.Sequential(*parts)


def _filters(module: Any) -> Iterator[tuple[Array, Array]]:
    """Each layer's filter (out, in, rows, columns) and bias, with its normalisation folded in."""
    for convolution, norm in zip(module[:-1:3], module[1::3], strict=True):
        gain = norm.weight / (norm.running_var + norm.eps).sqrt()
        weight, bias = convolution.weight * gain[:, None, None, None], norm.bias - norm.running_mean * gain
        yield weight.detach().numpy(), bias.detach().numpy()
    yield module[-1].weight.detach().numpy(), module[-1].bias.detach().numpy()


def _orthogonal(torch: Any, update: Any) -> Any:
    """About the nearest matrix whose singular values are all 1, by Newton-Schulz steps."""
    wide = update.shape[0] <= update.shape[1]
    matrix = (update if wide else update.T) / (update.norm() + 1e-12)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = torch.addmm(
            matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445
        )
    return matrix if wide else matrix.T


class Learner:
    """A network in training. Hidden filters learn by Muon, which needs far fewer steps than Adam."""

    def __init__(
        self, window: Sequence[int], layers: Sequence[Layer], seed: int, threads: int = WORKERS
    ) -> None:
        """`window` is the input's rows, columns and channels. Channels of layers are multiples of 16."""
        self.torch, self.window, self.layers = import_torch(), window, layers
        self.torch.manual_seed(seed)
        self.torch.set_num_threads(threads)
        self.module = _build(window[2], layers).to(memory_format=self.torch.channels_last)

    def network(self) -> Network:
        filters = [(taps.transpose(2, 3, 1, 0), bias) for taps, bias in _filters(self.module)]
        return pack_network(self.window, [stride for _, _, stride, _ in self.layers], filters)

    def learn(self, batches: Iterator[Arrays], loss: Loss, schedule: Schedule, title: str) -> Network:
        """`batches` is endless. Each has `pixels` (batch, rows, columns, channels), and what `loss` reads."""
        torch, module = self.torch, self.module
        hidden = [convolution.weight for convolution in module[:-1:3]]
        momenta = [torch.zeros_like(weight) for weight in hidden]
        rest = [p for p in module.parameters() if all(p is not weight for weight in hidden)]
        adam, means = torch.optim.Adam(rest, betas=(0.9, 0.98), fused=True), dict[str, float]()
        bar = trange(schedule.steps, desc=title, mininterval=10)
        for step in bar:
            rate = schedule.rate * min((step + 1) / 100, 1.0, 1.4 * (1 - step / schedule.steps))
            batch = {key: torch.from_numpy(values) for key, values in next(batches).items()}
            losses = loss(module(batch["pixels"].permute(0, 3, 1, 2)).permute(0, 2, 3, 1), batch)
            module.zero_grad()
            torch.stack([*losses.values()]).sum().backward()
            adam.param_groups[0]["lr"] = rate
            adam.step()
            with torch.no_grad():
                for weight, momentum in zip(hidden, momenta, strict=True):
                    momentum.lerp_(weight.grad, 0.07)
                    update = _orthogonal(torch, weight.grad.lerp(momentum, 0.93).flatten(1))
                    weight.mul_(1 - rate * schedule.decay)
                    weight.sub_(update.reshape(weight.shape), alpha=0.2 * rate * math.sqrt(max(update.shape)))
            for name, value in losses.items():
                means[name] = means.get(name, 0.0) + (value.item() - means.get(name, 0.0)) / min(
                    step + 1, 200
                )
            bar.set_postfix(means, refresh=False)
        return self.network()
