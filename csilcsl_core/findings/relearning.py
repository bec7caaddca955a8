"""The last round's posterior again, from rows that were resampled, left out or binned otherwise."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from statistics import mode

import numpy as np
from numpy.typing import NDArray

from csilcsl_core import progress
from csilcsl_core.data.dataset import Dataset
from csilcsl_core.posterior import Posterior
from csilcsl_core.study.learner import posterior_again
from csilcsl_core.study.study import Study

RESAMPLES = 16
MOST_LEFT_OUT = 12


@dataclass(frozen=True)
class LeftOut:
    """A condition, or several where there are many, and what is learned without it."""

    name: str
    is_one_kind: bool
    """False for conditions that have nothing in common but their place in the list."""
    kept: NDArray[np.bool_]
    posterior: Posterior


@dataclass(frozen=True)
class Relearned:
    resampled: list[Posterior]
    left_out: list[LeftOut]
    rebinned: dict[int, Posterior]


def relearn(study: Study) -> Relearned:
    data, record = study.data, study.rounds[-1]
    rng = np.random.default_rng(study.settings.seed)
    rows_of = {
        number: np.flatnonzero(data.condition_of_row == number)
        for number in np.unique(data.condition_of_row).tolist()
    }
    groups = _groups(data, list(rows_of), record.posterior)
    bins = _other_bins(data, record.posterior)
    total, done = RESAMPLES + len(groups) + len(bins), 0

    def learned(rows: Callable[[], Dataset]) -> Posterior:
        nonlocal done
        progress.report("Checking how far to trust each edge", done / total)
        done += 1
        return posterior_again(rows(), record, study.settings)

    def resample() -> Dataset:
        # Within each condition, since the experimenter chose how many rows each got.
        return data.take(np.concatenate([rng.choice(rows, len(rows)) for rows in rows_of.values()]))

    resampled = [learned(resample) for _ in range(RESAMPLES)]
    left_out = []
    for group in groups:
        kept = ~np.isin(data.condition_of_row, group)
        posterior = learned(partial(data.take, kept))
        left_out.append(LeftOut(*_name(data, group), kept, posterior))
    rebinned = {n: learned(partial(data.rebin, bins[n])) for n in sorted(bins)}
    return Relearned(resampled, left_out, rebinned)


def _groups(data: Dataset, conditions: list[int], posterior: Posterior) -> list[list[int]]:
    """Each condition alone or, where there are many, together those that force the same members."""
    if len(conditions) <= MOST_LEFT_OUT:
        return [[number] for number in conditions] if len(conditions) > 1 else []
    linked = posterior.matrix[0] + posterior.matrix[:, 0]
    nearness = dict(zip(posterior.nodes, [2.0, *linked[1:]], strict=True))
    alike: dict[tuple[str, ...], list[int]] = {}
    for number in conditions:
        if nearness.keys() & (forced := data.conditions[number].forced):
            alike.setdefault(forced, []).append(number)
    ranked = sorted(alike, key=lambda names: -max(nearness.get(name, 0) for name in names))
    groups = [alike[names] for names in ranked[: MOST_LEFT_OUT - 2] if alike[names] != conditions]
    rest = np.setdiff1d(conditions, [number for group in groups for number in group])
    parts = np.array_split(rest, MOST_LEFT_OUT - len(groups))
    return groups + [part.tolist() for part in parts if len(part)]


def _name(data: Dataset, group: list[int]) -> tuple[str, bool]:
    """What to call the conditions, and whether they are of one kind."""
    first, *others = (data.conditions[number] for number in group)
    if not others:
        return first.title, True
    forcing = sum(
        data.conditions[n].forced == first.forced for n in np.unique(data.condition_of_row)
    )
    if first.forced and forcing == len(group) == 1 + sum(c.forced == first.forced for c in others):
        return f"the {len(group)} conditions that force {' and '.join(first.forced)}", True
    return f"a group of {len(group)} conditions ({first.title} to {others[-1].title})", False


def _other_bins(data: Dataset, posterior: Posterior) -> dict[int, dict[str, int]]:
    """The two nearest other numbers of bins, each as the request to `rebin`."""
    columns = data.describe()
    in_use = columns.column.isin([*posterior.nodes, *posterior.outside])
    names = columns.column[in_use & (columns.kind == "binned")].tolist()
    if not names:
        return {}
    usual = mode(len(data.states[name]) for name in names)
    return {n: dict.fromkeys(names, n) for n in (usual - 1 if usual > 2 else 4, usual + 1)}
