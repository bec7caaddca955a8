"""From a strategy's scores to one feasible experiment, with the reason for it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real

from csilcsl_core.errors import InputError, unknown_name

from .cautions import cautions, is_settled, not_worth_running
from .evidence import Evidence
from .strategies import Strategy

TIE = 1e-9


@dataclass(frozen=True)
class Recommendation:
    """The experiment to run next, and why. `Study.recommend` returns one.

    Attributes
    ----------
    do : str or None
        The variable to force, or None to observe only.
    scores : mapping
        The feasible experiments, best first, each with the strategy's score over its cost.
    reason : str
        The advice, as a sentence.
    cautions : tuple of str
        What no feasible experiment can settle, and whether any is worth running.

    Examples
    --------
    >>> import csilcsl_core as cl
    >>> advice = cl.Study(cl.load_network("asia"), "either", cl.Settings.paper()).recommend()
    >>> advice.do == next(iter(advice.scores))
    True
    """

    do: str | None
    scores: Mapping[str, float]
    reason: str
    cautions: tuple[str, ...] = ()


def recommend(strategy: Strategy, evidence: Evidence) -> Recommendation:
    values, costs = _checked_scores(strategy, evidence), evidence.costs
    scores = {name: _for_cost(values[name], costs[name]) for name in values if name in costs}
    best = max((max(values[name], scores[name]) for name in scores), default=0)
    futile = not_worth_running(strategy, evidence, best)
    warnings = (*cautions(evidence), *filter(None, [futile]))
    if not scores:
        cause = "this strategy forces nothing"
        if values or not costs:
            cause = f"nothing that can be forced is known to bear on {evidence.target}"
        advice = "You can stop here, or observe more rows" if futile else "Observe more rows"
        return Recommendation(None, {}, f"{advice}: {cause}.", warnings)
    tied = _best(scores, TIE / max(costs[name] for name in scores))
    winner = min(tied, key=evidence.data.index)
    price = f"for its cost of {costs[winner]:g}, " * (len({costs[name] for name in scores}) > 1)
    reason = f"Force {winner}: {price}{strategy.because}{evidence.remarks.get(winner, '')}."
    if len(tied) > 1:
        reason += f" It comes first among {len(tied)} variables that score the same."
    if winner not in (most_telling := _best(values, TIE)):
        rival = min(most_telling, key=evidence.data.index)
        obstacle = f"costs {costs[rival]:g}" if rival in costs else "cannot be forced"
        reason += f" {rival} would tell more, but {obstacle}."
    if futile:
        reason = f"You can stop here. If you do run another experiment, {winner} ranks first."
    elif is_settled(evidence) and not strategy.worthwhile:
        reason += f" Little doubt is left about {evidence.target}'s own edges."
    ranking = sorted(scores, key=lambda name: (name != winner, -scores[name]))
    return Recommendation(winner, {name: scores[name] for name in ranking}, reason, warnings)


def _for_cost(value: float, cost: float) -> float:
    """A higher cost always lowers a score, even one of a user's that is negative."""
    return value / cost if value >= 0 else value * cost


def _best(scores: Mapping[str, float], tolerance: float) -> list[str]:
    highest = max(scores.values())
    return [name for name, score in scores.items() if score >= highest - tolerance]


def _checked_scores(strategy: Strategy, evidence: Evidence) -> dict[str, float]:
    scores = strategy.function(evidence)
    if not hasattr(scores, "items"):
        raise InputError(
            f"The strategy {strategy.label!r} returned {scores!r}. "
            "It must return a dict from variable names to scores."
        )
    for name, score in scores.items():
        if name not in evidence.data.states:
            where = f"from the strategy {strategy.label!r}"
            raise unknown_name("variable", name, evidence.data.variables, where)
        if not isinstance(score, Real) or not math.isfinite(score):
            raise InputError(
                f"The strategy {strategy.label!r} gave {name} the score {score!r}. "
                "Scores must be finite numbers."
            )
    return {name: float(score) for name, score in scores.items()}
