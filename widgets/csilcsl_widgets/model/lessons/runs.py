"""Recognises a lesson's preset in a study that has been played to its end."""

from dataclasses import dataclass
from itertools import pairwise
from zlib import crc32

import csilcsl_core as cl
from csilcsl_core.study import stop_reason
from csilcsl_widgets.model import links
from csilcsl_widgets.model.snapshot import Snapshot

from . import Lesson, Preset
from .measures import reading


@dataclass(frozen=True)
class Run:
    """`study` is the preset's `fingerprint`, and `value` the lesson's measure."""

    study: str
    seed: int
    value: float
    title: str
    label: str
    measure: str


def fingerprint(lesson: Lesson, preset: Preset) -> str:
    """A browser keeps its runs, and they must not pass for those of a preset changed since."""
    return f"{lesson.name}.{crc32(f'{preset.query} {lesson.reads}'.encode()):x}"


def finished_run(lesson: Lesson, snapshot: Snapshot) -> Run | None:
    for preset in lesson.presets:
        if snapshot.stop_reason and _is_run_of(preset, snapshot) and _went_as_advised(snapshot):
            value = reading(lesson.reads, snapshot.rounds[-1])
            words = lesson.title, preset.label, lesson.measure
            return Run(fingerprint(lesson, preset), snapshot.settings.seed, value, *words)
    return None


def _went_as_advised(snapshot: Snapshot) -> bool:
    """Whether Play would have made these very rounds, and then stopped."""
    rounds, settings, data = snapshot.rounds, snapshot.settings, snapshot.data
    for before, now in pairwise(rounds):
        advised = before.recommendation.experiment
        do, rows = (advised.levels, advised.rows) if advised else ({}, None)
        numbers = set(data.condition_of_row[before.rows : now.rows].tolist())
        if (
            [dict(data.conditions[number].do) for number in numbers] != [do]
            or now.rows - before.rows != (rows or settings.batch_rows)
            or stop_reason(rounds[: now.number], settings)
        ):
            return False
    return True


def _is_run_of(preset: Preset, snapshot: Snapshot) -> bool:
    """Whether the study is this preset's, on any seed."""
    try:
        visit = links.read(preset.query)
    except cl.InputError:  # It is past this server's caps.
        return False
    assert visit is not None
    return (
        (visit.network is snapshot.given_network or visit.source == snapshot.link)
        and visit.target == snapshot.target
        and visit.settings.replace(seed=snapshot.settings.seed) == snapshot.settings
    )
