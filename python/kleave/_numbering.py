"""Groups keep the numbers that ``previous`` gave them, though the engine counts from 0."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from kleave._inputs import Labels


def kept_numbers(previous: NDArray[np.int64] | None, k: int | None) -> Labels | None:
    """The lowest ``k`` numbers of earlier groups, or all if a limit decides k. None if they are below k."""
    if previous is None or not (k or 0) <= previous.max(initial=-1) <= np.iinfo(np.int32).max:
        return None
    kept = np.unique(previous[previous >= 0])[:k].astype(np.int32)
    numbers = np.sort(completed(kept, k or len(kept)))
    return numbers if numbers[-1] >= len(numbers) else None


def completed(numbers: Labels, k: int) -> Labels:
    """``numbers``, and then the lowest that are free, for ``k`` groups in all."""
    return np.append(numbers, np.setdiff1d(np.arange(k, dtype=np.int32), numbers))[:k]


def positions(previous: NDArray[np.int64], numbers: Labels) -> NDArray[np.int64]:
    """Each earlier group's place among ``numbers``. One that is dissolved lies above all, and stays there."""
    return np.where(np.isin(previous, numbers), np.searchsorted(numbers, previous), previous)
