"""The last round's posterior again, from rows that were resampled, left out or binned otherwise."""

from collections.abc import Iterator
from statistics import mode
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csilcsl_core import progress
from csilcsl_core.data.dataset import Dataset
from csilcsl_core.planning.thresholds import LIKELY
from csilcsl_core.posterior import Posterior
from csilcsl_core.scores.counting import evenly_sampled
from csilcsl_core.scores.keys import WIDTH
from csilcsl_core.screens.survey import guide_halves, part_of
from csilcsl_core.study.learner import posterior_again
from csilcsl_core.study.study import Study

from .pairs import Pair

RESAMPLES, MOST_LEFT_OUT = 16, 12
# A table with more cells than this in the search's region is checked with less effort: on half
# the resamples, with only the likely outside parents, and with no more real values than this.
LARGE_CELLS, FEWER_LEFT_OUT = 500_000, 4


class Part(NamedTuple):
    """What is left out: a condition, or several where there are many."""

    name: str
    is_one_kind: bool
    """False for conditions that have nothing in common but their place in the list."""
    kept: NDArray[np.bool_]


class Relearned:
    def __init__(self, study: Study) -> None:
        data, record, settings = study.data, study.rounds[-1], study.settings
        post, rng = record.posterior, np.random.default_rng(settings.seed)
        as_read = settings._reads_values(data)
        is_screen = as_read and data.is_screen
        is_large = is_screen or len(data) * min(len(data.variables), WIDTH) > LARGE_CELLS
        resamples = RESAMPLES // 2 ** (is_large + is_screen)  # A screen takes longer still.
        most = FEWER_LEFT_OUT if is_large else MOST_LEFT_OUT
        parts = [*(_halves(data) if is_screen else _parts(data, post, most))]
        bins = {} if as_read else _other_bins(data, post)
        shares = iter(np.linspace(0, 1, resamples + len(parts) + len(bins), endpoint=False))
        near = [v for v in post.outside if any(post.probability(v, w) > LIKELY for w in post.nodes)]

        def thinned(rows: Dataset) -> Dataset:
            may = is_large and as_read and not is_screen
            return evenly_sampled(rows, LARGE_CELLS / len([*post.nodes, *near])) if may else rows

        def learned(rows: Dataset) -> Posterior:
            with progress.step("Checking how far to trust each edge", float(next(shares))):
                return posterior_again(rows, record, settings, near if is_large else None)

        few = thinned(data)
        self.resampled = [learned(_resampled(few, rng, is_screen)) for _ in range(resamples)]
        self.left_out = [(part, learned(thinned(part_of(data, part.kept)))) for part in parts]
        self.rebinned = {n: learned(data.rebin(bins[n])) for n in sorted(bins)}


def _resampled(data: Dataset, rng: np.random.Generator, is_screen: bool) -> Dataset:
    if is_screen:
        return part_of(data, np.sort(rng.integers(len(data), size=len(data))))
    return data.resampled(rng)


def _halves(data: Dataset) -> Iterator[Part]:
    """In place of a condition, half of each gene's guides are left out, and then the others."""
    for which, kept in zip(("one", "the other"), guide_halves(data), strict=False):
        yield Part(f"{which} half of the guides", False, kept)


def _parts(data: Dataset, posterior: Posterior, most: int) -> Iterator[Part]:
    """Each condition alone or, where there are many, together those that force the same members."""
    present = {n: data.conditions[n] for n in np.unique(data.condition_of_row).tolist()}
    target, *others = posterior.nodes
    groups, alike = [[number] for number in present], dict[tuple[str, ...], list[int]]()
    if len(present) > most:
        nearest_first = [
            target,
            *sorted(others, key=lambda v: -Pair.of(posterior, target, v).linked),
        ]
        for forced in (c.forced for v in nearest_first for c in present.values() if v in c.forced):
            alike[forced] = [number for number, each in present.items() if each.forced == forced]
        groups = [group for group in alike.values() if len(group) < len(present)][: most - 1]
        # All the others are set against a lone control, so it stays.
        controls = [number for number, each in present.items() if each.is_control]
        rest = sorted(set(present).difference(*groups, controls * (len(controls) == 1)))
        groups += [part.tolist() for part in np.array_split(rest, most - len(groups)) if len(part)]
    for group in groups if len(present) > 1 else ():
        first, last = present[group[0]], present[group[-1]]
        name, is_one_kind = first.title, len(group) == 1 or group in alike.values()
        if not is_one_kind:
            name = f"a group of {len(group)} conditions ({first.title} to {last.title})"
        elif len(group) > 1:
            name = f"the {len(group)} conditions that force {' and '.join(first.forced)}"
        yield Part(name, is_one_kind, ~np.isin(data.condition_of_row, group))


def _other_bins(data: Dataset, posterior: Posterior) -> dict[int, dict[str, int]]:
    """The two nearest other numbers of bins, each as the request to `rebin`."""
    columns = data.describe()
    in_use = columns.column.isin([*posterior.nodes, *posterior.outside])
    names = columns.column[in_use & (columns.kind == "binned")].tolist()
    if not names:
        return {}
    usual = mode(len(data.states[name]) for name in names)
    return {n: dict.fromkeys(names, n) for n in (usual - 1 if usual > 2 else 4, usual + 1)}
