"""A training run's state on disk, as plain arrays: nothing is pickled."""

from pathlib import Path
from typing import Any, TypeAlias
from zipfile import BadZipFile

import numpy as np
import torch
from torch import nn

from sclib.storage import digest, replacing

History: TypeAlias = dict[str, list[float]]
# Raise it whenever a task's arithmetic changes: saved runs then go out of use.
_VERSION = 1


class Checkpoint:
    """The file of one run, named by a hash of its ``identity`` and of the model's start."""

    def __init__(
        self,
        folder: Path,
        model: nn.Module,
        solver: torch.optim.Optimizer,
        identity: tuple[Any, ...],
    ) -> None:
        self._model, self._solver = model, solver
        parts = (*identity, *model.state_dict().values())
        key = digest(_VERSION, *(part.cpu() if torch.is_tensor(part) else part for part in parts))
        folder = folder.expanduser()
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / f"{type(model).__name__}-{key}.npz"

    def save(self, history: History, *, finished: bool) -> None:
        """Replace the file, whole or not at all."""
        tensors = {f"model/{name}": value for name, value in self._model.state_dict().items()}
        if not finished:
            for index, state in self._solver.state_dict()["state"].items():
                tensors |= {f"solver/{index}/{name}": value for name, value in state.items()}
        arrays: dict[str, Any] = {name: value.cpu().numpy() for name, value in tensors.items()}
        arrays |= {f"history/{name}": values for name, values in history.items()}
        with replacing(self.path) as temporary, temporary.open("wb") as file:
            np.savez(file, **arrays)

    def load(self) -> History:
        """Restore the model and the solver, and return the history: empty if nothing is saved."""
        try:
            with self.path.open("rb") as file:
                arrays = dict(np.load(file, allow_pickle=False))
        except FileNotFoundError:
            return {}
        except (BadZipFile, EOFError, ValueError) as error:
            raise OSError(f"The saved run {self.path} is damaged. Delete it.") from error
        history, weights, solver = {}, {}, self._solver.state_dict()
        for name, array in arrays.items():
            match name.split("/"):
                case ["history", term]:
                    history[term] = array.tolist()
                case ["model", key]:
                    weights[key] = torch.from_numpy(array)
                case ["solver", index, key]:
                    # The fused solvers need their state laid out as the parameter is.
                    value = torch.from_numpy(array)
                    if value.ndim:
                        groups = self._solver.param_groups
                        parameter = [p for group in groups for p in group["params"]][int(index)]
                        value = torch.empty_like(parameter).copy_(value)
                    solver["state"].setdefault(int(index), {})[key] = value
        self._model.load_state_dict(weights)
        self._solver.load_state_dict(solver)
        return history
