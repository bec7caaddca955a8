"""From what a user asks to force, to the values that the variables then have."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from csilcsl_core.data.coding.binning import height
from csilcsl_core.data.coding.numerals import number, number_text
from csilcsl_core.data.dataset import Dataset
from csilcsl_core.data.experiment import Do, Experiment, levels_of
from csilcsl_core.data.menu import intended_state
from csilcsl_core.errors import InputError, unknown_name
from csilcsl_core.model import priors
from csilcsl_core.model.batches import Flags, Floats
from csilcsl_core.model.columns import is_numeric


class Given(NamedTuple):
    """A treatment that the rows know. What it does to its targets is read from them."""

    conditions: Flags
    dose: float  # or NaN, for the highest


class Question(NamedTuple):
    levels: Mapping[str, Floats]
    """Each forced variable's values, as `Dataset.values` has them. Rows take them in turn."""
    given: tuple[Given, ...] = ()
    held: tuple[str, ...] = ()
    """Those that stay as they would have been."""
    notes: Mapping[str, str] = {}

    def forced(self, data: Dataset) -> list[str]:
        used = (data.conditions[c] for each in self.given for c in np.flatnonzero(each.conditions))
        return [*dict.fromkeys([*self.levels, *(name for each in used for name in each.forced)])]


def question_of(do: Experiment | Do, data: Dataset) -> Question:
    present = np.bincount(data.condition_of_row, minlength=len(data.conditions)) > 0
    names = np.array([each.treatment for each in data.conditions], object)
    treatments = [*dict.fromkeys(name for name in names[present] if name)]
    if not isinstance(do, Experiment):
        do = Experiment("do", levels_of(do))
    asked = {do.treatment: do.dose or None} if do.treatment in treatments else do.levels
    levels, given, notes = {}, [], {}
    for name, level in asked.items():
        as_run = name == do.treatment or (data.is_screen and level is None)  # a knock-out
        if name in treatments and (name not in data.variables or as_run):
            own = present & (names == name)
            given.append(Given(own, _dose(data, own, name, level)))
            doses = [data.conditions[c].amount for c in np.flatnonzero(own)]
            if given[-1].dose > max(doses):
                notes[""] = f"{name} was never given above {max(doses):g}, so the intervals widen."
            continue
        if name not in data.variables:
            raise unknown_name("variable", name, [*data.variables, *treatments])
        same = present & [each.do == ((name, level),) for each in data.conditions]
        if level and height(level) is not None and data.real[data.index(name)] and same.any():
            given.append(Given(same, np.nan))  # An activity need not show in the readings.
            continue
        levels[name], seen = values_at(data, name, level), values_of(data, name)
        if is_numeric(data, data.index(name)) and level and not np.isnan(seen).all():
            low, high = np.nanmin(seen), np.nanmax(seen)
            if not low <= levels[name].mean() <= high:
                notes[name] = (
                    f"{level} is outside the range seen, {low:.4g} to {high:.4g}, "
                    "so the intervals widen."
                )
        elif level and levels[name][0] not in seen:
            notes[name] = f"No row has {name} = {level}, so the intervals are wide."
    return Question(levels, tuple(given), (), notes)


def unknown(question: Question, data: Dataset) -> list[str]:
    """The variables that it would change for the first time, of whose effects no row tells."""
    seen = {name: values_of(data, name) for name in question.levels}
    seen = {name: np.unique(values[~np.isnan(values)]) for name, values in seen.items()}
    return [v for v in seen if len(seen[v]) < 2 and not np.isin(question.levels[v], seen[v]).all()]


def repeating(data: Dataset, condition: int, known: Dataset) -> Question:
    """What a condition of `data` did, as far as the earlier rows `known` can be asked.

    The levels are those that its rows reached, unless an activity was stated.
    """
    levels = {}
    for name, level in data.conditions[condition].do:
        column = data.index(name)
        values = values_of(data, name)[data.condition_of_row == condition]
        if not data.real[column]:
            codes = data.codes[column, data.condition_of_row == condition]
            codes = codes[(codes >= 0) & (codes < len(known.states[name]))]
            values = known._state_values(column)[codes]
        values = values[~np.isnan(values)]
        usual = known.values([column])[0]
        if level and data.real[column]:
            side = 2 * (height(level) or 0) - 1
            if not len(values) or side * (values.mean() - np.nanmean(usual)) < 0:
                values = values_at(known, name, level)
        levels[name] = values if len(values) else values_at(known, name, None)
    return Question(levels)


def values_at(data: Dataset, name: str, level: str | None) -> Floats:
    """The values that forcing to a number, a state or a bin gives, or forcing with no level."""
    column = data.index(name)
    if level is not None and is_numeric(data, column) and np.isfinite(number(level)):
        return np.array([number(level)])
    state = intended_state(data, name, level)
    if level is not None and state is None:
        raise unknown_name("level", level, data.states[name], f"of {name!r}")
    if not data.real[column]:
        return data._state_values(column)[
            ... if state is None else [data.states[name].index(state)]
        ]
    values, known = values_of(data, name), data.codes[column] >= 0
    spread = np.array([(name, None) in each.do for each in data.conditions])[data.condition_of_row]
    rows = spread if state is None else data.codes[column] == data.states[name].index(state)
    if (rows := rows & known & ~np.isnan(values)).any():
        return values[rows]
    values = values[~np.isnan(values)]
    return values - priors.SHIFT * values.std()  # A knock-down, as the planner imagines it.


def values_of(data: Dataset, name: str) -> Floats:
    """In each row. A number that its condition states is the value."""
    values = data.values([data.index(name)])[0]
    if data.real[data.index(name)] and any(dict(each.do).get(name) for each in data.conditions):
        table = data._as_read()[0]
        stated = np.array([number(dict(each.do).get(name) or "") for each in table.conditions])
        return np.where(np.isnan(stated := stated[table.condition_of_row]), values, stated)
    return values


def level_text(value: float, spread: float) -> str:
    """With no more digits than a hundredth of the spread calls for."""
    return number_text(round(value, 2 - int(np.floor(np.log10(spread or 1)))))


def _dose(data: Dataset, own: Flags, name: str, level: str | None) -> float:
    if level is None:
        return np.nan
    dose = Experiment(name, dose=level)
    amount = data.conditions[int(own.argmax())].at(dose.dose).amount
    if all(np.isnan(data.conditions[c].amount) for c in np.flatnonzero(own)):
        raise InputError(f"The rows give no dose of {name!r}. Ask for it with none: {name!r}.")
    return amount
