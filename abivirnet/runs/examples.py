"""Which clips a run's report shows."""

import numpy as np

_OF_EACH_KIND = 4
_TIE = 1e-6


def choose_examples(ciders: np.ndarray, is_perfect: np.ndarray) -> dict[str, np.ndarray]:
    """The places of the clips of each kind. A perfect caption, or one that ties with the best, is never the worst."""
    count = min(_OF_EACH_KIND, -(-len(ciders) // 3))
    best, rest = np.split(np.argsort(-ciders, kind="stable"), [count])
    is_behind = ((ciders[rest] < ciders.max() - _TIE) | (ciders[rest] == 0)) & ~is_perfect[rest]
    worst = rest[is_behind][::-1][:count]
    at_random = np.random.default_rng(0).permutation(np.setdiff1d(rest, worst))
    return {"Best": best, "Worst": worst, "Random": at_random[:count]}
