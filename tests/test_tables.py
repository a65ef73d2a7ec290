import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from sclib import experiments as ex
from sclib.experiments import plots


def make_rows(errors):
    """Make rows from each method's errors, in percent, on trials 0, 1, ..."""
    return pd.DataFrame(
        {"method": method, "dataset": trial, "motions": 2 + trial % 2, "acc": 1 - error / 100}
        for method, values in errors.items()
        for trial, error in enumerate(values)
    )


def test_a_table_stands_beside_the_published_figures(tmp_path):
    rows = make_rows({"SSC": [0, 10, 4, 30], "mine": [1, 1, 1, 1]})
    means = ex.published("Hopkins155", {2: "2F; 2 motions", "all": "2F; all"})
    table = ex.comparison(ex.summarize(rows, "motions", total="all"), "Error", means=means)
    assert list(table.cells.columns) == ["SSC", "mine"]
    ours = ["2.00 ± 2.83", "1.53", "20.00 ± 14.14", "", "11.00 ± 13.32", "2.18"]
    assert table.cells["SSC"].tolist() == ours
    table.save(tmp_path / "t")
    saved = pd.read_csv(tmp_path / "t.csv").set_index(["method", "motions"]).loc["SSC", "all"]
    assert saved[["mean", "median", "count", "published mean"]].tolist() == [11, 7, 4, 2.18]
    assert r"{2.00 $\pm$ 2.83}" in (tmp_path / "t.tex").read_text()
    with pytest.raises(ValueError, match="3F"):
        ex.published("Hopkins155", {2: "3F"})


def test_names_stay_text_everywhere(tmp_path):
    name = r"=\input{x} <b>$\bad$ 5% a_b&c"
    summary = ex.summarize(make_rows({name: [1, 2]}), "motions")
    table = ex.comparison(summary, name)
    table.save(tmp_path / "t")
    assert pd.read_csv(tmp_path / "t.csv")["method"][0] == f"'{name}"
    assert "<b>" not in table._repr_html_()
    escaped = r"=\textbackslash{}input\{x\} \textless{}b\textgreater{}\$\textbackslash{}bad\$ 5\%"
    assert table.to_latex().count(escaped + r" a\_b\&c") == 2
    figure = plots.error_curves(summary, ex.published("Hopkins155", {2: "2F; 2 motions"}))
    figure.savefig(tmp_path / "t.png")  # Mathtext would fail on \bad.
    plt.close(figure)


def test_cross_validation_never_chooses_on_the_held_out_fold():
    # "a" is best over all, but only through fold 0, where it must therefore not be chosen.
    rows = make_rows({"M: a": [0, 11, 11], "M: b": [50, 10, 10], "N: c": [5, 5, 5]})
    kept = ex.held_out(rows, "dataset")
    assert kept["method"].tolist() == ["M, tuned"] * 3 + ["N, tuned"] * 3
    assert kept["chosen"].tolist() == list("baaccc")


def test_verdicts_allow_for_noise():
    noise = np.random.default_rng(0).normal(0, 5, 40)
    base = 50 + np.arange(40)
    rows = make_rows({"A": base, "B": base + 1, "C": base + noise - noise.mean() - 0.1})
    assert ex.is_lowest(rows[rows["method"] != "C"], "A", "dataset").text == "reproduced"
    assert ex.is_lowest(rows[rows["method"] != "C"], "B", "dataset").text == "not reproduced"
    assert ex.is_lowest(rows, "A", "dataset").text == "not reproduced, but within noise"
    with pytest.raises(ValueError, match="same trials"):
        ex.paired_difference(rows[1:], "A", "B")


def seeded(**methods):
    lines = [
        {
            "dataset": "d",
            "method": name,
            "seed": seed,
            **dict.fromkeys(["acc", "nmi", "ari", "f"], score),
        }
        for name, scores in methods.items()
        for seed, score in enumerate(scores)
    ]
    return pd.DataFrame(lines)


def test_a_gain_allows_for_the_spread_over_seeds():
    rows = seeded(a=[0.5, 0.6, 0.7], b=[0.45, 0.54, 0.66], c=[0.7, 0.4, 0.61])
    assert ex.gain(rows, "a", "b").text == "reproduced"
    assert "+5.0 (+2.5 to +7.5)" in ex.gain(rows, "a", "b").evidence
    assert ex.gain(rows, "a", "b", 8).text == "not reproduced"
    assert ex.gain(pd.concat([rows] * 30), "a", "c").text == "reproduced, but within noise"
    assert ex.is_steadier(rows, "a", "c").text == "reproduced, but within noise"
    assert ex.leader(rows, ["b", "c"]) == "c"
    table = ex.score_table(rows, beside={"published": {"b": 12}})
    assert list(table.cells.loc["a"]) == ["60.0 ± 10.0"] * 4 + [""]


def test_winners_are_the_most_accurate_candidates():
    methods = {"m: x=1": 1, "m: x=2": 2, "plain": 3}
    rows = seeded(**{"m: x=1": [0.9, 0.1], "m: x=2": [0.6, 0.6], "plain": [0.2, 0.2]})
    assert ex.winners(rows, methods) == {"m, tuned": 2, "plain": 3}
