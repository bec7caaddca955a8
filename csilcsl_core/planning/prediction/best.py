"""The experiment that best serves a goal for the target.

It is chosen by the posterior mean. That has already drawn each effect towards 0 by as much as
chance could have raised it, so the winner's gain needs no further allowance (Dawid 1994).
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import combinations, product
from numbers import Real

import numpy as np

from csilcsl_core.data.coding.numerals import number, number_text
from csilcsl_core.data.dataset import Dataset
from csilcsl_core.data.experiment import Experiment
from csilcsl_core.errors import InputError, unknown_name
from csilcsl_core.model.batches import Floats
from csilcsl_core.model.columns import is_numeric
from csilcsl_core.progress import report
from csilcsl_core.search.thresholds import LIKELY

from .predictor import Outcome, Predictor
from .questions import Question, level_text, question_of, values_at, values_of

Goal = str | float
_Setting = dict[str, str]
_LEVELS, _FINALISTS, _WORTH_IT = 17, 3, 0.02


class Aim:
    """How much a question gains towards the goal, in each draw."""

    def __init__(self, predictor: Predictor, target: str, goal: Goal) -> None:
        self._predictor, self._target = predictor, target
        states, places = predictor.states(target)
        known, numeric = (
            predictor.data.states[target],
            is_numeric(predictor.data, predictor.data.index(target)),
        )
        self._value: Callable[[Floats], Floats]
        self.can_overshoot = not isinstance(goal, str)
        self._by_state = isinstance(goal, str) and goal in known
        if self._by_state:
            self._value = lambda shares: shares[:, places[known.index(str(goal))]]
        elif not numeric:
            error = unknown_name("state", goal, states)
            raise InputError(f"The goal for {target} must be one of its states. {error}")
        elif goal in ("max", "min"):
            self._value = lambda means: means[:, 0] * (1 if goal == "max" else -1)
        elif isinstance(goal, Real) and not isinstance(goal, bool) and np.isfinite(goal):
            self._value = lambda means: -abs(means[:, 0] - goal)
        else:
            raise InputError(
                f"The goal for {target} must be 'max', 'min' or a number to aim at, not {goal!r}."
            )

    def gain(self, question: Question, rough: bool = False) -> float:
        outcome: Outcome = self._predictor.outcomes(
            question, [self._target], self._by_state, rough
        )[0]
        gains = self._value(outcome.forced) - self._value(outcome.left_alone)
        return float(gains.clip(*np.quantile(gains, [0.02, 0.98])).mean())


def best_of_menu(predictor: Predictor, aim: Aim, menu: Iterable[Experiment]) -> Experiment:
    def gain(experiment: Experiment) -> float:
        question = question_of(experiment, predictor.data)
        levels = {name: own for name, own in question.levels.items() if name in predictor.inside}
        return aim.gain(question._replace(levels=levels))

    return max(menu, key=lambda each: (gain(each), -each.cost))


def best_setting(predictor: Predictor, aim: Aim, knobs: Sequence[str], at_most: int) -> Experiment:
    """Every knob and pair is tried roughly. The best few gain knobs one by one, and are refined."""
    data, reach = predictor.data, predictor.reach()[:, 0]
    knobs = [
        v for v in predictor.inside[1:] if v in knobs and reach[predictor.names.index(v)] > LIKELY
    ]
    levels = {name: _levels(predictor, name) for name in knobs}
    values = {(name, each): values_at(data, name, each) for name in knobs for each in levels[name]}

    def gain(setting: _Setting, rough: bool = True) -> float:
        return aim.gain(Question({pair[0]: values[pair] for pair in setting.items()}), rough)

    def refined(setting: _Setting, rough: bool = True) -> _Setting:
        for name in setting:
            tried = [setting | {name: each} for each in levels[name]]
            # Few draws find the neighbourhood, and all of them the place.
            tried = sorted(tried, key=gain)[-1 if rough else -_FINALISTS :]
            setting = tried[-1] if rough else max(tried, key=lambda each: gain(each, False))
        return setting

    alone = {name: refined({name: ""})[name] for name in knobs}
    tried: list[_Setting] = [{name: alone[name]} for name in knobs]
    for done, pair in enumerate(pairs := [*combinations(knobs, 2)] * (at_most > 1)):
        report("Trying settings", done / len(pairs))
        corners = [*product(*(_landmarks(levels[name], aim) for name in pair))]
        corners.append((alone[pair[0]], alone[pair[1]]))
        tried.append(
            max((dict(zip(pair, each, strict=True)) for each in dict.fromkeys(corners)), key=gain)
        )
    finalists: list[_Setting] = [{}]
    for setting in sorted(tried, key=gain)[-_FINALISTS:]:
        while len(setting) < min(at_most, len(knobs)):
            more = (
                setting | {v: each}
                for v in knobs
                if v not in setting
                for each in {levels[v][0], alone[v], levels[v][-1]}
            )
            setting = max(sorted(more, key=str), key=gain)
        finalists.append(refined(refined(setting), rough=False))
    best = max(finalists, key=lambda each: gain(each, False))
    for name in [*best]:
        fewer = {other: level for other, level in best.items() if other != name}
        best = fewer if gain(fewer, False) >= (1 - _WORTH_IT) * gain(best, False) else best
    title = "; ".join(f"{name}={level}" for name, level in best.items())
    do = {name: _as_given(data, name, level) for name, level in best.items()}
    return Experiment(title or "No setting is known to help", do)


def _as_given(data: Dataset, name: str, level: str) -> str | float:
    """A number, unless the level is a label, or a state such as "01" that no number spells."""
    is_number = is_numeric(data, data.index(name)) and number_text(number(level)) == level
    return number(level) if is_number else level


def _landmarks(levels: list[str], aim: Aim) -> list[str]:
    """The ends. A pair may overshoot a number at all its corners, and meet it halfway there."""
    inner = [levels[len(levels) // 4], levels[-1 - len(levels) // 4]] * aim.can_overshoot
    return [levels[0], levels[-1], *inner]


def _levels(predictor: Predictor, name: str) -> list[str]:
    """Over the range seen, less its rarest extremes."""
    data, column = predictor.data, predictor.data.index(name)
    if not data.real[column]:
        return [data.states[name][k] for k in np.unique(data.codes[column]) if k >= 0][
            : _LEVELS * 2
        ]
    values = values_of(data, name)
    ends = np.nanquantile(values, [0.005, 0.995])
    levels = np.linspace(ends[0], ends[1], _LEVELS)
    # Rounding must not take a reading that is always positive to 0.
    spreads = np.full(_LEVELS, np.nanstd(values)).clip(max=10 * levels if ends[0] > 0 else np.inf)
    return [*map(level_text, levels, spreads)]
