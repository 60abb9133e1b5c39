"""Groups keep the numbers that ``previous`` gave them, though the engine counts from 0."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from kleave._attributes import Attributes, Codes
from kleave._engine import Model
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


def of_fit(kept: Labels | None, model: Model) -> Labels | None:
    """The label of each fitted group. One that was chosen from a list is known by its place there."""
    if model.listed is not None:
        return np.array(model.listed, np.int32) if kept is None else kept[model.listed]
    return None if kept is None else completed(kept, len(model.sizes))


def in_positions(attributes: Attributes, numbers: Labels | None) -> Attributes:
    """The same attributes, with each group as its place among ``numbers``. Any other comes after those."""
    if numbers is None:
        return attributes

    def positions(groups: Codes | None) -> Codes | None:
        if groups is None:
            return None
        order = np.append(numbers, np.setdiff1d(groups[groups >= 0], numbers))
        by_number = np.argsort(order)
        return np.where(groups < 0, groups, by_number[np.searchsorted(order, groups, sorter=by_number)])

    return replace(attributes, previous=positions(attributes.previous), pinned=positions(attributes.pinned))


def numbered(groups: Labels, numbers: Labels | None) -> Labels:
    """The labels of the groups at these places, of which −1 is none."""
    return groups if numbers is None else np.append(numbers, np.int32(-1))[groups]
