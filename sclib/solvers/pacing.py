"""The adaptive self-paced rule of Guo et al.'s ASPC-DA, which SWSSC-DA adopts."""

import numpy as np


def hard_samples(losses: np.ndarray, progress: float) -> np.ndarray:
    """Mark the samples whose loss is above ``mean + progress * std``: those of weight 0.

    ``progress`` is the paper's t / T.

    Examples
    --------
    >>> [hard_samples(np.array([0, 1, 4, 7]), progress).tolist() for progress in (0, 1)]
    [[False, False, True, True], [False, False, False, True]]
    """
    # The margin keeps rounding from splitting samples whose losses are all equal.
    return losses > (1 + 1e-9) * losses.mean() + progress * losses.std()
