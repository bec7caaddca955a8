"""One round of learning, from a `Dataset` and nothing else."""

from collections.abc import Callable, Iterator, Sequence
from typing import cast

import numpy as np

from csilcsl_core.data.coding.wording import MOST_NAMED, listed
from csilcsl_core.data.dataset import Dataset
from csilcsl_core.data.menu import check_fit
from csilcsl_core.data.screen import Screen
from csilcsl_core.errors import InputError
from csilcsl_core.planning.evidence import Evidence
from csilcsl_core.planning.prediction.labels import LabelPredictor
from csilcsl_core.planning.prediction.predictor import Predictor
from csilcsl_core.planning.prediction.values import ValuePredictor
from csilcsl_core.planning.recommendation import Recommendation, recommend
from csilcsl_core.planning.strategies import find_strategy
from csilcsl_core.posterior import Posterior
from csilcsl_core.screens.survey import state_notes
from csilcsl_core.screens.tables import knocked_down
from csilcsl_core.search.joint import Joint
from csilcsl_core.search.sampler import Effort
from csilcsl_core.search.search import Search
from csilcsl_core.support.streams import Stream

from . import neighbourhoods
from .neighbourhoods import Neighbourhood, posterior_again
from .rounds import Round
from .settings import Settings

__all__ = ["evidence_again", "learn_round", "posterior_again", "predictor_after"]


def learn_round(
    data: Dataset,
    target: str,
    settings: Settings,
    previous: Round | None = None,
    blanket_data: Dataset | None = None,
) -> Round:
    """The round that follows `previous`, given all rows so far."""
    number = previous.number + 1 if previous else 0
    settings._check_names(data.variables)
    check_fit(settings.experiments or (), data)
    is_screen = data.is_screen and settings._reads_values(data)
    if isinstance(data, Screen) and not (is_screen and settings.neighbourhood == "adaptive"):
        raise InputError("A screen needs the adaptive method and the score auto. Use the defaults.")
    if settings.neighbourhood == "adaptive":
        found = neighbourhoods.adaptive(data, target, settings, previous)
    else:
        screened = data if blanket_data is None else blanket_data
        found = neighbourhoods.fixed(data, target, settings, previous, screened)
    forced = forced_in(data, slice(previous.rows, None)) if previous else ()
    nodes = found.posterior.nodes
    before = previous.posterior.nodes if previous else nodes
    rng = Stream.STRATEGY.generator(settings.seed, number)
    evidence = _evidence(data, found.posterior, found.search, settings, rng)
    return Round(
        number=number,
        do=";".join(forced) or None,
        forced=forced,
        rows=len(data),
        posterior=found.posterior,
        recommendation=_advice(evidence, settings),
        left_out=found.left_out,
        entered=tuple(name for name in nodes if name not in before),
        left=tuple(name for name in before if name not in nodes),
        notes=tuple(_notes(data, found, settings)),
        hits=cast(Joint, found.search()).hits() if is_screen else {},
        _memory=found.memory,
    )


def evidence_again(data: Dataset, record: Round, settings: Settings) -> Evidence:
    """What was known after `record`. A round keeps no search, so this resumes its last one."""
    search = neighbourhoods.search_again(data, record, settings)
    rng = Stream.PLAN.generator(settings.seed, record.number)
    return _evidence(data, record.posterior, lambda: search, settings, rng)


def predictor_after(
    data: Dataset,
    record: Round,
    settings: Settings,
    also: Sequence[str] = (),
    effort: Effort = Effort.THOROUGH,
) -> Predictor:
    """What was believed after `record`, ready for questions. One round always gives the same."""
    search = neighbourhoods.model_again(data, record, settings, also, effort)
    rng = Stream.PREDICTION.generator(settings.seed, record.number)
    if isinstance(search, Joint):
        return ValuePredictor(search, rng)
    return LabelPredictor(search, record.posterior, rng)


def _evidence(
    data: Dataset,
    posterior: Posterior,
    search: Callable[[], Search | Joint],
    settings: Settings,
    rng: np.random.Generator,
) -> Evidence:
    menu = None if settings.experiments is None else tuple(settings.experiments)
    if menu is None:
        forceable = data.variables if settings.forceable is None else settings.forceable
        priced = dict(settings.costs)
        done = knocked_down(data) if data.is_screen and settings.forceable is None else ()
        costs = {name: priced.get(name, 1.0) for name in forceable if name not in done}
    else:
        dearest_first = sorted(menu, key=lambda each: -each.cost)
        cheapest = {name: each.cost for each in dearest_first for name in each.do}
        costs = {name: cheapest[name] for each in menu for name in each.do}
    return Evidence(
        target=posterior.nodes[0],
        posterior=posterior,
        data=data,
        batch_rows=settings.batch_rows,
        rng=rng,
        costs=costs,
        experiments=menu,
        _search=search,
        _explores=settings.neighbourhood == "adaptive",
    )


def forced_in(data: Dataset, rows: slice) -> tuple[str, ...]:
    """The variables forced in any of these rows."""
    conditions = [data.conditions[number] for number in np.unique(data.condition_of_row[rows])]
    return tuple(dict.fromkeys(name for each in conditions for name in each.forced))


def _advice(evidence: Evidence, settings: Settings) -> Recommendation:
    if settings.neighbourhood == "fixed" and len(evidence.posterior.nodes) == 1:
        reason = (
            f"No experiment can help: the blanket of {evidence.target} is empty, and it is found "
            "only once. Start from more observed rows, or use the adaptive method."
        )
        return Recommendation(None, {}, reason)
    return recommend(find_strategy(settings.strategy), evidence)


def _notes(data: Dataset, found: Neighbourhood, settings: Settings) -> Iterator[str]:
    nodes, rows = found.posterior.nodes, found.posterior.rows
    if len(nodes) == 1:
        yield f"No variable was found to depend on {nodes[0]}: its blanket is empty."
    if found.left_out:
        yield (
            f"The local set holds {len(nodes)} variables, so these were left out: "
            f"{listed(found.left_out, MOST_NAMED)}."
        )
    if data.is_screen and settings._reads_values(data):
        yield from state_notes(data)
    yield from found.notes
    if settings.neighbourhood == "adaptive" and isinstance(search := found.search(), Joint):
        yield from search.remarks()
    if rows < len(data):
        yield (
            f"{len(data) - rows:,} of {len(data):,} rows lack a value in the local set "
            "and were left out."
        )
