"""From a strategy's scores to one feasible experiment, with the reason for it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from csilcsl_core.data.coding.wording import listed
from csilcsl_core.data.experiment import Experiment
from csilcsl_core.data.menu import forces_text
from csilcsl_core.errors import InputError, unknown_name

from .cautions import cautions, is_settled, not_worth_running
from .evidence import Evidence
from .strategies import Strategy
from .thresholds import LIKELY, POSSIBLE, SURE

TIE = 1e-9
_STOP = "You can stop here"


@dataclass(frozen=True)
class Recommendation:
    """The experiment to run next, and why. `Study.recommend` returns one.

    Attributes
    ----------
    do : str or None
        The variable to force, or None to observe only. An experiment of a menu may force several,
        which are joined by `;`.
    experiment : Experiment or None
        The same with its levels, rows and cost: the menu's own, where there is a menu.
    scores : mapping
        The feasible experiments by name, best first, each with the strategy's score over its cost.
        Without a menu, an experiment has the name of its variable.
    reason : str
        The advice, as a sentence.
    cautions : tuple of str
        What no feasible experiment can settle, and whether any is worth running.
    unexplored : tuple of str
        The forceable variables that have never varied. No study is settled while there is one.
    can_stop : bool
        Whether the advice is to stop. `do` is then only the best of those not worth running.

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
    experiment: Experiment | None = None
    unexplored: tuple[str, ...] = ()

    @property
    def can_stop(self) -> bool:
        """Whether the advice is that no further experiment is worth running."""
        return self.reason.startswith(_STOP)


def recommend(strategy: Strategy, evidence: Evidence) -> Recommendation:
    target, (values, feasible) = evidence.target, _valued(strategy, evidence)
    scores = {name: _for_cost(values[name], each.cost) for name, each in feasible.items()}
    best = max((max(values[name], scores[name]) for name in scores), default=0)
    futile = not_worth_running(strategy, evidence, best)
    warnings, unexplored = (*cautions(evidence), *filter(None, [futile])), (*evidence.unexplored,)
    searched = f" But this method looked only in its blanket, which may lack a cause of {target}."
    searched *= bool(futile) and not evidence._explores
    if not scores:
        cause = "this strategy forces nothing"
        if values or not evidence.costs:
            cause = f"nothing that can be forced is known to bear on {target}"
        advice = f"{_STOP}, or observe more rows" if futile else "Observe more rows"
        return Recommendation(None, {}, f"{advice}: {cause}.{searched}", warnings, None, unexplored)
    tied = _best(scores, TIE / max(each.cost for each in feasible.values()))
    winner = feasible[_first(tied, evidence)]
    reason = _reason(strategy, evidence, winner, len(tied), values, feasible)
    if futile:
        reason = f"{_STOP}.{searched} If you do run another experiment, {winner.name} ranks first."
    elif is_settled(evidence) and not strategy.worthwhile:
        reason += f" Little doubt is left about {target}'s own edges."
    ranking = sorted(scores, key=lambda name: (name != winner.name, -scores[name]))
    ranked, do = {name: scores[name] for name in ranking}, ";".join(sorted(winner.do)) or None
    return Recommendation(do, ranked, reason, warnings, winner, unexplored)


def _reason(
    strategy: Strategy,
    evidence: Evidence,
    winner: Experiment,
    tied: int,
    values: Mapping[str, float],
    feasible: Mapping[str, Experiment],
) -> str:
    action, kind = f"Force {winner.name}", "variables"
    if evidence.experiments is not None:
        action, kind = f"Run {winner.name} ({forces_text(winner, ', ')})", "experiments"
    priced = len({each.cost for each in feasible.values()}) > 1
    price = f"for its cost of {winner.cost:g}, " if priced else ""
    because = strategy.because + evidence.remarks.get(winner.name, "")
    because = _what_it_tests(evidence, winner) or because
    if unknown := [name for name in winner.do if name in evidence.unexplored]:
        because = f"nothing is known of what {listed(unknown)} does, since it has never varied"
    reason = f"{action}: {price}{because}."
    if tied > 1:
        reason += f" It comes first among {tied} {kind} that score the same."
    if winner.name not in (most_telling := _best(values, TIE)):
        rival = _first(most_telling, evidence)
        obstacle = f"costs {feasible[rival].cost:g}" if rival in feasible else "cannot be forced"
        reason += f" {rival} would tell more, but {obstacle}."
    return reason


def _what_it_tests(evidence: Evidence, experiment: Experiment) -> str | None:
    """What the experiment would show of a link that a hidden cause may fake, or that may loop."""
    target, tests = evidence.target, []
    for other, cause, effect, loop, hidden, none in evidence._cases[1:].itertuples():
        if (target in experiment.do) == (other in experiment.do):
            continue
        free, onward, back = (target, cause, effect)
        if target in experiment.do:
            free, onward, back = other, effect, cause
        if none < LIKELY:
            reverse = f"either {free} is the cause, or " if back > POSSIBLE else ""
            words = f"if {free} does not follow, {reverse}something unmeasured drives both"
            tests.append((min(onward, hidden), words))
        if back + loop > SURE:
            words = f"{free} acts on it, and if {free} follows in turn, the two form a loop"
            tests.append((min(back, loop), words))
    doubt, words = max(tests, default=(0, ""))
    return words if doubt >= POSSIBLE else None


def _valued(
    strategy: Strategy, evidence: Evidence
) -> tuple[dict[str, float], dict[str, Experiment]]:
    """The strategy's scores by name, and those of the scored experiments that can be run."""
    scores = _checked_scores(strategy, evidence)
    if evidence.experiments is None:
        return scores, {v: evidence.experiment_on(v) for v in scores if v in evidence.costs}
    values, feasible = {}, {}
    for each in evidence.experiments:
        own = [each, *[each.name] * (each.name not in evidence.data.states)]
        if scored := [key for key in own if key in scores][:1] or [*scores.keys() & each.do]:
            values[each.name] = math.fsum(scores[key] for key in scored)
            feasible[each.name] = each
    return values, feasible


def _first(names: list[str], evidence: Evidence) -> str:
    """Of equals, the first in the table, or on the menu."""
    return min(names, key=evidence.data.index) if evidence.experiments is None else names[0]


def _for_cost(value: float, cost: float) -> float:
    """A higher cost always lowers a score, even one of a user's that is negative."""
    return value / cost if value >= 0 else value * cost


def _best(scores: Mapping[str, float], tolerance: float) -> list[str]:
    highest = max(scores.values())
    return [name for name, score in scores.items() if score >= highest - tolerance]


def _checked_scores(strategy: Strategy, evidence: Evidence) -> dict[Any, float]:
    scores, menu = strategy.function(evidence), evidence.experiments or ()
    known = {*evidence.data.variables, *menu, *(each.name for each in menu)}
    if not hasattr(scores, "items"):
        raise InputError(
            f"The strategy {strategy.label!r} returned {scores!r}. "
            "It must return a dict from variable names to scores."
        )
    for name, score in scores.items():
        if name not in known:
            where = f"from the strategy {strategy.label!r}"
            raise unknown_name("variable", name, evidence.data.variables, where)
        if not isinstance(score, Real) or not math.isfinite(score):
            raise InputError(
                f"The strategy {strategy.label!r} gave {name} the score {score!r}. "
                "Scores must be finite numbers."
            )
    return {name: float(score) for name, score in scores.items()}
