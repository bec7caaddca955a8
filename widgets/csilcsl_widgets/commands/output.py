"""What the commands print: results on standard output, progress and notes on standard error."""

import dataclasses
import json
import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import combinations
from typing import Any

import pandas as pd

import csilcsl_core as cl
from csilcsl_core.findings import likely_loops
from csilcsl_widgets.present.relations import longer_loops

SHOWN_PROBABILITY = 0.05
# Higher, since any edge that no experiment has tested might be a hidden cause, or a loop.
SHOWN_PAIR = 0.25
# Enough for any use, and few enough to hide a processor's last-bit differences.
JSON_DECIMALS = 9
LOG_SECONDS = 10


@contextmanager
def progress_on_stderr() -> Iterator[None]:
    """Keep one line of a terminal up to date with the work in hand. A log gets a line at times."""
    logged = time.monotonic()

    def show(text: str) -> None:
        nonlocal logged
        if sys.stderr.isatty():
            print(f"\r{text[:78]:78}\r", end="", file=sys.stderr, flush=True)
        elif text.startswith("Checking how far") and time.monotonic() > logged + LOG_SECONDS:
            logged = time.monotonic()
            print(text, file=sys.stderr, flush=True)

    def listen(task: str, fraction: float | None) -> None:
        show(task if fraction is None else f"{task} {fraction:.0%}")

    try:
        with cl.on_progress(listen):
            yield
    finally:
        show("")


def print_notes(study: cl.Study) -> None:
    for note in (*study.data.notes, *study.rounds[-1].notes):
        print(f"Note: {note}", file=sys.stderr)


def summary(study: cl.Study) -> dict[str, Any]:
    """The study as plain values."""
    last, recommendation, settings = study.rounds[-1], study.recommend(), study.settings
    return {
        "target": study.target,
        "settings": settings_summary(settings),
        "blanket": last.blanket,
        "edges": _edges(last.posterior),
        **({"confounded": _pairs(last.posterior.confounded)} if settings.hidden_causes else {}),
        **({"feedback": _pairs(last.posterior.feedback)} if settings.feedback else {}),
        **({"loops": likely_loops(last.posterior)} if settings.feedback else {}),
        "entropy": last.entropy,
        "rounds": [_round_summary(record) for record in study.rounds],
        "stop_reason": study.stop_reason,
        "next": {
            "do": recommendation.do,
            "experiment": recommendation.experiment
            and experiment_summary(recommendation.experiment),
            "scores": dict(recommendation.scores),
            "reason": recommendation.reason,
            "cautions": recommendation.cautions,
        },
    }


def experiment_summary(experiment: cl.Experiment) -> dict[str, Any]:
    design = ("treatment", "dose", "units")
    stated = {name: x for name, x in vars(experiment).items() if x or name not in design}
    del stated["levels"]
    return stated | {"do": dict(experiment.do)}


def settings_summary(settings: cl.Settings) -> dict[str, Any]:
    menu = settings.experiments
    listed = None if menu is None else [*map(experiment_summary, menu)]
    return dataclasses.asdict(settings.replace(experiments=None)) | {"experiments": listed}


def figures(table: pd.DataFrame) -> list[dict[Any, Any]]:
    """To significant figures, since a user's units and a p-value can be of any size."""

    def rounded(cell: object) -> object:
        if not isinstance(cell, float):
            return cell
        return float(f"{cell:.8g}") if math.isfinite(cell) else None

    return [{name: rounded(cell) for name, cell in row.items()} for row in table.to_dict("records")]


def as_json(values: dict[str, Any], **unrounded: Any) -> str:
    rounded = json.loads(
        json.dumps(values), parse_float=lambda text: round(float(text), JSON_DECIMALS)
    )
    return json.dumps(rounded | unrounded, indent=2)


def as_text(study: cl.Study) -> str:
    last = study.rounds[-1]
    rounds = pd.DataFrame(
        {
            "round": record.number,
            "forced": record.do or "-",
            "rows": record.rows,
            "local set": len(record.posterior.nodes),
            "entropy": record.entropy,
            "target entropy": record.target_entropy,
            "L1 error": record.l1_error,
            "target error": record.target_error,
            "hidden-cause error": record.confounding_error,
        }
        for record in study.rounds
    ).dropna(axis="columns")
    likely = [edge for edge in _edges(last.posterior) if edge["probability"] >= SHOWN_PROBABILITY]
    lines = [
        f"Target: {study.target}",
        f"Local set: {', '.join(last.posterior.nodes)}",
        "",
        rounds.to_string(index=False, float_format="{:.3f}".format),
    ]
    for title, at_target in ((f"Edges at {study.target}", True), ("Other edges", False)):
        found = [
            f"  {edge['probability']:.3f}  {edge['cause']} -> {edge['effect']}"
            for edge in likely
            if (study.target in (edge["cause"], edge["effect"])) == at_target
        ]
        lines += ["", f"{title}, from probability {SHOWN_PROBABILITY}:", *(found or ["  none"])]
    if study.settings.hidden_causes:
        lines += _pair_lines("Hidden common causes", "<->", last.posterior.confounded)
    if study.settings.feedback:
        lines += _pair_lines("Feedback", "<=>", last.posterior.feedback)
    if loops := longer_loops(last.posterior, "->"):
        lines += ["", "Longer loops:", *(f"  {loop}" for loop in loops)]
    if study.stop_reason:
        lines += ["", f"Stopped: {study.stop_reason}"]
    advice = study.recommend()
    return "\n".join([*lines, "", f"Next: {advice.reason}", *advice.cautions])


def _edges(posterior: cl.Posterior) -> list[dict[str, Any]]:
    edges: list[dict[str, Any]] = [
        {"cause": cause, "effect": effect, "probability": posterior.probability(cause, effect)}
        for cause in posterior.nodes
        for effect in posterior.nodes
        if cause != effect
    ]
    return sorted(edges, key=lambda edge: -round(edge["probability"], JSON_DECIMALS))


def _pair_lines(title: str, sign: str, table: pd.DataFrame) -> list[str]:
    found = [
        f"  {each['probability']:.3f}  {each['first']} {sign} {each['second']}"
        for each in _pairs(table)
        if each["probability"] >= SHOWN_PAIR
    ]
    return ["", f"{title}, from probability {SHOWN_PAIR}:", *(found or ["  none"])]


def _pairs(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A symmetric table of probabilities as a list, the most probable first."""
    pairs: list[dict[str, Any]] = [
        {"first": first, "second": second, "probability": table.at[first, second]}
        for first, second in combinations(table.index, 2)
    ]
    return sorted(pairs, key=lambda pair: -round(pair["probability"], JSON_DECIMALS))


def _round_summary(record: cl.Round) -> dict[str, Any]:
    names = ["number", "do", "rows", "blanket", "left_out", "entered", "left"]
    names += ["entropy", "target_entropy", "l1_error", "target_error"]
    names += [] if record.confounding_error is None else ["confounding_error"]
    return {name: getattr(record, name) for name in names}
