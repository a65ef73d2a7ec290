"""What can go wrong in training a network. These can be caught without importing torch."""


class TrainingError(RuntimeError):
    """Training diverged, or left every sample with the same code."""


class CollapsedCodeWarning(UserWarning):
    """A network's codes lie on a line, although its inputs do not."""
