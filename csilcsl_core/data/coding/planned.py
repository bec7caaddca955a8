"""A plan's sheet, once its measurements are typed in. `data/sheet.py` writes it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from csilcsl_core.errors import InputError

from .interventions import with_interventions
from .table import Table
from .wording import counted

PLANNED_EXPERIMENT, PLANNED_CONDITION = "planned experiment", "planned condition"


def without_the_plan(table: Table, other_names: Mapping[str, str]) -> tuple[Table, list[str]]:
    """A sheet's measured rows under their conditions, and notes. Other tables stay as they are."""
    notes = []
    if PLANNED_EXPERIMENT in table.columns:
        columns = {name: each for name, each in table.columns.items() if name != PLANNED_EXPERIMENT}
        # The condition comes first, under the name of the study's own column if it has one.
        condition = PLANNED_CONDITION if PLANNED_CONDITION in columns else next(iter(columns), "")
        measured = np.zeros(len(table), np.bool_)
        for name in columns.keys() - {condition}:
            measured |= columns[name].filled()
        if not measured.any():
            raise InputError(
                f"{table.name or 'The table'} is a plan's sheet with no measurements yet. "
                "Type them in, and add it again."
            )
        if empty := int((~measured).sum()):
            notes.append(f"Skipped {counted(empty, 'planned row')} with no measurement.")
        table = replace(table, columns=columns).take(measured)
    if PLANNED_CONDITION not in table.columns:
        return table, notes
    table, said = with_interventions(table, PLANNED_CONDITION, other_names)
    return table, notes + said
