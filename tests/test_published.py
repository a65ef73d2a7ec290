"""The committed notebooks and rows, and whether today's code still gives them."""

import ast
import re
from pathlib import Path

import nbformat
import pytest

import sclib
from sclib import RSSC, SSC, runner
from sclib.experiments import read_rows, run_grid

ROOT = Path(__file__).parents[1]
RESULTS = sorted((ROOT / "data/results").rglob("*.csv"))


@pytest.mark.parametrize("source", runner.find(ROOT, []), ids=lambda source: source.name)
def test_notebooks_are_committed_executed_and_read_their_parameters(source):
    cells = [cell for cell in nbformat.read(source.path, 4).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert "injected-parameters" not in source.path.read_text()
    assert str(ROOT) not in source.path.read_text()
    nodes = ast.walk(ast.parse("\n".join(cell.source for cell in cells[1:])))
    assert source.declared().keys() <= {node.id for node in nodes if isinstance(node, ast.Name)}


@pytest.mark.parametrize("path", RESULTS, ids=lambda path: path.stem)
def test_rows_come_from_the_current_versions(path):
    for settings, version in read_rows(path)[["settings", "version"]].drop_duplicates().to_numpy():
        names = re.findall(r"(?:^| \| )([\w.]+)\(", settings)
        for name, stored in zip(names, version.split("+"), strict=True):
            if step := getattr(sclib, name, None) or getattr(sclib.preprocessing, name, None):
                assert stored == str(step.version), f"Publish {path.stem} again: {name} changed."


def test_hopkins_errors_are_the_published_ones_and_the_committed_ones(hopkins):
    settings = {"alpha": 800, "affine": True, "keep_mass": 0.7}
    methods = {"SSC": SSC(**settings), "RSSC": RSSC(eps1=1e-3, eps2=2e-2, **settings)}
    errors = 100 - 100 * run_grid(list(hopkins.values()), methods).groupby("method")["acc"].mean()
    assert errors.to_dict() == pytest.approx({"SSC": 2.18, "RSSC": 0.95}, abs=0.15)
    committed = read_rows(ROOT / "data/results/erssc/table1.csv").groupby("method")["acc"].mean()
    assert errors.to_dict() == pytest.approx(
        (100 - 100 * committed[list(methods)]).to_dict(), abs=0.05
    )
