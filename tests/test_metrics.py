from itertools import combinations, permutations

import numpy as np
import pytest

from sclib import metrics


@pytest.mark.parametrize("seed", range(5))
def test_accuracy_and_f_agree_with_brute_force(seed):
    truth, found = np.random.default_rng(seed).integers([[3], [4]], size=(2, 25))
    best = max(np.mean(np.array(names)[found] == truth) for names in permutations(range(4)))
    assert metrics.accuracy(truth, found) == pytest.approx(best)
    true, ours = (
        {pair for pair in combinations(range(25), 2) if y[pair[0]] == y[pair[1]]}
        for y in (truth, found)
    )
    expected = 2 * len(true & ours) / (len(true) + len(ours))
    assert metrics.pairwise_f(truth, found) == pytest.approx(expected)


def test_scores_by_hand():
    expected = {"acc": 0.75, "nmi": 0.8, "ari": 4 / 7, "f": 2 / 3}
    assert metrics.scores([0, 0, 1, 1], [0, 0, 1, 2]) == pytest.approx(expected)


@pytest.mark.parametrize("truth", [list("aabc"), list("aaaa"), list("abcd")])
def test_any_renaming_is_perfect(truth):
    found = [-ord(name) for name in truth]
    assert list(metrics.scores(truth, found).values()) == pytest.approx([1] * 4)


@pytest.mark.parametrize(("truth", "found"), [([], []), ([0, 1], [0]), ([0, np.nan], [0, 1])])
def test_bad_labels_are_refused(truth, found):
    with pytest.raises(ValueError, match="Labels"):
        metrics.accuracy(truth, found)
