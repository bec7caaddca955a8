"""Long tables, which have one row for each reading: its name, its value, and whose it is.

The readings that agree in every other column make one row. Where each name comes several times, as
technical repeats do, the first of each make one row, the second of each the next, and so on.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from csilcsl_core.errors import InputError

from .grouping import cell_codes, combined, names_a_block, names_a_unit
from .labels import likely_slips, merged
from .numerals import FEW
from .table import Column, Table, check_size
from .wording import counted, quoted

Ints = NDArray[np.int64]

_CELLS_TO_TRY = 2_000_000
QUESTION = "Is this one row for each reading?"


def widened(
    table: Table, long: tuple[str, ...], kept: Collection[str], dropped: Collection[str]
) -> tuple[Table, list[str]]:
    """The table with a column for each name, and notes. The columns in `kept` have a role."""
    names, values = table.columns[long[0]].as_text(), table.columns[long[1]]
    notes = []
    if (nameless := names.picks < 0).any():
        if (lost := nameless & values.filled()).any():
            raise InputError(
                f"The reading {table.where(int(lost.argmax()))} has no name in the column "
                f"{long[0]!r}. Name it, or delete the row."
            )
        return widened(table.take(~nameless), long, kept, dropped)
    counts = dict(zip(names.texts, names.counts().tolist(), strict=True))
    # Actb and ACTB are two readings if both are common.
    if slips := {a: b for a, b in merged(counts, ()).items() if 0 < 2 * counts[a] < counts[b]}:
        names = Column.of_texts([slips.get(text, text) for text in names.texts], names.picks)
        notes += [f"In {long[0]}, {a!r} counts as {b!r}." for a, b in slips.items()]
    notes += [
        f"In {long[0]}, {text!r} occurs only once. Is it a slip?"
        for text in likely_slips(counts)
        if text not in slips
    ]
    name_of_row, picks = pd.factorize(names.picks)
    heads = [names.texts[pick] for pick in picks]
    keys = {name: cell_codes(each) for name, each in table.columns.items() if name not in long}
    if clash := [name for name in heads if name in keys or name in long]:
        raise InputError(f"{clash[0]!r} names both a column and a reading. Rename one of them.")

    apart = _about_readings(keys, name_of_row, kept)
    if unsaid := [name for name in apart if name not in dropped]:
        notes.append(f"Left out, since it describes single readings: {quoted(unsaid)}.")
    keys = {n: c for n, c in keys.items() if n in kept or not (n in apart or n in dropped)}
    group = combined([table.condition_of_row, *keys.values()], len(table))
    repeat = _occurrence(group, name_of_row)
    _check_listed_once(table, heads, group, name_of_row, repeat)
    row = combined([group, repeat], len(table))
    firsts = np.unique(row, return_index=True)[1]
    check_size(len(firsts), len(heads) + len(keys))
    source = np.full((len(heads), len(firsts)), -1, np.int32)
    source[name_of_row, row] = np.arange(len(table))
    wide = table.take(firsts)
    # A dropped column stays by its name, so that `drop` still finds it.
    columns = {n: c for n, c in wide.columns.items() if n in keys or n in dropped}
    columns |= {name: _cells(values, rows) for name, rows in zip(heads, source, strict=True)}
    notes.append(
        f"{table.name or 'The table'} has one row for each reading. Its "
        f"{counted(len(table), 'reading')} of {counted(len(heads), 'variable')} make "
        f"{counted(len(firsts), 'row')}."
    )
    if repeat.any():
        notes.append(
            f"A name in {long[0]} comes up to {repeat.max() + 1:,} times with all else the same. "
            "These count as repeats, and are paired in the order of the file."
        )
        notes += ["If repeats are of one sample, name its column as the unit."] * (
            not any(map(names_a_unit, keys))
        )
    if (source < 0).mean() > 0.3:
        notes += _splitting(keys, kept, name_of_row, len(firsts))
    elif len(heads) > 2 and (lone := np.bincount(group)[group] == 1).any():
        notes.append(
            f"The reading {table.where(int(lone.argmax()))} agrees with no other in all its other "
            "cells, so it makes a row of its own. Is one of them a slip? If so, correct it."
        )
    return replace(wide, columns=columns), notes


def _occurrence(group: Ints, name_of_row: Ints) -> Ints:
    """How many earlier rows have the same group and name."""
    pair = combined([group, name_of_row], len(group))
    return pd.Series(pair).groupby(pair).cumcount().to_numpy()


def _about_readings(keys: dict[str, Ints], name_of_row: Ints, kept: Collection[str]) -> list[str]:
    """The columns that would keep a sample's readings apart. The only ID is never among them."""
    ids = [name for name in keys if names_a_unit(name)]
    return [
        name
        for name, codes in keys.items()
        if name not in kept and [name] != ids and _of_the_reading(codes, name_of_row)
    ]


