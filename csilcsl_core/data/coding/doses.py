"""From a column of doses to conditions: each dose of a treatment is one of its own."""

import numpy as np

from csilcsl_core.data.conditions import Condition, dose_parts
from csilcsl_core.errors import InputError

from .scheme import DEFAULT_MISSING
from .table import Table
from .wording import listed

_NO_DOSE = (*DEFAULT_MISSING, "-", "–", "none", "None")


def with_doses(table: Table, name: str) -> tuple[Table, list[str]]:
    """The table with its column `name` turned into its conditions' doses, and notes."""
    spelling: dict[tuple[str, float, str], str] = {}
    first: dict[str, tuple[str, str]] = {}
    undosed = {}

    def dosed(base: Condition, text: str, where: str) -> Condition:
        if not text or text in _NO_DOSE:
            undosed[base.name] = not base.is_control
            return base
        amount, measure = dose_parts(text)
        if not 0 <= amount < np.inf:
            raise InputError(
                f"The dose {text!r} {where} is {'negative' if amount < 0 else 'no number'}. In the "
                f"column {name!r}, write how much was given, such as 0.1, or leave the cell empty."
            )
        if amount and first.setdefault(base.name, (measure, text))[0] != measure:
            raise InputError(
                f"The doses of {base.name} are not in one unit: {first[base.name][1]!r}, and "
                f"{text!r} {where}. Write each as a number in the same unit."
            )
        if amount and base.is_control and not base.treatment:
            raise InputError(
                f"There is a dose but no treatment {where}. Name what was given in each row, or "
                "leave the dose empty if nothing was."
            )
        return base.at(spelling.setdefault((base.name, amount, measure), text))

    table = table.split_by(name, dosed)
    notes = []
    if lacking := [each for each in first if undosed.get(each)]:
        notes.append(f"Some rows of {listed(lacking)} have no dose, and are a condition apart.")
    return table, notes
