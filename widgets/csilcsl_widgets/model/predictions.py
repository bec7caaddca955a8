"""The questions about forcing that the page, the report and `learn` put to a study."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd

import csilcsl_core as cl
from csilcsl_core.progress import report

from .knobs import Levels, knob_of

Goal = str | float

MOST_GOALS, MOST_CAUSES = 4, 8
_PLAUSIBLE = 0.25
_Z = 1.96


@dataclass(frozen=True, eq=False)
class Answer:
    """What `experiment` was predicted to do after the round `after`."""

    after: cl.Round
    experiment: cl.Experiment
    table: pd.DataFrame
    """As `Study.predict` gives it, with the `spread` of each variable's observed rows. Once the
    experiment has been run, its shifts are `observed`, from `observed_low` to `observed_high`."""
    parts: pd.DataFrame | None
    """As `cl.split_effect` gives them, unless the target itself is forced."""

    @property
    def was_run(self) -> bool:
        return "observed" in self.table


class Move(NamedTuple):
    """The best way to a goal."""

    goal: Goal
    answer: Answer


class Advice(NamedTuple):
    """How to move the target: the best settings, and what each cause does alone."""

    moves: list[Move]
    causes: list[Answer]


def ask(study: cl.Study, do: cl.Experiment | Levels, goal: Goal | None = None) -> Answer:
    """A target with labels is told by the `goal`. Otherwise, of two labels the rarer is told."""
    if not isinstance(do, cl.Experiment):
        title = "; ".join(name if x is None else f"{name}={x}" for name, x in do.items())
        do = cl.Experiment(title or "observing", do)
    data, target = study.data, study.target
    aim = None if goal is None or is_number(data, target) else str(goal)
    table = study.predict(do, aim)
    given = {*do.do, do.treatment} - {""}
    forced = given.union(*(each.forced for each in data.conditions if each.treatment in given))
    for name, row in table.to_dict("index").items():
        others = [state for state in data.states[str(name)] if state != row["state"]]
        wanted = row["baseline"] > 0.5 and (name != target or aim is None)
        if row["state"] and len(others) == 1 and wanted:
            turned = -row["shift"], -row["high"], -row["low"], 1 - row["baseline"], *others
            table.loc[str(name), ["shift", "low", "high", "baseline", "state"]] = [*turned]
    state = table.state[target] if table.state[target] in data.states[target] else aim
    parts = None if not given or target in forced else cl.split_effect(study, do, state)
    spreads = [spread_of(data, name, state) for name, state in table.state.items()]
    return Answer(study.rounds[-1], do, table.assign(spread=spreads), parts)


def with_outcome(answer: Answer, data: cl.Dataset) -> Answer:
    """Beside the prediction, how far the rows that followed it lie from the observed ones."""
    new, usual, rows = slice(answer.after.rows, None), _observed(data), []
    for name, row in answer.table.iterrows():
        values = _figures(data, str(name), row.state)
        sides = values[new], values[usual]
        # A share of 0 in a few rows is not known exactly (Agresti and Caffo 2000).
        padded = (np.append(side, [0, 1] if row.state else []) for side in sides)
        error = _Z * np.sqrt(sum(side.var() / len(side) for side in padded))
        shift = sides[0].mean() - row.baseline
        figures = shift + np.array([0, -error, error])
        rows.append(figures.clip(-1, 1) if row.state else figures)
    came = pd.DataFrame(rows, answer.table.index, ["observed", "observed_low", "observed_high"])
    return replace(answer, table=answer.table.join(came))


def spread_of(data: cl.Dataset, name: object, state: str) -> float:
    """The yardstick of a shift: the standard deviation, or for a share the largest there can be."""
    if state:
        return 0.5
    values = _figures(data, str(name), state)
    sides = (side[~np.isnan(side)] for side in (values[_observed(data)], values))
    return next((float(side.std()) for side in sides if len(side) and np.ptp(side)), 1.0)


def is_number(data: cl.Dataset, name: str) -> bool:
    numbers = pd.to_numeric(pd.Series(data.states[name]), errors="coerce")
    return bool(data.real[data.index(name)] or np.isfinite(numbers).all())


def goals_of(data: cl.Dataset, target: str) -> tuple[str, ...]:
    return ("max", "min") if is_number(data, target) else data.states[target]


def advice_on(study: cl.Study, goal: Goal | None = None, at_most: int = 2) -> Advice:
    """With no goal: up and down, or to each of the first few states. A screen then gets none."""
    if goal is None and study.data.is_screen:
        return Advice([], [])
    goals = goals_of(study.data, study.target)[:MOST_GOALS] if goal is None else [goal]
    moves = [Move(each, ask(study, study.best(each, at_most), each)) for each in goals]
    return Advice(moves, _cause_by_cause(study, moves, goal))


def record_of(study: cl.Study) -> pd.DataFrame | None:
    """A screen has none: there, the halves of the guides are each other's predictions."""
    return None if study.data.is_screen else cl.track_record(study)


def _cause_by_cause(study: cl.Study, moves: list[Move], goal: Goal | None) -> list[Answer]:
    """Each plausible cause of the target, near or far, forced alone."""
    posterior = study.rounds[-1].posterior
    graph = nx.from_pandas_adjacency((posterior.edges > _PLAUSIBLE) * 1, nx.DiGraph)
    near = nx.single_source_shortest_path_length(graph.reverse(), study.target)
    helpful = (name for move in moves for name in move.answer.experiment.do)
    names = [name for name in dict.fromkeys([*helpful, *near]) if name != study.target]
    answers = []
    for done, name in enumerate(names := names[:MOST_CAUSES]):
        report("Splitting the effects", done / len(names))
        answers.append(ask(study, {name: knob_of(study.data, name).first}, goal))
    return sorted(answers, key=lambda answer: -abs(answer.table["shift"].iloc[0]))


def _observed(data: cl.Dataset) -> np.ndarray:
    """The controls, or without any, the rows that force least."""
    forces = np.array([len(c.do) + c.untargeted for c in data.conditions])[data.condition_of_row]
    return forces == forces.min()


def _figures(data: cl.Dataset, name: str, state: str) -> np.ndarray:
    """Each row's number, or whether it has this state."""
    column, states = data.index(name), np.array(data.states[name])
    return 1.0 * (states == state)[data.codes[column]] if state else data.values([column])[0]