def _of_the_reading(codes: Ints, name_of_row: Ints) -> bool:
    """Whether a column goes with the name, as a dye does, or with one reading, as a well does."""
    names, distinct = name_of_row.max(initial=0) + 1, len(pd.unique(codes))
    pairs = combined([codes, name_of_row], len(codes)).max(initial=0) + 1
    # A remark on a few readings leaves the others empty.
    filled = codes >= 0
    counts = np.bincount(name_of_row[filled], minlength=names)
    is_remark = filled.mean() < 0.5 and counts.min() < counts.max() / 2
    return bool(
        names > 1 and distinct > 1 and (pairs == names or pairs < 1.3 * distinct or is_remark)
    )


def _check_listed_once(
    table: Table, heads: list[str], group: Ints, name_of_row: Ints, repeat: Ints
) -> None:
    """Refuse a name that comes more often than the others of its group, and than elsewhere."""
    if not repeat.any():
        return
    counts = pd.Series(repeat + 1)

    def usual(by: Ints) -> Ints:
        sizes = counts.groupby([by, combined([group, name_of_row], len(by))]).max()
        return sizes.groupby(level=0).quantile(0.5, interpolation="lower").to_numpy()[by]

    if (surplus := repeat >= np.maximum(usual(group), usual(name_of_row))).any():
        row = int(surplus.argmax())
        first = int(((group == group[row]) & (name_of_row == name_of_row[row])).argmax())
        times = "twice" if repeat[row] == 1 else f"{repeat[row] + 1:,} times"
        raise InputError(
            f"The reading of {heads[name_of_row[row]]!r} {table.where(first)} is listed {times}, "
            f"again {table.where(row)}, which is more often than the readings beside it. Delete "
            "one, or add a column that numbers the repeats."
        )


def _cells(values: Column, rows: NDArray[np.int32]) -> Column:
    """One name's values, with only its own texts, and a gap where `rows` is -1."""
    used, picks = np.unique(np.where(rows < 0, -1, values.picks[rows]), return_inverse=True)
    numbers = None if values.numbers is None else np.where(rows < 0, np.nan, values.numbers[rows])
    return Column.of_texts([values.texts[k] if k >= 0 else "" for k in used], picks, numbers)


def _splitting(
    keys: dict[str, Ints], kept: Collection[str], name_of_row: Ints, rows: int
) -> list[str]:
    """A note on the column that keeps readings apart which would fill each other's gaps."""
    for name in (name for name in keys if name not in kept and not names_a_unit(name)):
        group = combined([codes for n, codes in keys.items() if n != name], len(name_of_row))
        if combined([group, _occurrence(group, name_of_row)], len(group)).max() < 0.75 * rows:
            return [
                f"Readings that differ in {name!r} went into different rows, which leaves many "
                "gaps. If it describes single readings, drop it."
            ]
    return []


def likely_long(table: Table, ignored: Collection[str] = ()) -> tuple[str, str] | None:
    """The columns of names and of values, if the table seems to have one row for each reading."""
    columns = {name: each for name, each in table.columns.items() if name not in ignored}
    if not 3 <= len(table.columns) <= 20 or len(table) < 6:
        return None
    measured = [name for name, each in columns.items() if _is_measured(each)]
    if len(measured) != 1:
        return None
    codes = {n: cell_codes(each) for n, each in table.columns.items() if n != measured[0]}
    # Each try passes over all cells, so a large table gets few. Names stand beside their values.
    place = {name: at for at, name in enumerate(columns)}
    nearest = sorted(place, key=lambda name: abs(place[name] - place[measured[0]] + 0.25))[1:]
    for name in nearest[: max(_CELLS_TO_TRY // (len(table) * len(codes)), 1)]:
        column = columns[name]
        if len(column.texts) > 1 and codes[name].min() >= 0 and np.isnan(column.values()).all():
            others = {n: c for n, c in codes.items() if n != name}
            apart = _about_readings(others, codes[name], ())
            group = combined([c for n, c in others.items() if n not in apart], len(table))
            groups, names = group.max() + 1, len(column.texts)
            pairs = np.bincount(combined([group, codes[name]], len(table)))
            # Each of many samples has every name, and about equally often.
            even = len(pairs) >= 0.9 * groups * names and (pairs == np.median(pairs)).mean() > 0.8
            named = any(map(names_a_unit, codes)) or np.median(pairs) == 1
            if even and named and groups > 2 and not (names_a_unit(name) or names_a_block(name)):
                return name, measured[0]
    return None


def _is_measured(column: Column) -> bool:
    values = column.values()[:10_000]
    values = values[np.isfinite(values)]
    whole = np.array_equal(values, np.floor(values))
    counts = whole and np.isin(np.diff(np.unique(values)), 1).all()
    return len(np.unique(values)) > min(FEW, len(column.picks) / 2) and not counts


def long_question(table: Table, ignored: Collection[str]) -> list[str]:
    if not (found := likely_long(table, ignored)):
        return []
    names, values = found
    return [
        f"{QUESTION} If {names!r} names what was measured and {values!r} holds its value, give "
        f"them these roles (long={found!r}, --long)."
    ]
