"""Stored rows are reused while a method's version stands, so its results must stand too."""

import json
from pathlib import Path

import numpy as np
import pytest

from sclib import ERSSC, LRR, LSR, RSSC, S3C, SMR, SRR, SSC, SSCOMP, SWSSCDA, EnSC
from sclib.preprocessing import AppendOne, Project, UnitLength

RECORDED = json.loads(Path(__file__).with_name("fingerprints.json").read_text())
SPARSE = [{}, {"alpha": 50, "affine": True, "keep_mass": 0.7}, {"alpha": 20, "error": "sparse"}]
CASES = {
    SSC: SPARSE,
    RSSC: SPARSE,
    ERSSC: SPARSE,
    LRR: [{}, {"alpha": 0.3, "embedding": "random_walk"}],
    LSR: [
        {},
        {"alpha": 0.1, "zero_diagonal": False, "keep_largest": None, "affinity": "symmetric"},
    ],
    SMR: [{}, {"alpha": 20, "affinity": "j2"}, {"alpha": 20, "affinity": "j2_scaled"}],
    EnSC: [{}, {"gamma": 30, "l1_ratio": 0.8, "keep_largest": None}],
    SSCOMP: [{}, {"n_nonzero": 8, "tol": 0.01}],
    S3C: SPARSE,
    SRR: [{}, {"alpha": 20, "beta": 1}],
    SWSSCDA: [
        {"image_shape": (2, 5), **settings}
        for settings in ({}, {"self_paced": True, "flip": True}, {"mode": "replace"})
    ],
    Project: [{}, {"n_clusters": 1, "centered": True}],
    AppendOne: [{}],
    UnitLength: [{}],
}


def fingerprint(method):
    rng = np.random.RandomState(0)  # Unlike the newer generator's, its stream is frozen.
    X = np.vstack([rng.randn(15, 3) @ rng.randn(3, 10) for _ in range(3)]) + 0.6 * rng.randn(45, 10)
    probe, numbers = rng.rand(45), []
    for settings in CASES[method]:
        model = method(**settings)
        if hasattr(model, "transform"):
            rows = model.fit_transform(X)
            matrices = [rows @ rows.T]
        else:
            labels = model.set_params(n_clusters=3, random_state=0).fit_predict(X)
            matrices = [model.representation_matrix_, model.affinity_matrix_]
            matrices.append(labels[:, None] == labels)
        numbers += [float(f"{probe @ abs(matrix) @ probe[::-1]:.7g}") for matrix in matrices]
    return numbers


@pytest.mark.parametrize("method", CASES)
def test_results_change_only_with_the_version(method):
    name, found = f"{method.__name__} {vars(method)['version']}", fingerprint(method)
    assert name in RECORDED, f'Add to fingerprints.json: "{name}": {found}'
    assert found == pytest.approx(RECORDED[name], rel=2e-4), f"Raise {method.__name__}.version."
