"""The two ways to choose a local set and learn it: once, as in the paper, or anew each round."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.blanket import markov_blanket
from csilcsl_core.data.dataset import Dataset
from csilcsl_core.posterior import Posterior, edge_posterior
from csilcsl_core.search.local_set import choose_local_set
from csilcsl_core.search.local_sum import local_posterior
from csilcsl_core.search.region import choose_region
from csilcsl_core.search.search import Search, is_memory
from csilcsl_core.support.streams import Stream

from .rounds import Round
from .settings import Settings

# A short list of what can be forced is always searched, so that each gets a score.
_FEW_FORCEABLE = 16


class Neighbourhood(NamedTuple):
    posterior: Posterior
    left_out: tuple[str, ...]
    search: Callable[[], Search]
    memory: Mapping[str, NDArray]


def fixed(
    data: Dataset, target: str, settings: Settings, previous: Round | None, screened: Dataset
) -> Neighbourhood:
    """The Markov blanket that `screened` shows, kept for all rounds."""
    if previous:
        nodes, left_out = previous.posterior.nodes, previous.left_out
    else:
        blanket = markov_blanket(screened, target, settings.alpha, settings.symmetric)
        ranked = [*dict.fromkeys([*settings._knowledge.partners(target), *blanket.ranked])]
        room = settings.max_local - 1
        nodes, left_out = (target, *sorted(ranked[:room], key=data.index)), tuple(ranked[room:])

    def search() -> Search:  # only for the strategies that ask
        return _searched(data, [*map(data.index, nodes)], len(nodes), settings, {}, previous)

    return Neighbourhood(_plain_posterior(data, nodes, settings), left_out, cache(search), {})


def adaptive(
    data: Dataset, target: str, settings: Settings, previous: Round | None
) -> Neighbourhood:
    """The variables that a search of all rows puts next to the target."""
    members = previous.posterior.nodes if previous else (target,)
    columns = _region(data, members, settings)
    memory = _memory_of(previous, data)
    search = _searched(data, columns, len(members), settings, memory, previous)
    local, left_out = choose_local_set(search, len(members), settings.max_local)
    memory = search.memory()
    local[1:] = sorted(local[1:], key=columns.item)
    posterior = local_posterior(data, search, local, settings.prior, settings.max_parents)
    return Neighbourhood(
        posterior, tuple(search.names[v] for v in left_out), lambda: search, memory
    )


def posterior_again(data: Dataset, record: Round, settings: Settings) -> Posterior:
    """The posterior over the local set of `record`, from other rows of the same variables."""
    nodes = record.posterior.nodes
    if settings.neighbourhood == "fixed":
        return _plain_posterior(data, nodes, settings)
    columns = choose_region(data, settings._score, [*map(data.index, nodes)])
    search = _searched(data, columns, len(nodes), settings, _memory_of(record, data), record)
    local = list(range(len(nodes)))
    return local_posterior(data, search, local, settings.prior, settings.max_parents)


def search_again(data: Dataset, record: Round, settings: Settings) -> Search:
    """The search around the local set of `record`, taken up where that round left it."""
    nodes, adapts = record.posterior.nodes, settings.neighbourhood == "adaptive"
    columns = _region(data, nodes, settings) if adapts else [*map(data.index, nodes)]
    return _searched(data, columns, len(nodes), settings, _memory_of(record, data), record)


def _region(data: Dataset, members: Sequence[str], settings: Settings) -> NDArray[np.int64]:
    knowledge = settings._knowledge
    forceable = [name for name in settings.forceable_variables or () if len(data.states[name]) > 1]
    wanted = [
        *members,
        *(partner for name in members for partner in knowledge.partners(name)),
        *(forceable if len(forceable) <= _FEW_FORCEABLE else ()),
    ]
    return choose_region(data, settings._score, [*map(data.index, dict.fromkeys(wanted))])


def _memory_of(record: Round | None, data: Dataset) -> Mapping[str, NDArray]:
    """What the search can resume from. A saved file may hold anything; then it starts afresh."""
    return record._memory if record and is_memory(record._memory, len(data.variables)) else {}


def _searched(
    data: Dataset,
    columns: Sequence[int] | NDArray[np.int64],
    members: int,
    settings: Settings,
    memory: Mapping[str, NDArray],
    previous: Round | None,
) -> Search:
    rng = Stream.SEARCH.generator(settings.seed, previous.number + 1 if previous else 0)
    search = Search(
        data,
        np.array(columns, np.int64),
        settings._score,
        settings.max_parents,
        settings._knowledge,
        memory,
        rng,
    )
    search.run(focus=range(members))
    return search


def _plain_posterior(data: Dataset, nodes: Sequence[str], settings: Settings) -> Posterior:
    return edge_posterior(
        data,
        nodes,
        settings.prior,
        settings.ess,
        settings.max_parents,
        score=settings.score,
        required=settings.required,
        forbidden=settings.forbidden,
        tiers=settings.tiers,
        randomised=settings.randomised,
    )
