"""Execute notebooks with papermill, strictly, and move their outputs into place."""

import ast
import logging
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
import papermill
from ipykernel.kernelspec import write_kernel_spec
from nbclient.exceptions import DeadKernelError

from sclib.datasets import DataUnavailableError

_KERNEL = "sclib-runner"


class NotebookError(RuntimeError):
    """A notebook did not run to its end."""


@dataclass(frozen=True)
class Source:
    """A notebook under ``notebooks/``. Its parameters cell holds the full profile."""

    name: str
    path: Path

    def read(self) -> Any:
        """Return the notebook without outputs, and without parameters of an earlier run."""
        notebook = nbformat.read(self.path, as_version=4)
        notebook.cells = [
            cell for cell in notebook.cells if not _tagged(cell, "injected-parameters")
        ]
        for cell in notebook.cells:
            if cell.cell_type == "code":
                cell.outputs, cell.execution_count = [], None
        return notebook

    def declared(self) -> dict[str, Any]:
        """Return the parameters and their defaults, which must be plain literals."""
        text = "\n".join(cell.source for cell in self.read().cells if _tagged(cell, "parameters"))
        defaults = {}
        for line in ast.parse(text).body:
            match line:
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                    try:
                        defaults[name] = ast.literal_eval(value or "")
                        continue
                    except (ValueError, SyntaxError):
                        pass
            raise ValueError(f"{self.name}: `{ast.unparse(line)}` is not `name = literal`.")
        return defaults

    def parameters(self, profile: str, overrides: Mapping[str, str]) -> dict[str, Any]:
        """Return the profile's values, and the overrides read as their defaults' types."""
        declared = self.declared()
        values = dict(self.read().metadata.get("sclib", {}).get(profile, {}))
        if unknown := sorted({*values, *overrides} - declared.keys()):
            raise ValueError(
                f"{self.name} has no parameter {unknown[0]!r}. "
                f"It declares: {', '.join(declared) or 'none'}."
            )
        return values | {
            name: _typed(name, text, declared[name]) for name, text in overrides.items()
        }


def _tagged(cell: Any, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])


def _typed(name: str, text: str, default: Any) -> Any:
    if isinstance(default, str):
        return text
    try:
        value = ast.literal_eval({"true": "True", "false": "False"}.get(text, text))
    except (ValueError, SyntaxError):
        value = text
    if not _fits(value, default):
        raise ValueError(f"{name} takes a value like {default!r}, not {text!r}.")
    return float(value) if isinstance(default, float) else value


def _fits(value: Any, default: Any) -> bool:
    if isinstance(default, list):
        return isinstance(value, list) and all(_fits(item, [*default, None][0]) for item in value)
    return (
        default is None
        or type(value) is type(default)
        or (type(value), type(default)) == (int, float)
    )


def find(root: Path, names: list[str]) -> list[Source]:
    """Return the named notebooks, or all. A name is a path, a folder or an unambiguous stem."""
    folder = root / "notebooks"
    paths = (path.relative_to(folder) for path in folder.rglob("*.ipynb"))
    visible = (path for path in paths if not any(part.startswith(".") for part in path.parts))
    sources = [
        Source(path.with_suffix("").as_posix(), folder / path)
        for path in sorted(visible, key=lambda path: (len(path.parts), path))
    ]
    chosen = []
    for name in names:
        wanted = name.removeprefix("notebooks/").removesuffix(".ipynb").rstrip("/")
        exact = [source for source in sources if f"{source.name}/".startswith(f"{wanted}/")]
        stems = [source for source in sources if source.path.stem == wanted]
        if not exact and len(stems) != 1:
            options = ", ".join(source.name for source in stems or sources)
            problem = "names several notebooks" if stems else "is no notebook"
            raise ValueError(f"{name!r} {problem}. Choose from: {options}.")
        chosen += exact or stems
    return list(dict.fromkeys(chosen)) if names else sources


