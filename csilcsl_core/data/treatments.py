"""Treatments and units that a menu or a file names, in the terms of the rows so far."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import groupby

import numpy as np

from csilcsl_core.errors import InputError

from .coding.interventions import UNKNOWN, Vocabulary
from .coding.scheme import Scheme
from .coding.table import Column, Table
from .conditions import Condition
from .dataset import Dataset, scheme_of
from .experiment import Experiment


def levels_given(data: Dataset, rows: slice) -> list[tuple[Condition, int]]:
    """Each run of these rows with its condition and length. A number stays one, and is no bin."""
    table = data._as_read()[0]
    runs = groupby(table.condition_of_row[rows].tolist())
    return [(table.conditions[number], len([*run])) for number, run in runs]


def rows_per_unit(data: Dataset) -> int:
    """How many rows a unit usually gives under one condition."""
    if data.unit_of_row is None or not len(data):
        return 1
    pairs = data.unit_of_row * np.int64(len(data.conditions)) + data.condition_of_row
    return round(float(np.median(np.unique(pairs, return_counts=True)[1])))


def units_of(experiment: Experiment, rows: int, per_unit: int) -> int:
    return experiment.units or max(round(rows / per_unit), 1)


def completed(menu: Iterable[Experiment], data: Dataset) -> tuple[Experiment, ...]:
    """Each experiment with what its treatment forces, and with the rows that its units give."""
    words, per_unit = vocabulary(data), rows_per_unit(data)
    found = []
    for each in menu:
        if each.units and not each.rows:
            each = replace(each, rows=each.units * per_unit)
        if len(each.do) == 1 and not each.treatment:  # as in "trametinib = 0.1"
            ((name, level),) = each.levels.items()
            if name not in data.states and words.named(name):
                each = replace(each, do={}, treatment=name, dose=level or each.dose)
        own = None if each.treatment else words.named(each.name)
        if own and not own.is_control and dict(each.levels) in ({}, dict(own.do)):
            each = replace(each, treatment=own.treatment)
        found.append(replace(each, do=dict(given_by(each, words).do)) if each.treatment else each)
    return tuple(found)


def vocabulary(data: Dataset) -> Vocabulary:
    return Vocabulary(*data.take(slice(0))._as_read())


def meanings(
    labels: Collection[str], columns: Iterable[str], given: Iterable[str], like: Dataset | None
) -> dict[str, str | None]:
    """What each label forces, in words, or None if it needs a target. Those in `given` have one."""
    scheme = scheme_of(like) or Scheme({})
    design = scheme.design.with_treatments(Condition(treatment=name) for name in given)
    empty = Column(np.zeros(0, np.int8))
    table = Table.observed(dict.fromkeys([*columns, *scheme.variables], empty), 0)
    words, found = Vocabulary(table, replace(scheme, design=design)), dict[str, str | None]()
    # A lone 1 may only mark the treated rows.
    counts_columns = like is not None or any(
        re.fullmatch(r"[\d; ]*[2-9][\d.; ]*", x) for x in labels
    )
    for label in labels:
        is_number = re.fullmatch(r"[\d.; ]+", label) and (counts_columns or label != "1")
        found[label] = "a column's number" if is_number else None
        if not words.is_strange(label):
            with suppress(InputError):
                each = words.condition(label, "")
                found[label] = str(each) or (UNKNOWN if each.untargeted else "control")
    return found


def given_by(experiment: Experiment, words: Vocabulary) -> Condition:
    """The condition of an experiment's rows. A new treatment that forces nothing is untargeted."""
    name, do = experiment.treatment, tuple(sorted(experiment.levels.items()))
    known = words.named(name) if name else None
    if known is None and "+" in name and all(map(words.named, map(str.strip, name.split("+")))):
        known = words.condition(name, f"in {experiment.name!r}")
    if known and do and do != known.do:
        raise InputError(
            f"The experiment {experiment.name!r} says that {name} forces {Condition(do)}, but the "
            f"rows say {str(known) or 'no known variable'}. Correct one of them."
        )
    return (known or Condition(do, "", name, "", bool(name) and not do)).at(experiment.dose)
