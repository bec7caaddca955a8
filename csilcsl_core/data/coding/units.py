"""Whether a batch is in other units, which would pass for a huge effect on its columns.

Beside controls of its own, the model takes a batch's scale for the batch's. Without them, only two
things tell a change of units from an effect: it is vast, or a known conversion undoes it exactly.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .scheme import Scheme
from .table import Table
from .wording import listed

Values = NDArray[np.float64]

_VAST = 50
"""Below the 100 between shares and percentages, and above most effects."""
_FEWEST_ROWS = 3
# A factor and an offset: mm, kelvins, Fahrenheit. Real effects too often fit inches or pounds.
_ONE_WAY = [(10, 0), (1, 273.15), (1.8, 32)]
_CONVERSIONS = [*_ONE_WAY, *((1 / factor, -offset / factor) for factor, offset in _ONE_WAY)]


def doubt_about_units(batches: Sequence[Table], earlier: Table, scheme: Scheme) -> str:
    """A question about the first batch whose real columns seem converted, or else nothing."""
    found: list[list[str]] = [[] for _ in batches]
    moved, sure = np.zeros(len(batches), int), np.zeros(len(batches), bool)
    for name in (name for name in scheme.variables if scheme.codings[name].cuts):
        every, old = _left_alone(earlier, scheme, name)
        if np.count_nonzero(every) < _FEWEST_ROWS:
            continue
        lowest, usual, highest = _sizes(every)
        for place, batch in enumerate(batches):
            if np.count_nonzero(new := _left_alone(batch, scheme, name)[1]) < _FEWEST_ROWS:
                continue
            low, middle, high = _sizes(new)
            if lowest <= middle <= highest:
                continue
            vast = (middle > usual * _VAST and low > highest) or (
                middle < usual / _VAST and high < lowest
            )
            if vast or _is_converted(new, old):
                found[place].append(f"{name} (about {middle:.3g}, against {usual:.3g} so far)")
                sure[place] |= vast
            else:
                moved[place] += 1
    for batch, columns, others, is_sure in zip(batches, found, moved, sure, strict=True):
        # Among many true effects, one is bound to be near a conversion.
        if is_sure or (columns and 2 * len(columns) >= others):
            name = batch.conditions[batch.condition_of_row[0]].label or batch.name
            return (
                f"Are the {f'rows of {name}' if name else 'new rows'} in other units? Their values "
                f"are of another size in {listed(columns, 3)}. If so, convert them and try again."
            )
    return ""


def _left_alone(table: Table, scheme: Scheme, name: str) -> tuple[Values, Values]:
    """The values where the variable was not forced, and those that show its units best.

    These are the controls, if there are a few, since an experiment can move any variable far.
    """
    values = scheme.readings(table, name).values()
    kinds = np.array([(name not in c.forced, c.is_control) for c in table.conditions])
    free, controls = (
        values[rows & np.isfinite(values)] for rows in kinds[table.condition_of_row].T
    )
    return free, controls if np.count_nonzero(controls) >= _FEWEST_ROWS else free


def _sizes(values: Values) -> list[float]:
    """A low, the middle and a high absolute value. Zero is the same in any unit."""
    return [*np.quantile(np.abs(values[values != 0]), [0.1, 0.5, 0.9])]


def _is_converted(new: Values, old: Values) -> bool:
    """Whether the new values are far from the old, and like them once converted back."""
    chance = (1 / len(new) + 1 / len(old)) ** 0.5
    if _distance(np.abs(new), np.abs(old)) < max(0.6, 2.2 * chance):
        return False
    backs = ((new - offset) / factor for factor, offset in _CONVERSIONS)
    usual, leeway = np.median(np.abs(old)), 1.15 + 3 * chance
    return any(
        abs(np.median(np.abs(back)) - usual) < 0.15 * usual
        and old.std() / leeway < back.std() < old.std() * leeway
        and _distance(back, old) < 0.05 + 1.6 * chance
        for back in backs
    )


def _distance(first: Values, second: Values) -> float:
    from scipy.stats import ks_2samp  # slow to import, and seldom needed

    return float(ks_2samp(first, second, method="asymp").statistic)
