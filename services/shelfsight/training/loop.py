"""The one training loop: schedule, mixed precision, progress and resumable checkpoints."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeAlias

import cv2
import torch
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TextColumn
from torch import Tensor, nn
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from shelfsight.core.arrays import Array
from shelfsight.core.errors import InputError
from shelfsight.training.options import Schedule, TrainingOptions

Batch: TypeAlias = dict[str, Tensor]
Losses: TypeAlias = dict[str, Tensor]
BatchSource: TypeAlias = Callable[[int], Iterator[dict[str, Array]]]
"""Makes an endless stream of batches from a seed."""

_CHECKPOINT_EVERY_S = 60
_LOG_LINES = 40


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def mixed_precision() -> torch.autocast:
    """bfloat16 where the hardware has it; emulated, it is slower than float32."""
    device = best_device().type
    native = torch.cuda.is_bf16_supported() if device == "cuda" else torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device, torch.bfloat16, enabled=native)


def fit(objective: nn.Module, source: BatchSource, options: TrainingOptions, data_id: str = "") -> None:
    """Minimise the sum of the named losses that `objective` returns for a batch, resuming if there is a checkpoint.

    An objective with several stages yields the losses of each, and its weights are updated before it goes on.
    A checkpoint with another `data_id` is refused.
    """
    checkpoint, recipe = options.checkpoint, options.fingerprint + data_id
    device = best_device()
    objective.to(device).to(memory_format=torch.channels_last).train()
    for layer in objective.modules():
        if isinstance(layer, nn.BatchNorm2d) and layer.affine and not layer.weight.requires_grad:
            layer.eval()
    optimizer = _optimizer(objective, options)
    share = stepped_rate_share if options.schedule is Schedule.PAPER else rate_share
    peaks = [group["lr"] for group in optimizer.param_groups]
    first_step = _resume(checkpoint, recipe, objective, optimizer)
    stream = _Stream(source, seed=options.seed * 1_000_003 + first_step * 101)
    batches = iter(DataLoader(stream, batch_size=None, num_workers=options.workers))

    saved_at = time.monotonic()
    recent: dict[str, list[float]] = defaultdict(list)
    columns = *Progress.get_default_columns(), MofNCompleteColumn(), TextColumn("{task.fields[loss]}")
    with Progress(*columns, console=Console(stderr=True)) as progress:
        task = progress.add_task("Training", total=options.steps, completed=first_step, loss="")
        for step in range(first_step + 1, options.steps + 1):
            for group, peak in zip(optimizer.param_groups, peaks, strict=True):
                group["lr"] = peak * share(step, options.steps)
            losses = _step(objective, optimizer, {name: part.to(device) for name, part in next(batches).items()})
            for name, loss in losses.items():
                recent[name].append(loss)
            progress.update(task, advance=1, loss=f"loss {sum(losses.values()):.3f}")
            if step % max(1, options.steps // _LOG_LINES) == 0:
                means = "  ".join(f"{name} {sum(seen) / len(seen):.3f}" for name, seen in recent.items())
                progress.console.print(f"step {step}  {means}", highlight=False)
                recent.clear()
            if step == options.steps or time.monotonic() - saved_at > _CHECKPOINT_EVERY_S:
                _save(checkpoint, recipe, step, objective, optimizer)
                saved_at = time.monotonic()
    objective.cpu().eval()


def rate_share(step: int, steps: int) -> float:
    """A short warm-up, then half a cosine down to nothing.

    >>> [round(rate_share(step, 1000), 2) for step in (15, 30, 500, 1000)]
    [0.5, 1.0, 0.5, 0.0]
    """
    return min(1, step / (0.03 * steps)) * (1 + math.cos(math.pi * (step - 1) / steps)) / 2


def stepped_rate_share(step: int, steps: int) -> float:
    """The relabelling paper's: a hundredth after 160 epochs of 200, and a hundredth again after 180.

    >>> [stepped_rate_share(step, 200) for step in (1, 160, 161, 181)]
    [1.0, 1.0, 0.01, 0.0001]
    """
    return 0.01 ** ((step > 0.8 * steps) + (step > 0.9 * steps))


def _step(objective: nn.Module, optimizer: torch.optim.Optimizer, batch: Batch) -> dict[str, float]:
    stages: Losses | Iterator[Losses] = objective(batch)
    seen: dict[str, float] = {}
    for losses in [stages] if isinstance(stages, dict) else stages:
        optimizer.zero_grad()
        torch.autograd.backward(list(losses.values()))
        weights = [weight for group in optimizer.param_groups for weight in group["params"]]
        if nn.utils.clip_grad_norm_(weights, 5, foreach=True).isfinite():
            optimizer.step()
        seen |= {name: loss.item() for name, loss in losses.items()}
    return seen


def _optimizer(objective: nn.Module, options: TrainingOptions) -> torch.optim.Optimizer:
    groups: dict[tuple[float, float], list[Tensor]] = defaultdict(list)
    for name, weight in objective.named_parameters():
        if weight.requires_grad:
            rate = options.learning_rate * (options.backbone_rate_share if "backbone." in name else 1)
            groups[rate, 0.02 if weight.ndim > 1 else 0].append(weight)
    if options.schedule is Schedule.PAPER:
        rated = [{"params": weights, "lr": rate} for (rate, _), weights in groups.items()]
        return torch.optim.SGD(rated, momentum=0.9, weight_decay=2e-4, fused=True)
    return torch.optim.AdamW(
        [{"params": weights, "lr": rate, "weight_decay": decay} for (rate, decay), weights in groups.items()],
        betas=(0.9, 0.99),
        fused=True,
    )


def _resume(checkpoint: Path, recipe: str, objective: nn.Module, optimizer: torch.optim.Optimizer) -> int:
    if not checkpoint.exists():
        return 0
    try:
        saved = torch.load(checkpoint, map_location="cpu")
    except Exception as error:  # A damaged file fails in zip, pickle or torch, each with its own errors.
        raise InputError(checkpoint, "not a readable checkpoint; delete it to start again") from error
    if saved["recipe"] != recipe:
        cause = "made with other options or photos; repeat them to resume, or delete it to start again"
        raise InputError(checkpoint, cause)
    objective.load_state_dict(saved["weights"])
    optimizer.load_state_dict(saved["optimizer"])
    return int(saved["step"])


def _save(checkpoint: Path, recipe: str, step: int, objective: nn.Module, optimizer: torch.optim.Optimizer) -> None:
    partial = checkpoint.with_name(checkpoint.name + ".partial")
    state = {"recipe": recipe, "step": step, "weights": objective.state_dict(), "optimizer": optimizer.state_dict()}
    torch.save(state, partial)
    partial.replace(checkpoint)


class _Stream(IterableDataset[dict[str, Array]]):
    def __init__(self, source: BatchSource, seed: int) -> None:
        self._source = source
        self._seed = seed

    def __iter__(self) -> Iterator[dict[str, Array]]:
        # OpenCV's threads gain nothing on small pictures, and take cores from torch.
        cv2.setNumThreads(1)
        worker = get_worker_info()
        return self._source(self._seed + (worker.id if worker else 0))
