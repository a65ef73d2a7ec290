"""The one training loop."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from sclib.deep.checkpoints import Checkpoint, History
from sclib.exceptions import TrainingError

Terms: TypeAlias = dict[str, Tensor]
_SAVE_EVERY = 15.0  # seconds
# A run that ends this many times above its first loss has diverged, though it is finite.
_BLOWN_UP = 100


class Task(nn.Module, ABC):
    """What a method gives the loop: its parameters, its batches and the gradient of its loss.

    All that changes in training must be a parameter or a buffer, so that a run can resume.
    """

    name: str
    identity: tuple[Any, ...]  # With the starting state, all that the result depends on.

    def batches(self, rng: np.random.RandomState) -> Iterable[Any]:
        """Begin an epoch, and return its batches. By default it is one step on all samples."""
        return [None]

    @abstractmethod
    def backward(self, batch: Any) -> Terms:
        """Add a batch's gradient to the parameters, and return the named terms of its loss."""

    def groups(self, rate: float) -> list[dict[str, Any]]:
        """Return the optimiser's groups of parameters."""
        return [{"params": list(self.parameters()), "lr": rate}]


def shuffled(n: int, size: int, rng: np.random.RandomState) -> list[np.ndarray]:
    """Deal ``range(n)`` into random batches of at most ``size``."""
    return np.array_split(rng.permutation(n), -(-n // size))


@dataclass(frozen=True)
class Trainer:
    """Where and how tasks are trained. It draws on no global random state.

    With a ``cache`` folder, each run is saved as it goes. A later run of the same task from the
    same start resumes it, or takes its result.
    """

    device: torch.device
    seed: int
    cache: str | Path | None = None
    progress: bool = False

    def generator(self) -> torch.Generator:
        """Return a source of starting weights, on the CPU so that all devices start alike."""
        return torch.Generator().manual_seed(self.seed)

    def train(
        self,
        task: Task,
        epochs: int,
        rate: float,
        *,
        optimizer: str = "adam",
        stop: Callable[[list[float]], bool] | None = None,
    ) -> History:
        """Train for ``epochs``, or until ``stop`` accepts the losses. Return each epoch's terms."""
        task.to(self.device)
        solver = {"adam": torch.optim.Adam, "sgd": torch.optim.SGD}[optimizer](
            task.groups(rate), fused=self.device.type in ("cpu", "cuda")
        )
        history: History = {"loss": []}
        saved = None
        if self.cache is not None and epochs:
            plan = (self.seed, self.device.type, epochs, rate, optimizer, stop is None)
            saved = Checkpoint(Path(self.cache), task, solver, (*task.identity, *plan))
            history = saved.load() or history
        done, last_saved = len(history["loss"]), time.monotonic()

        def finished() -> bool:
            return len(history["loss"]) >= epochs or bool(stop and stop(history["loss"]))

        bar = {"total": epochs, "initial": done, "delay": 2, "leave": False, "mininterval": 1}
        with tqdm(desc=task.name, unit="epoch", disable=not self.progress, **bar) as shown:
            while not finished():
                terms = self._epoch(task, solver, len(history["loss"]))
                for name, value in {"loss": sum(terms.values()), **terms}.items():
                    history.setdefault(name, []).append(value)
                _require_sound(task, history["loss"], finished())
                if saved and (finished() or time.monotonic() - last_saved > _SAVE_EVERY):
                    saved.save(history, finished=finished())
                    last_saved = time.monotonic()
                shown.set_postfix(loss=history["loss"][-1], refresh=False)
                shown.update()
        return history

    def _epoch(self, task: Task, solver: torch.optim.Optimizer, epoch: int) -> dict[str, float]:
        sums: dict[str, Any] = {}
        # Each epoch has its own stream, so a resumed run draws what an unbroken one would.
        with torch.enable_grad():
            for batch in task.batches(np.random.RandomState([self.seed, epoch])):
                for name, term in task.backward(batch).items():
                    sums[name] = sums.get(name, 0) + term.detach()
                solver.step()
                solver.zero_grad()
        return {name: float(total) for name, total in sums.items()}


def _require_sound(task: Task, losses: list[float], finished: bool) -> None:
    sound = math.isfinite(losses[-1])
    if finished:
        # The first few steps of Adam may overshoot, so only a longer run is held to its start.
        sound &= len(losses) < 10 or losses[-1] <= _BLOWN_UP * losses[0]
        sound &= all(bool(parameter.isfinite().all()) for parameter in task.parameters())
    if not sound:
        raise TrainingError(
            f"{task.name} diverged: the loss went from {losses[0]:.3g} to {losses[-1]:.3g} in "
            f"{len(losses)} epochs. Lower learning_rate."
        )
