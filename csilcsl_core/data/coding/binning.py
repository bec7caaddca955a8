"""Cut points for real values, and the names of the bins.

A bin holds its upper cut point. The lowest bin is always `low` and the highest `high`, so that
an intended level such as `Mek=low` keeps its meaning under any number of bins.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csilcsl_core import limits
from csilcsl_core.errors import InputError, whole_number

from .numerals import number_text

Bins = int | Mapping[str, int | Sequence[float] | None]
DEFAULT_BINS = 3

_HEIGHTS = {"low": 0.0, "medium-low": 0.3, "medium": 0.5, "medium-high": 0.7, "high": 1.0}


def bin_names(count: int) -> tuple[str, ...]:
    """
    >>> bin_names(3), bin_names(6)[:2]
    (('low', 'medium', 'high'), ('low', '2 of 6'))
    """
    if count == 1:
        return ("medium",)
    between = {3: ["medium"], 4: ["medium-low", "medium-high"], 5: [*_HEIGHTS][1:-1]}
    return ("low", *between.get(count, (f"{k} of {count}" for k in range(2, count))), "high")


def height(name: str) -> float | None:
    """Where a bin of this name lies, from 0 to 1, or None if no bin has that name."""
    if match := re.fullmatch(r"(\d{1,4}) of (\d{1,4})", name):
        place, count = map(int, match.groups())
        return (place - 1) / (count - 1) if 1 < place < count else None
    return _HEIGHTS.get(name.casefold())


def nearest_bin(name: str, count: int) -> int | None:
    """The one among `count` bins that a bin's name stands for."""
    found = height(name)
    return None if found is None else round(found * (count - 1))


def quantile_cuts(values: NDArray[np.float64], count: int) -> tuple[float, ...]:
    """Cuts for up to `count` bins of equal size. Equal values share a bin, and none is empty.

    >>> quantile_cuts(np.array([0.0] * 8 + [1.5, 2.5]), 3)
    (0.0,)
    """
    ordered = np.sort(values[~np.isnan(values)]).clip(-1e300, 1e300)
    if not len(ordered) or ordered[0] == ordered[-1]:
        return ()
    last_below_top = int(np.searchsorted(ordered, ordered[-1])) - 1
    cuts: dict[float, float] = {}
    for k in range(1, count):
        place, rest = divmod((len(ordered) - 1) * k, count)
        place = min(place, last_below_top)
        below, following = ordered[place : place + 2].tolist()
        above = float(ordered[np.searchsorted(ordered, below, "right")])
        exact = below + (following - below) * rest / count
        # The shortest number that splits the rows alike, so that the note can state it exactly.
        rounded = (float(f"{exact:.{digits}g}") for digits in range(4, 18))
        cuts.setdefault(below, next((cut for cut in rounded if below <= cut < above), below))
    return tuple(cuts.values())


def checked_bins(name: str, asked: Any) -> int | tuple[float, ...]:
    """A number of bins, or rising cut points."""
    if isinstance(asked, str) or not isinstance(asked, Iterable):
        return whole_number(name, asked, 2, limits.MAX_STATES)
    cuts = list(asked)
    if not (
        0 < len(cuts) < limits.MAX_STATES
        and all(isinstance(cut, Real) and np.isfinite(float(cut)) for cut in cuts)
        and all(lower < upper for lower, upper in pairwise(cuts))
    ):
        raise InputError(
            f"{name} must be a number of bins, or finite cut points in rising order such as "
            f"[1.5, 10], not {asked!r}."
        )
    return tuple(map(float, cuts))


def ranges(cuts: Sequence[float]) -> str:
    """
    >>> ranges([1.5, 10])
    'low ≤ 1.5 < medium ≤ 10 < high'
    """
    *lower, top = bin_names(len(cuts) + 1)
    steps = (f"{name} ≤ {number_text(cut)} < " for name, cut in zip(lower, cuts, strict=True))
    return "".join(steps) + top
