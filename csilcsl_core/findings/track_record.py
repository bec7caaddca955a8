"""What was predicted for each experiment without its rows, beside what came.

A round's prediction follows from the rounds before it, so it is worked out when it is asked for,
and is what `Study.predict` gave then. The conditions of the first round are each predicted from
the others.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from csilcsl_core import progress
from csilcsl_core.data.coding.wording import MOST_NAMED, listed
from csilcsl_core.data.dataset import Dataset
from csilcsl_core.planning.prediction.predictor import Predictor, summary
from csilcsl_core.planning.prediction.questions import Question, repeating, unknown
from csilcsl_core.search.sampler import Effort
from csilcsl_core.study.learner import predictor_after
from csilcsl_core.study.study import Study

from .latest import latest_posterior
from .responses import response_details

COLUMNS = {
    **{"round": int, "condition": str, "forced": str, "variable": str, "state": str},
    **{"predicted": float, "low": float, "high": float},
    **{"observed": float, "observed_low": float, "observed_high": float},
    **{"came_true": bool, "in_advance": bool},
}
_MOST_TOGETHER = 8


def track_record(study: Study) -> pd.DataFrame:
    """What was predicted for each experiment without its rows, beside what came.

    It needs no true graph. Each experiment costs about a round, so this reports its progress.

    Parameters
    ----------
    study : Study
        All its rounds are read.

    Returns
    -------
    DataFrame
        A row for each experiment and each variable of that round's local set that it left free.
        `predicted`, `low` and `high` are as in `Study.predict`, at the levels that were reached.
        `observed`, `observed_low` and `observed_high` are as in `responses`. `came_true` says
        whether that interval meets the range of the draws, which is a 99% interval.
        `in_advance` is true of what the round before predicted.
        The first round's conditions are each predicted from the others: of many, the 8 that force
        what is nearest to the target.

    Examples
    --------
    >>> import csilcsl_core as cl
    >>> study = cl.Study(cl.load_network("chain"), "slip")
    >>> _ = study.step({"wet": "yes"})
    >>> cl.track_record(study).set_index("variable").came_true.to_dict()
    {'slip': True, 'rain': True}
    """
    latest_posterior(study)
    rows = []
    for number, record in enumerate(study.rounds):
        progress.report("Holding predictions against what came", number / len(study.rounds))
        if "track record" not in record._kept:
            record._kept["track record"] = [*_of_round(study, number)]
        rows += record._kept["track record"]
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)


def failures_in_words(record: pd.DataFrame) -> str:
    """What the findings say first, or "" if every prediction came true."""
    failed = record[~record.came_true]
    parts = [
        f"{listed(own.variable, MOST_NAMED)} under {condition}"
        for condition, own in failed.groupby("condition", sort=False)
    ]
    return (
        f"{len(failed)} of {len(record)} predictions did not come true: "
        f"{'; '.join(parts[:MOST_NAMED])}{'; and more' * (len(parts) > MOST_NAMED)}. The model "
        "misses something there, so the edges that lead to these are not called robust."
    ) * bool(parts)


def _of_round(study: Study, number: int) -> Iterator[tuple[Any, ...]]:
    data, record, settings = study.data_at(number), study.rounds[number], study.settings
    before = study.rounds[number - 1] if number else None
    new = np.unique(data.condition_of_row[before.rows if before else 0 :]).tolist()
    post = record.posterior
    nearness = dict(zip(post.nodes, [2, *(post.matrix[0] + post.matrix[:, 0])[1:]], strict=True))
    near = {
        c: max((nearness.get(v, -1) for v in data.conditions[c].forced), default=-2) for c in new
    }
    treated = sorted((c for c in new if data.conditions[c].do), key=lambda c: -near[c])
    if not treated or not any(
        data.conditions[c].is_control for c in np.unique(data.condition_of_row)
    ):
        return
    came, advance = _by_condition(response_details(data, post.nodes)), None
    for c in sorted(treated[:_MOST_TOGETHER]):
        own, forced = data.condition_of_row == c, data.conditions[c].forced
        known = study.data_at(number - 1) if before else data.take(~own)
        question = repeating(data, c, known)
        if unknown(question, known):
            continue
        if before is None:
            predictor = predictor_after(known, record, settings, forced, Effort.USUAL)
        else:
            predictor = advance = advance or predictor_after(known, before, settings)
            if not {*advance.inside}.issuperset(forced):
                predictor = predictor_after(known, before, settings, forced)
        seen = came[(came.number == c) & came.variable.isin({*post.nodes} - {*forced})].dropna(
            subset="low"
        )
        seen = seen.sort_values("variable", key=lambda names: names.map(post.nodes.index))
        for row in _compared(predictor, question, seen, known):
            yield number, data.conditions[c].title, ";".join(forced), *row, before is not None


def _by_condition(details: pd.DataFrame) -> pd.DataFrame:
    """Stated levels that share a bin are one experiment here, so their responses are averaged."""
    keys, figures = ["number", "variable"], ["shift", "low", "high"]
    shares = details.replicates / details.groupby(keys).replicates.transform("sum")
    parts = details.assign(**{name: details[name] * shares for name in figures}).groupby(keys)
    return parts[figures].sum(min_count=1).assign(state=parts.state.first()).reset_index()


def _compared(
    predictor: Predictor, question: Question, seen: pd.DataFrame, known: Dataset
) -> Iterator[tuple[Any, ...]]:
    if not {*predictor.inside}.issuperset(question.forced(known)):
        return
    seen = seen[seen.variable.isin(predictor.names)]
    outcomes = predictor.outcomes(question, seen.variable.tolist())
    for cell, outcome in zip(seen.to_dict("records"), outcomes, strict=True):
        states = predictor.states(cell["variable"])[0]
        if cell["state"] and cell["state"] not in states:
            continue
        figure = states.index(cell["state"]) if cell["state"] and outcome.shift.shape[1] > 1 else -1
        draws, came = outcome.shift[:, figure], (cell["shift"], cell["low"], cell["high"])
        is_met = draws.min() <= cell["high"] and cell["low"] <= draws.max()
        yield cell["variable"], cell["state"], *summary(draws), *came, is_met
