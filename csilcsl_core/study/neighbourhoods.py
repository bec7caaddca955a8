"""The two ways to choose a local set and learn it: once, as in the paper, or anew each round."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.blanket import markov_blanket
from csilcsl_core.data.coding.wording import MOST_NAMED, listed
from csilcsl_core.data.dataset import Dataset
from csilcsl_core.model.responses import seen_to_move
from csilcsl_core.posterior import Posterior, edge_posterior
from csilcsl_core.scores import Score
from csilcsl_core.scores.regression import needs_the_model
from csilcsl_core.search.copies import forced_alike, spare_copies
from csilcsl_core.search.ensemble import ensemble, in_fixed_order, shares_present
from csilcsl_core.search.feedback import with_feedback
from csilcsl_core.search.forcing import as_taken, failed_forcings
from csilcsl_core.search.joint import Joint
from csilcsl_core.search.local_set import choose_local_set
from csilcsl_core.search.local_sum import local_posterior
from csilcsl_core.search.region import choose_region
from csilcsl_core.search.sampler import Effort
from csilcsl_core.search.search import Search, is_memory
from csilcsl_core.support.streams import Stream

from .rounds import Round
from .settings import Settings

# A short list of what can be forced is always searched, so that each gets a score.
_FEW_FORCEABLE = 16


class Neighbourhood(NamedTuple):
    posterior: Posterior
    left_out: tuple[str, ...]
    search: Callable[[], Search | Joint]
    memory: Mapping[str, NDArray]
    notes: tuple[str, ...] = ()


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

    def search() -> Search | Joint:  # only for the strategies that ask
        return _searched(data, [*map(data.index, nodes)], len(nodes), settings, {}, previous)[0]

    posterior = _fixed_posterior(data, nodes, settings, previous)
    notes = tuple(_experiment_notes(data, posterior, settings))
    return Neighbourhood(posterior, left_out, cache(search), {}, notes)


def adaptive(
    data: Dataset, target: str, settings: Settings, previous: Round | None
) -> Neighbourhood:
    """The variables that a search of all rows puts next to the target."""
    members = previous.posterior.nodes if previous else (target,)
    spares = _spares(data, members, settings)
    data, members = forced_alike(data, spares), tuple(v for v in members if v not in spares)
    columns = _region(data, members, settings, spares)
    memory = _memory_of(previous, data)
    searches = _searched(data, columns, len(members), settings, memory, previous)
    local, left_out = choose_local_set(searches, len(members), settings.max_local)
    search = searches[0]
    memory = search.memory()
    local[1:] = sorted(local[1:], key=columns.item)
    posterior, disputed = _summed(searches, local, settings)
    notes = (
        *_notes(data, posterior.nodes, disputed, spares, settings),
        *_experiment_notes(data, posterior, settings),
    )
    return Neighbourhood(
        posterior, tuple(search.names[v] for v in left_out), lambda: search, memory, notes
    )


def posterior_again(
    data: Dataset, record: Round, settings: Settings, outside: Sequence[str] | None = None
) -> Posterior:
    """The posterior over the local set of `record`, from other rows of the same variables.

    Given `outside`, the search is brief, and of only those variables beside the local set. The
    joint model's is always brief.
    """
    nodes = record.posterior.nodes
    if settings.neighbourhood == "fixed":
        return _fixed_posterior(data, nodes, settings, record)
    spares = _spares(data, nodes, settings, kept=nodes)
    data, without = forced_alike(data, spares), [*map(data.index, spares)]
    columns = np.array([*map(data.index, (*nodes, *(outside or ())))])
    if outside is None:
        columns = choose_region(data, settings._score, columns.tolist(), without)
    memory, brief = _memory_of(record, data), outside is not None or settings._reads_values(data)
    searches = _searched(
        data, columns, len(nodes), settings, memory, record, Effort.BRIEF if brief else Effort.USUAL
    )
    return _summed(searches, [*range(len(nodes))], settings)[0]


def search_again(data: Dataset, record: Round, settings: Settings) -> Search | Joint:
    """The search around the local set of `record`, taken up where that round left it."""
    nodes, adapts = record.posterior.nodes, settings.neighbourhood == "adaptive"
    spares = _spares(data, nodes, settings, kept=nodes) if adapts else {}
    data = forced_alike(data, spares)
    columns = _region(data, nodes, settings, spares) if adapts else [*map(data.index, nodes)]
    return _searched(data, columns, len(nodes), settings, _memory_of(record, data), record)[0]


def model_again(
    data: Dataset, record: Round, settings: Settings, also: Sequence[str], effort: Effort
) -> Search | Joint:
    """The search that predictions are drawn from. It keeps `also` beside the local set.

    It looks beyond a fixed blanket, which lacks the causes' own causes, and reads numbers as such.
    """
    members = tuple(dict.fromkeys([*record.posterior.nodes, *also]))
    settings = settings.replace(score="auto") if needs_the_model(data) else settings
    spares = _spares(data, members, settings, kept=members)
    data = forced_alike(data, spares)
    columns = _region(data, members, settings, spares)
    memory = _memory_of(record, data) if settings.neighbourhood == "adaptive" else {}
    return _searched(data, columns, len(members), settings, memory, record, effort)[0]


def _notes(
    data: Dataset,
    nodes: Sequence[str],
    disputed: Sequence[str],
    spares: Mapping[str, str],
    settings: Settings,
) -> Iterator[str]:
    for name in nodes:
        if copies := [spare for spare in spares if spares[spare] == name]:
            yield (
                f"{name} also stands for {listed(copies, MOST_NAMED)}, which no row tells apart "
                "from it. Its edges may belong to a copy."
            )
    missing = 1 - shares_present(data, np.array([*map(data.index, nodes)]), settings._score).mean()
    if missing:
        yield (
            f"{'Under 1%' if missing < 0.01 else f'{missing:.0%}'} of the local set's values are "
            "missing. They were drawn from the rest of their rows, which is sound unless a value "
            "is missing because of what it would have been."
        )
    if disputed:
        yield (
            f"Independent searches disagree about how {nodes[0]} is linked to "
            f"{listed(disputed, MOST_NAMED)}. The probabilities are their mean, and another seed "
            "may move them."
        )


def _experiment_notes(data: Dataset, posterior: Posterior, settings: Settings) -> Iterator[str]:
    checked = settings.hidden_causes and not settings._reads_values(data)
    is_grouped = data.unit_of_row is not None or data.block_of_row is not None
    if is_grouped and not settings._reads_values(data):
        yield (
            "This score takes every row as independent, and knows no units or blocks, so its "
            "probabilities are too sure. The default score knows them."
        )
    for place, name in failed_forcings(data) if checked else ():
        if name in posterior.nodes:
            how = "nearly as" if place in seen_to_move(data, posterior.nodes)[name] else "as"
            yield (
                f"Forcing {name} does not seem to have worked in {data.conditions[place].title}: "
                f"it looks {how} it does when observed. Those rows test none of its edges."
            )
    for pair in np.argwhere(np.triu(posterior.feedback_matrix) > 0.5):
        one, other = (posterior.nodes[v] for v in pair)
        yield (
            f"{one} and {other} each seem to cause the other, in a feedback loop: {one} ⇄ {other}."
            if settings._reads_values(data)
            else f"Forcing {one} moves {other}, and forcing {other} moves {one}. So each seems to "
            f"cause the other, in a feedback loop: {one} ⇄ {other}."
        )


def _summed(
    found: Sequence[Search | Joint], local: list[int], settings: Settings
) -> tuple[Posterior, list[str]]:
    if isinstance(found[0], Joint):
        return found[0].posterior(local), []
    searches = cast(Sequence[Search], found)
    posterior, disputed = local_posterior(searches, local, settings.prior, settings.max_parents)
    if settings.feedback:
        rows = searches[0].as_read, searches[0].data
        posterior = with_feedback(posterior, *rows, settings._score, settings._knowledge)
    return posterior, disputed


def _spares(
    data: Dataset, members: Sequence[str], settings: Settings, kept: Sequence[str] = ()
) -> dict[str, str]:
    required = [name for edge in settings.required for name in edge]
    preferred = [*(settings.forceable_variables or ()), *members]
    return spare_copies(data, [members[0], *kept, *required], preferred)


def _region(
    data: Dataset, members: Sequence[str], settings: Settings, spares: Mapping[str, str]
) -> NDArray[np.int64]:
    knowledge = settings._knowledge
    forceable = [name for name in settings.forceable_variables or () if len(data.states[name]) > 1]
    wanted = [
        *members,
        *(partner for name in members for partner in knowledge.partners(name)),
        *(forceable if len(forceable) <= _FEW_FORCEABLE else ()),
    ]
    kept = [data.index(name) for name in dict.fromkeys(wanted) if name not in spares]
    return choose_region(data, settings._score, kept, [*map(data.index, spares)])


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
    effort: Effort = Effort.USUAL,
) -> Sequence[Search | Joint]:
    rng = Stream.SEARCH.generator(settings.seed, previous.number + 1 if previous else 0)
    region = np.array(columns, np.int64)
    if settings._reads_values(data):
        allowed = settings.hidden_causes, settings.feedback
        return [Joint(data, region, members, settings._knowledge, *allowed, memory, rng, effort)]
    brief = effort is Effort.BRIEF
    complete = shares_present(data, region, settings._score).min() == 1
    data = data if complete else in_fixed_order(data)
    data = as_taken(data) if settings.hidden_causes else data

    def searched(rows: Dataset, score: Score, start: Mapping[str, NDArray]) -> Search:
        search = Search(
            rows,
            region,
            score,
            settings.max_parents,
            settings._knowledge,
            start,
            rng,
            settings.hidden_causes,
            data,
        )
        search.run(focus=range(members), passes=(1,) if brief and start else None)
        return search

    if brief and complete:
        return [searched(data, settings._score, memory)]
    return ensemble(data, region, settings._score, searched, memory, rng)


def _fixed_posterior(
    data: Dataset, nodes: Sequence[str], settings: Settings, previous: Round | None
) -> Posterior:
    if settings.hidden_causes or settings._reads_values(data):  # these take a search
        columns = [*map(data.index, nodes)]
        rows = data.take(settings._score.rows_for_sum(data, columns))
        searches = _searched(rows, columns, len(nodes), settings, {}, previous)
        return _summed(searches, [*range(len(nodes))], settings)[0]
    posterior = edge_posterior(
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
    if settings.feedback:
        return with_feedback(posterior, data, data, settings._score, settings._knowledge)
    return posterior
