"""`--goal`, `--predict` and `--confirm`, and predictions as text and as JSON."""

import argparse
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import pandas as pd

import csilcsl_core as cl
from csilcsl_core.data import parse_condition
from csilcsl_core.errors import whole_number
from csilcsl_widgets.model.knobs import treatments_of
from csilcsl_widgets.model.predictions import Advice, Answer, Goal, advice_on, ask
from csilcsl_widgets.present import track_record
from csilcsl_widgets.present.predictions import move_rows, shift_rows, summary

from .findings_text import indented, wrapped
from .output import experiment_summary, figures

_MOST_LISTED = 12
_PLAIN = str.maketrans({"−": "-"})


class Predictions(NamedTuple):
    advice: Advice
    asked: list[Answer]


def add(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("predictions")
    group.add_argument(
        "--goal",
        help="Find the setting that best serves this: max, min, a number to aim at, or a state of "
        "the target. By default, both max and min, or each of its first states.",
    )
    group.add_argument(
        "--at-most",
        type=int,
        default=2,
        metavar="N",
        help="how many variables that setting may force (default: 2)",
    )
    group.add_argument(
        "--confirm",
        action="store_true",
        help="Begin the plan, and its sheet, with the setting for --goal.",
    )
    group.add_argument(
        "--predict",
        action="append",
        default=[],
        metavar="DO",
        help="Say what a forcing would do, such as 'temp=178; valve=open'. Repeatable.",
    )


def check(options: argparse.Namespace) -> None:
    whole_number("--at-most", options.at_most, 1)
    if options.confirm and options.goal is None:
        raise cl.InputError("--confirm plans the best setting for a goal. Give --goal too.")


def predictions(options: argparse.Namespace, study: cl.Study) -> Predictions:
    known = dict.fromkeys(treatments_of(study.data), ()) | dict(study.data.states)
    asked = [dict(parse_condition(text, known, "in --predict").do) for text in options.predict]
    if not all(asked):
        raise cl.InputError("--predict needs something to force, as in --predict 'temp=178'.")
    advice = advice_on(study, goal := _goal(options.goal, study), options.at_most)
    return Predictions(advice, [ask(study, do, goal) for do in asked])


def to_confirm(options: argparse.Namespace, made: Predictions) -> cl.Experiment | None:
    best = made.advice.moves[0].answer.experiment if options.confirm else None
    if best and not (best.do or best.treatment):
        raise cl.InputError("There is nothing to confirm: no setting is known to help.")
    return best


def as_text(made: Predictions, record: pd.DataFrame | None, study: cl.Study) -> list[list[str]]:
    sections = [
        *map(_prediction, made.asked),
        _moves(made.advice, study.target),
        _record(record, study),
    ]
    return [[line.translate(_PLAIN) for line in section] for section in sections]


def as_values(made: Predictions, record: pd.DataFrame | None) -> dict[str, Any]:
    return {
        "best": [{"goal": goal} | _values(answer) for goal, answer in made.advice.moves],
        "causes": [*map(_values, made.advice.causes)],
        "predictions": [*map(_values, made.asked)],
        "track_record": None if record is None else figures(record),
    }


def _goal(text: str | None, study: cl.Study) -> Goal | None:
    if text is not None and text not in study.data.states[study.target]:
        with suppress(ValueError):
            return float(text)
    return text


def _values(answer: Answer) -> dict[str, Any]:
    parts = answer.parts
    return {
        "experiment": experiment_summary(answer.experiment),
        "shifts": figures(answer.table.drop(columns="spread").reset_index()),
        "parts": None if parts is None else figures(parts.reset_index(names="part")),
    }


def _with_interval(shift: dict[str, Any]) -> str:
    return _bracketed(shift["shift"], shift["interval"])


def _bracketed(shift: str, interval: str) -> str:
    return f"{shift} ({interval})" if interval else shift


def _split(parts: Iterable[dict[str, Any]]) -> str:
    return ", ".join(f"{part['name']} {_with_interval(part)}" for part in parts)


def _prediction(answer: Answer) -> Iterator[str]:
    rows, told = shift_rows(answer), summary(answer)
    yield f"Predicted under {told['setting']}"
    names = [f"{row['name']}={row['state']}" if row["state"] else row["name"] for row in rows]
    table = pd.DataFrame(rows, names)[["from", "to", "shift", "interval"]]
    yield indented(table.rename(columns={"interval": "95% interval"}))
    if told["parts"]:
        yield wrapped(f"On {told['what']}: {_split(told['parts'])}.")
    yield from (wrapped(f"{row['name']}: {row['note']}", hanging=2) for row in rows if row["note"])


def _moves(advice: Advice, target: str) -> Iterator[str]:
    if advice.moves:
        yield f"How to move {target}"
    for row in move_rows(advice.moves):
        shift = row["target"]
        yield wrapped(f"{row['goal']}: {row['setting'] or 'no setting is known to help'}")
        if row["setting"]:
            ends = f"from {shift['from']} to {shift['to']}"
            yield wrapped(f"This moves {row['what']} by {_with_interval(shift)}, {ends}.", 4)
            yield from (wrapped(note, 4) for note in row["notes"])
    if advice.causes:
        yield "  Each cause alone, with 95% intervals"
    for row in map(summary, advice.causes):
        shift = f"{row['what']} {_with_interval(row['target'])}"
        yield wrapped(f"{row['setting']}: {shift}; {_split(row['parts'])}", 4, 2)
        yield from (wrapped(note, 6) for note in row["notes"])


def _record(record: pd.DataFrame | None, study: cl.Study) -> Iterator[str]:
    if record is None or not (shown := track_record.shown(record, study.data, study.target)):
        return
    yield "Predicted against observed"
    yield wrapped(shown["summary"])
    rows = [
        (
            row["variable"],
            row["condition"],
            *(_bracketed(*row[k]) for k in ("predicted", "observed")),
            "" if row["came_true"] else "failed",
        )
        for row in shown["rows"][:_MOST_LISTED]
    ]
    if rows:
        table = pd.DataFrame(rows, columns=["", "under", "predicted", "observed", " "])
        yield indented(table, index=False)
    if len(shown["rows"]) > _MOST_LISTED:
        yield "  --json has them all."
