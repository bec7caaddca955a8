"""A prediction as a table, with notes on what the rows cannot tell."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from csilcsl_core.data.coding.wording import MOST_NAMED, listed
from csilcsl_core.errors import InputError, unknown_name
from csilcsl_core.model import priors
from csilcsl_core.model.batches import Floats
from csilcsl_core.model.columns import is_numeric
from csilcsl_core.planning.thresholds import POSSIBLE, SURE

from .predictor import Outcome, Predictor, summary
from .questions import Question, unknown, values_at


def prediction(
    predictor: Predictor, question: Question, by_lot: Sequence[str] = (), aim: str | None = None
) -> pd.DataFrame:
    """See `Study.predict`. `by_lot` are the variables that the user says were randomised."""
    names, data = predictor.names, predictor.data
    outcomes, forced = predictor.outcomes(question, names), question.forced(data)
    notes, rows = dict(question.notes), {}
    notes[names[0]] = " ".join(filter(None, [notes.pop("", ""), notes.get(names[0])]))
    new = unknown(question, data)
    tried = {*by_lot, *(name for each in data.conditions for name in each.forced)}
    untried = [name for name in forced if name not in tried]
    for name, outcome in zip(names, outcomes, strict=True):
        figure = figure_of(outcome, predictor, aim if name == names[0] else None)
        shift, low, high = summary(outcome.shift[:, figure])
        moves, said = (outcome.shift != 0).any(axis=1).mean(), [notes.get(name, "")]
        if name not in forced and POSSIBLE < moves < 1 - POSSIBLE / 2:
            advice = f" To tell, force {listed(untried, MOST_NAMED)}." if untried else ""
            said.append(f"The rows leave open whether it moves: the chance is {moves:.2f}.{advice}")
        if name not in forced and len(forced) == len(untried) == 1 and question.levels:
            lot, draws = _by_instrument(predictor, forced[0], name, by_lot)
            if lot:
                draws = draws[:, figure] * outcomes[names.index(forced[0])].shift[:, -1]
                _, least, most = summary(draws)
                shift, low, high = np.median(draws), min(low, least), max(high, most)
                said[1:] = [
                    f"{lot} was drawn by lot and moves {forced[0]}. If it acts on {name} only "
                    f"through {forced[0]}, the shift is {shift:.3g} ({least:.3g} to {most:.3g}). "
                    "The estimate assumes so, and the interval does not."
                ]
        if new and name not in forced:
            usual, is_share = outcome.left_alone[:, figure].mean(), outcome.shift.shape[1] > 1
            reach = 2 * priors.SHIFT * np.nanstd(data.values([data.index(name)]))
            low, high = (-usual, 1 - usual) if is_share else (low - reach, high + reach)
            said[1:] = [f"{listed(new, MOST_NAMED)} never varied, so nothing is known of this."]
        state = "" if is_numeric(data, data.index(name)) else predictor.states(name)[0][figure]
        rows[name] = (
            shift,
            low,
            high,
            outcome.left_alone[:, figure].mean(),
            state,
            " ".join(said).strip(),
        )
    heads = ["shift", "low", "high", "baseline", "state", "note"]
    return pd.DataFrame.from_dict(rows, "index", columns=heads).rename_axis("variable")


def figure_of(outcome: Outcome, predictor: Predictor, aim: str | None) -> int:
    """The target's state `aim`. Else the mean, the second of two states, or what gains most."""
    if aim is not None:
        data, target = predictor.data, predictor.names[0]
        if is_numeric(data, data.index(target)):
            raise InputError(f"{target} has numbers, so its mean is predicted. Give no state.")
        if aim not in data.states[target]:
            raise unknown_name("state", aim, data.states[target])
        return int(predictor.states(target)[1][data.states[target].index(aim)])
    gains = outcome.shift.mean(axis=0)
    return len(gains) - 1 if len(gains) <= 2 else int(gains.argmax())


def _by_instrument(
    predictor: Predictor, cause: str, effect: str, by_lot: Sequence[str]
) -> tuple[str, Floats]:
    """Something drawn by lot that moves the cause and nothing else but perhaps the effect, and
    by it the effect's change for each unit of the cause (Wald 1940).
    """
    data, names = predictor.data, predictor.names
    always = set.intersection(
        *({*data.conditions[c].forced} for c in np.unique(data.condition_of_row))
    )
    x, y = names.index(cause), names.index(effect)
    for lot in (name for name in predictor.inside if name in always or name in by_lot):
        arrows, z = predictor.arrows.mean(axis=0), names.index(lot)
        is_linked = arrows[x, y] + arrows[y, x] > 1 / 2
        if arrows[z, x] > SURE and is_linked and np.delete(arrows[z], [x, y]).max() < 1 / 2:
            ends = (values_at(data, lot, data.states[lot][k]) for k in (0, -1))
            low, high = (
                predictor.outcomes(Question({lot: each}), [cause, effect]) for each in ends
            )
            pushed, moved = (b.shift - a.shift for a, b in zip(low, high, strict=True))
            if pushed.shape[1] <= 2 and (works := pushed[:, -1] != 0).all():
                return lot, moved[works] / pushed[works, -1:]
    return "", np.zeros((0, 0))
