"""The size of each likely edge at the target, as questions to the study's model."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from csilcsl_core import progress
from csilcsl_core.data.experiment import Do, Experiment
from csilcsl_core.errors import InputError
from csilcsl_core.model.columns import is_numeric
from csilcsl_core.planning.prediction.answers import figure_of
from csilcsl_core.planning.prediction.predictor import summary
from csilcsl_core.planning.prediction.questions import Question, question_of, values_at, values_of
from csilcsl_core.study.study import Study

from .latest import latest_posterior
from .pairs import likely_pairs

Rows = Iterator[tuple[object, ...]]

_EDGE = {"cause": str, "effect": str, "probability": float}
_FIGURES = {"estimate": float, "low": float, "high": float, "forced_rows": int}
_POINTS, _DECIMALS = 25, 4  # The draws are not good for more.


def effects(study: Study) -> pd.DataFrame:
    """The size of each likely edge at the target.

    Parameters
    ----------
    study : Study
        Its last round is read.

    Returns
    -------
    DataFrame
        One row for each edge and pair of states. `estimate` is P(effect = effect_state |
        do(cause = cause_state)), by all paths, and `low` to `high` is its 95% interval.
        `probability` is that of the edge. `forced_rows` counts the rows that forced the cause to
        that state. A link whose direction is open is listed both ways. A variable with over 40
        states keeps its 39 commonest, and the rest count as one. Where the rows cannot tell, the
        interval is wide.

    Examples
    --------
    >>> import csilcsl_core as cl
    >>> study = cl.Study(cl.load_network("asia"), "either", cl.Settings.paper())
    >>> _ = study.run()
    >>> table = effects(study).set_index(["cause", "cause_state", "effect", "effect_state"])
    >>> print(round(table.estimate["lung", "yes", "either", "yes"], 1))
    1.0
    """
    return _table(study, "Sizing the effects", _shares, {"cause_state": str, "effect_state": str})


def effect_curves(study: Study) -> pd.DataFrame:
    """The size of each likely edge at the target whose effect is measured in real values.

    Parameters
    ----------
    study : Study
        Its last round is read.

    Returns
    -------
    DataFrame
        One row for each edge and point of its curve. `estimate` is the mean of the effect, in its
        own units and by all paths, if the cause were forced to `cause_value`. `low` to `high` is
        its 95% band. The points span the range that was seen. A cause with labels or few numbers
        has a point for each `cause_state`. `probability` is that of the edge, and `forced_rows`
        counts the rows that forced the cause near that point. A link whose direction is open is
        listed both ways. Where the rows cannot tell, the band is wide.

    Examples
    --------
    >>> import csilcsl_core as cl
    >>> dose, noise = np.random.default_rng(0).uniform(0, 10, (2, 500))
    >>> data = cl.Dataset.from_frame(pd.DataFrame({"dose": dose, "growth": 3 * dose + noise}))
    >>> curve = cl.effect_curves(cl.Study(data, "growth", cl.Settings(randomised="dose")))
    >>> round(np.polyfit(curve.cause_value, curve.estimate, 1)[0])  # growth for each unit of dose
    3
    """
    columns = {"cause_value": float, "cause_state": str}
    return _table(study, "Drawing the effects' curves", _curve, columns)


def split_effect(study: Study, do: Experiment | Do, state: str | None = None) -> pd.DataFrame:
    """What a forcing does to the target directly, and what through other variables.

    Parameters
    ----------
    study : Study
        Its last round is read.
    do, state
        As in `Study.predict`.

    Returns
    -------
    DataFrame
        `shift`, `low` and `high` as in `Study.predict`, in the rows `direct`, `indirect` and
        `total`. The direct part is the shift if all other variables stayed as they would have been.

    Examples
    --------
    >>> import csilcsl_core as cl
    >>> settings = cl.Settings(required="rain -> wet, wet -> slip")
    >>> study = cl.Study(cl.load_network("chain"), "slip", settings)
    >>> parts = cl.split_effect(study, {"rain": "yes"})
    >>> bool(abs(parts["shift"].direct) < 0.02 < parts["shift"].indirect)
    True
    """
    latest_posterior(study)
    question = question_of(do, study.data)
    if study.target in (forced := question.forced(study.data)):
        raise InputError(f"{study.target} is the target. Force a cause of it to split its effect.")
    predictor = study._predictor(forced)
    others = tuple(name for name in predictor.names[1:] if name not in forced)
    total, direct = (
        predictor.outcomes(question._replace(held=held), [study.target])[0] for held in ((), others)
    )
    figure = figure_of(total, predictor, state)
    parts = np.array([direct.shift, total.shift - direct.shift, total.shift])[..., figure]
    return pd.DataFrame(
        summary(parts.T).T, ["direct", "indirect", "total"], ["shift", "low", "high"]
    )


def _table(
    study: Study, task: str, sized: Callable[..., Rows], columns: dict[str, type]
) -> pd.DataFrame:
    """Of each likely edge at the target. An open one, or a loop, comes twice."""
    pairs = likely_pairs(latest_posterior(study))
    edges = [
        way for pair in pairs for way in pair.ways() if study.target in (way.cause, way.effect)
    ]
    rows: list[tuple[object, ...]] = []
    for done, way in enumerate(sorted(edges, key=lambda way: way.cause == study.target)):
        progress.report(task, done / len(edges))
        ends = way.cause, way.effect
        forced, fixed = study.data.forced_mask([*map(study.data.index, ends)])
        rows += [(*ends, way.forward, *row) for row in sized(study, *ends, forced & ~fixed)]
    columns = _EDGE | columns | _FIGURES
    return pd.DataFrame(rows, columns=list(columns)).astype(columns)


def _shares(study: Study, cause: str, effect: str, forced: np.ndarray) -> Rows:
    data, predictor = study.data, study._predictor()
    (states, places), codes = predictor.states(cause), data.codes[data.index(cause), forced]
    counts = np.bincount(places[codes[codes >= 0]], minlength=len(states))
    for k, state in enumerate(states):
        values = values_at(data, cause, data.states[cause][np.flatnonzero(places == k)[0]])
        shares = predictor.outcomes(Question({cause: values}), [effect], True)[0].forced
        figures = np.vstack([shares.mean(axis=0), summary(shares)[1:]]).clip(0, 1).round(_DECIMALS)
        for other, (mean, low, high) in zip(predictor.states(effect)[0], figures.T, strict=True):
            yield state, other, mean, min(low, mean), max(high, mean), counts[k]


def _curve(study: Study, cause: str, effect: str, forced: np.ndarray) -> Rows:
    data, column = study.data, study.data.index(cause)
    if not data.real[data.index(effect)]:
        return
    predictor, x = study._predictor(), values_of(data, cause)
    if data.real[column]:
        lowest, highest = np.nanquantile(x, [0.01, 0.99])
        points, states = np.linspace(lowest, highest, _POINTS), [""] * _POINTS
    else:
        seen = [data.states[cause][k] for k in np.unique(data.codes[column]) if k >= 0]
        states = [state for state in seen if state in predictor.states(cause)[0]]
        points = np.array([values_at(data, cause, state)[0] for state in states])
    nearest = abs(x[forced & ~np.isnan(x), None] - points).argmin(axis=1)
    for k, (point, state) in enumerate(zip(points, states, strict=True)):
        means = predictor.outcomes(Question({cause: point[None]}), [effect])[0].forced
        value = point if is_numeric(data, column) else np.nan
        yield value, state, *summary(means[:, 0]), (nearest == k).sum()
