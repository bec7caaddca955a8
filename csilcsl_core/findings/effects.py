"""The size of each likely edge at the target, as questions to the study's model."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from csilcsl_core import progress
from csilcsl_core.data.experiment import Do, Experiment
from csilcsl_core.errors import InputError
from csilcsl_core.model.columns import is_numeric
from csilcsl_core.planning.prediction.answers import figure_of
from csilcsl_core.planning.prediction.predictor import Predictor, summary
from csilcsl_core.planning.prediction.questions import Question, question_of, values_at, values_of
from csilcsl_core.study.study import Study

from .latest import latest_posterior
from .pairs import likely_pairs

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
    rows = []
    for predictor, cause, effect, probability in _edges(study, "Sizing the effects"):
        data, (states, places) = study.data, predictor.states(cause)
        codes = data.codes[data.index(cause), _forcing(study, cause, effect)]
        counts = np.bincount(places[codes[codes >= 0]], minlength=len(states))
        for k, state in enumerate(states):
            values = values_at(data, cause, data.states[cause][np.flatnonzero(places == k)[0]])
            shares = predictor.outcomes(Question({cause: values}), [effect], True)[0].forced
            figures = (
                np.vstack([shares.mean(axis=0), summary(shares)[1:]]).clip(0, 1).round(_DECIMALS)
            )
            for other, (estimate, low, high) in zip(
                predictor.states(effect)[0], figures.T, strict=True
            ):
                ends = min(low, estimate), max(high, estimate)
                rows.append((cause, effect, probability, state, other, estimate, *ends, counts[k]))
    columns = _EDGE | {"cause_state": str, "effect_state": str} | _FIGURES
    return pd.DataFrame(rows, columns=list(columns)).astype(columns)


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
    latest_posterior(study)
    data, rows = study.data, []
    measured = [name for name, real in zip(data.variables, data.real, strict=True) if real]
    for predictor, cause, effect, probability in _edges(
        study, "Drawing the effects' curves", measured
    ):
        column = data.index(cause)
        x = values_of(data, cause)
        if data.real[column]:
            lowest, highest = np.nanquantile(x, [0.01, 0.99])
            points, states = np.linspace(lowest, highest, _POINTS), [""] * _POINTS
        else:
            seen = [data.states[cause][k] for k in np.unique(data.codes[column]) if k >= 0]
            states = [state for state in seen if state in predictor.states(cause)[0]]
            points = np.array([values_at(data, cause, state)[0] for state in states])
        forced = x[_forcing(study, cause, effect) & ~np.isnan(x)]
        counts = np.bincount(abs(forced[:, None] - points).argmin(axis=1), minlength=len(points))
        for point, state, count in zip(points, states, counts, strict=True):
            means = predictor.outcomes(Question({cause: point[None]}), [effect])[0].forced
            value = point if is_numeric(data, column) else np.nan
            rows.append((cause, effect, probability, value, state, *summary(means[:, 0]), count))
    columns = _EDGE | {"cause_value": float, "cause_state": str} | _FIGURES
    return pd.DataFrame(rows, columns=list(columns)).astype(columns)


def split_effect(study: Study, do: Experiment | Do) -> pd.DataFrame:
    """What a forcing does to the target directly, and what through other variables.

    Parameters
    ----------
    study : Study
        Its last round is read.
    do : mapping or Experiment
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
    parts = np.array([direct.shift, total.shift - direct.shift, total.shift])[..., figure_of(total)]
    return pd.DataFrame(
        summary(parts.T).T, ["direct", "indirect", "total"], ["shift", "low", "high"]
    )


def _edges(
    study: Study, task: str, effects: Collection[str] | None = None
) -> Iterator[tuple[Predictor, str, str, float]]:
    """Each likely edge at the target, with its probability. An open one, or a loop, comes twice."""
    posterior = latest_posterior(study)
    pairs = [pair for pair in likely_pairs(posterior) if study.target in (pair.cause, pair.effect)]
    ways = (way for pair in pairs for way in pair.ways())
    edges = [way for way in ways if effects is None or way.effect in effects]
    for done, way in enumerate(sorted(edges, key=lambda way: way.cause == study.target)):
        progress.report(task, done / len(edges))
        yield study._predictor(), way.cause, way.effect, way.forward


def _forcing(study: Study, cause: str, effect: str) -> np.ndarray:
    forced, fixed = study.data.forced_mask([*map(study.data.index, (cause, effect))])
    return forced & ~fixed
