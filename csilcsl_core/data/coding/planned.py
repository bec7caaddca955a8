"""A plan's sheet, once its measurements are typed in. `data/sheet.py` writes it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.errors import InputError

from .design import Design
from .interventions import with_interventions
from .scheme import Scheme, same_but_for_case
from .table import Table
from .wording import counted

PLANNED_EXPERIMENT, PLANNED_CONDITION = "planned experiment", "planned condition"
PLANNED_TARGET, PLANNED_DOSE, PLANNED_BLOCK = "planned target", "planned dose", "planned block"
FORCES = " forces "
"""Between a treatment and its target, in a sheet's column of targets."""
UNSAID = (
    f"What was forced? If this is a plan's sheet, put its column {PLANNED_CONDITION!r} back, name "
    "the intervention column, or give the whole file a condition, such as Mek=low or observed."
)
"""A note on a sheet that has no conditions. It stops the sheet from being added to a study."""


def with_plain_heads(table: Table) -> Table:
    heads = PLANNED_EXPERIMENT, PLANNED_CONDITION, PLANNED_TARGET, PLANNED_DOSE, PLANNED_BLOCK
    return table.renamed({same_but_for_case(head, table.columns): head for head in heads})


def with_the_plan(design: Design, tables: Sequence[Table]) -> tuple[Design, dict[str, str]]:
    """The design with the columns that a sheet brings, and its treatments' targets."""
    names = {name for table in tables for name in table.columns}
    dose = design.dose or (PLANNED_DOSE if PLANNED_DOSE in names else None)
    block = design.block or (PLANNED_BLOCK,) * (PLANNED_BLOCK in names)
    cells = (text for table in tables for text in table.column(PLANNED_TARGET).texts)
    targets = dict(text.rsplit(FORCES, 1) for text in cells if FORCES in text)
    return replace(design, dose=dose, block=block), targets


def without_the_plan(
    table: Table, scheme: Scheme, earlier: Mapping[str, str], is_said: bool
) -> tuple[Table, list[str]]:
    """A sheet's rows under their conditions, and notes. Other tables stay as they are.

    `is_said` tells that the conditions are given some other way.
    """
    is_sheet = PLANNED_EXPERIMENT in table.columns
    spent = PLANNED_EXPERIMENT, PLANNED_TARGET
    columns = {name: each for name, each in table.columns.items() if name not in spent}
    table = replace(table, columns=columns)
    if PLANNED_CONDITION in columns:
        return with_interventions(table, PLANNED_CONDITION, scheme, earlier)
    return table, [UNSAID] * (is_sheet and not is_said)


def measured(table: Table, scheme: Scheme) -> NDArray[np.bool_]:
    """The rows that hold a value of some variable. A sample's name or a date is none."""
    found = np.zeros(len(table), np.bool_)
    for name in scheme.variables:
        if (found := found | scheme.readings(table, name).filled()).all():
            break
    if len(table) and not found.any():
        raise InputError(
            f"{table.name or 'The table'} has no measurements yet. Type them in, and add it again."
        )
    return found


def only_measured(table: Table, scheme: Scheme, kept: NDArray[np.bool_]) -> tuple[Table, Scheme]:
    """Without the other rows: an experiment that was never run would count as one that was."""
    if kept.all():
        return table, scheme
    note = f"Skipped {counted(int((~kept).sum()), 'row')} with no measurement."
    return table.take(kept), replace(scheme, notes=(*scheme.notes, note))