def execute(
    source: Source, parameters: dict[str, Any], out: Path, environment: Mapping[str, str]
) -> list[Path]:
    """Run a notebook, and only if every cell ran, move what it made under ``out``.

    Returns the new files, relative to ``out``. A failed notebook is kept under ``out/failed``.
    """
    relative = Path("notebooks", f"{source.name}.ipynb")
    out.mkdir(parents=True, exist_ok=True)
    failed = out / "failed" / f"{source.name}.ipynb"
    with tempfile.TemporaryDirectory(prefix=".running-", dir=out) as scratch:
        stage, clean = Path(scratch, "stage"), Path(scratch, "input.ipynb")
        executed = stage / relative
        executed.parent.mkdir(parents=True)
        original = source.read()
        nbformat.write(original, clean)
        try:
            with _kernel(Path(scratch), {**environment, "SCLIB_OUTPUT": str(stage)}):
                notebook = _papermill(clean, executed, parameters, source.path.parent)
            _require_complete(notebook)
        except NotebookError as error:
            failed.parent.mkdir(parents=True, exist_ok=True)
            executed.replace(failed)
            raise NotebookError(f"{error} See {failed}") from error
        nbformat.write(_tidy(notebook, original.metadata), executed)
        made = sorted(path.relative_to(stage) for path in stage.rglob("*") if path.is_file())
        copy_whole(made, stage, out)
    failed.unlink(missing_ok=True)
    return made


def copy_whole(files: list[Path], source: Path, target: Path) -> None:
    """Copy files between two trees, replacing none until all have arrived."""
    arrived = {
        target / file: target / file.with_name(f".{os.getpid()}-{file.name}") for file in files
    }
    try:
        for file, temporary in zip(files, arrived.values(), strict=True):
            temporary.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / file, temporary)
        for path, temporary in arrived.items():
            temporary.replace(path)
    finally:
        for temporary in arrived.values():
            temporary.unlink(missing_ok=True)


@contextmanager
def _kernel(folder: Path, environment: Mapping[str, str]) -> Iterator[None]:
    """Offer a kernel that is this very interpreter; the user's "python3" may be another."""
    arguments = ["--IPKernelApp.log_level=ERROR", "--HistoryManager.enabled=False"]
    write_kernel_spec(folder / "kernels" / _KERNEL, extra_arguments=arguments)
    before = dict(os.environ)
    os.environ.update(environment, JUPYTER_PATH=str(folder))
    os.environ.pop("MPLBACKEND", None)  # The kernel must choose its own, or figures go missing.
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def _papermill(clean: Path, executed: Path, parameters: dict[str, Any], folder: Path) -> Any:
    # Its log repeats the kernel's output, and warns of parameters that we have already checked.
    # After Ctrl-C, asyncio's would add the interrupted cell's whole traceback.
    for name in ("papermill", "papermill.translators", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        return papermill.execute_notebook(
            # It reads paths as format strings.
            *(re.sub(r"([{}])", r"\1\1", str(path)) for path in (clean, executed)),
            parameters,
            kernel_name=_KERNEL,
            language="python",
            cwd=str(folder),
            progress_bar=False,
            stderr_file=sys.stderr,
        )
    except papermill.PapermillExecutionError as error:
        if error.ename == DataUnavailableError.__name__:
            raise DataUnavailableError(error.evalue) from None
        raise NotebookError(f"Cell {error.exec_count}: {error.ename}: {error.evalue}") from error
    except DeadKernelError as error:
        raise NotebookError("The kernel died, perhaps for lack of memory.") from error


def _require_complete(notebook: Any) -> None:
    """Catch what papermill lets pass: ``sys.exit(0)`` ends a notebook without an error."""
    cells = (cell for cell in notebook.cells if cell.cell_type == "code" and cell.source.strip())
    for place, cell in enumerate(cells, 1):
        raised = any(output.output_type == "error" for output in cell.outputs)
        if raised or cell.execution_count is None:
            raise NotebookError(f"Cell {place} did not run to its end.")


def _tidy(notebook: Any, metadata: Any) -> Any:
    """Remove times, progress bars and local paths, so that equal results give equal files."""
    notebook.metadata = metadata
    for place, cell in enumerate(notebook.cells):
        cell.id = f"cell-{place}"
        cell.metadata.pop("papermill", None)
        cell.metadata.pop("execution", None)
        if not cell.metadata.get("tags"):
            cell.metadata.pop("tags", None)
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    return notebook
