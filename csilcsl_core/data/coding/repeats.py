"""Rows that an earlier file already gave, as when last week's file has grown and comes again.

Counted twice, they make every probability too sure. But rows of a few labels also repeat by
chance, so rows count as repeats only where chance would hardly ever make them. A design that is run
again repeats its labels too, and not by chance. So without measured values to tell the rows apart,
repeats are certain only where one file holds the whole of the other.
"""

import re
from math import log, log2
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import bdtr

from .scheme import Scheme
from .table import Table
from .wording import listed

_RARELY, _SELDOM = 1e-6, 0.01
_LEEWAY = 4
"""An experiment can crowd its rows onto the common ones, and so repeat more of them."""
_MIXER = np.uint64(0x9E3779B97F4A7C15)

Ids = NDArray[np.int64]


class Repeat(NamedTuple):
    file: str
    rows: NDArray[np.int64]
    """Its rows that repeat, as places in the whole table."""
    size: int
    earlier: list[str]
    is_certain: bool

    def __str__(self) -> str:
        share = (
            f"All {self.size:,}"
            if len(self.rows) == self.size
            else f"{len(self.rows):,} of the {self.size:,}"
        )
        return f"{share} rows of {self.file} repeat those of {listed(self.earlier, 3)}"


def find_repeats(table: Table, scheme: Scheme) -> list[Repeat]:
    """Each file or batch that repeats rows of those before it."""
    labels = [condition.label for condition in table.conditions]
    if len(set(labels)) < 2:
        return []
    label_of_condition, labels = pd.factorize(np.array(labels, object))
    file_of_row, order = pd.factorize(label_of_condition[table.condition_of_row])
    names = [labels[k] or table.name or "the first batch" for k in order]
    files = np.split(np.argsort(file_of_row, kind="stable"), np.bincount(file_of_row).cumsum()[:-1])
    ids, real_collision = _row_ids(table, scheme, scheme.variables)
    tags = [name for name in scheme.codings if scheme.codings[name].left_out]
    tagged = ids * len(ids) + _row_ids(table, scheme, tags)[0]
    parts = [ids[rows] for rows in files]
    counts = np.zeros(ids.max(initial=0) + 1, np.int64)
    first_file = file_of_row[np.unique(ids, return_index=True)[1]]
    found = []
    for place, (rows, part) in enumerate(zip(files, parts, strict=True)):
        if counts[part].any():
            repeated = _beyond_chance(counts, part, real_collision)
            sources = np.unique(first_file[part[repeated]]).tolist()
            if not repeated.any():
                blocks = [_as_a_block(each, part) for each in parts[:place]]
                repeated = np.any(blocks, axis=0)
                sources = [k for k, block in enumerate(blocks) if block.any()]
            doubtful = False
            if not repeated.any():
                sources, repeated, doubtful = _grown(ids, tagged, files[:place], rows, names)
            if repeated.any():
                # A design uses each of its doses again, so a row expects a match at least once.
                measured = real_collision * counts.sum() < 0.5
                certain = measured or repeated.all() or any(_holds(part, parts[k]) for k in sources)
                certain, earlier = bool(certain) and not doubtful, [names[k] for k in sources]
                found.append(Repeat(names[place], rows[repeated], len(rows), earlier, certain))
        counts += np.bincount(part, minlength=len(counts))
    return found


def repeat_notes(repeats: list[Repeat]) -> list[str]:
    return [
        f"{repeat}. {'They' if repeat.is_certain else 'Unless they were measured anew, they'} "
        "count twice, which makes every probability too sure: give each row once."
        for repeat in repeats
    ]


def _row_ids(table: Table, scheme: Scheme, names: list[str]) -> tuple[Ids, float]:
    """A number for each distinct row, and the chance that two rows agree in all real columns."""
    hashes, collision = np.zeros(len(table), np.uint64), 1.0
    for name in names:
        column = scheme.readings(table, name)
        values = column.values()
        # To 12 digits, since a workbook and its CSV differ in the last.
        bits = ((values + 0.0).view(np.uint64) + np.uint64(2**11)) >> np.uint64(12)
        cells = np.where(np.isnan(values), column.picks.astype(np.int64).view(np.uint64), bits)
        hashes = pd.util.hash_array(hashes * _MIXER + cells)
        if scheme.codings[name].cuts:
            shares = np.unique(cells[:10_000], return_counts=True)[1] / len(cells[:10_000])
            collision *= float(shares @ shares)
    return pd.factorize(hashes)[0], collision


def _matched(counts: Ids, part: Ids) -> NDArray[np.bool_]:
    """The rows of `part` that can each be paired with an earlier row of their own."""
    return pd.Series(part).groupby(part).cumcount().to_numpy() < counts[part]


def _holds(part: Ids, earlier: Ids) -> bool:
    """Whether every row of `earlier` is in `part`."""
    return bool(_matched(np.bincount(part, minlength=earlier.max() + 1), earlier).all())


def _grown(
    ids: Ids, tagged: Ids, before: list[Ids], rows: Ids, names: list[str]
) -> tuple[list[int], NDArray[np.bool_], bool]:
    """The files that `rows` hold whole, in any order, their rows, and whether it may be chance.

    The `tagged` ids also count the columns that are no variables, such as an ID or a date.
    """
    every, part = [*range(len(before))], ids[rows]
    for sources in [every, *([k] for k in every if len(every) > 1)]:
        old = np.concatenate([before[k] for k in sources])
        if len(old) >= len(rows) or not _holds(part, ids[old]):
            continue
        chance, own = _chance_of_holding(part, ids[old]), ids
        codes = pd.factorize(tagged[np.append(old, rows)])[0]
        if _holds(codes[len(old) :], codes[: len(old)]):
            # Both files may count their rows from 1, so only labels that change tell anything.
            changes = np.count_nonzero(np.diff(ids[old])) - len(np.unique(ids[old]))
            if len(np.unique(codes[: len(old)])) == len(old) and changes > -log2(_RARELY):
                chance = 0
            own = np.zeros_like(ids)
            own[np.append(old, rows)] = codes
        same_name = re.sub(r" \(\d+\)$", "", names[len(before)]) in (names[k] for k in sources)
        if chance < _SELDOM or same_name:
            counts = np.bincount(own[old], minlength=own.max() + 1)
            return sources, _matched(counts, own[rows]), chance > _SELDOM**2
    return [], np.zeros(len(rows), np.bool_), False


def _chance_of_holding(part: Ids, earlier: Ids) -> float:
    """At most how often a fresh sample has each kind of row at least as often as `earlier`."""
    both = np.unique(np.append(part, earlier), return_counts=True)[1]
    return float(bdtr(both // 2, both, len(earlier) / both.sum()).prod())


def _beyond_chance(counts: Ids, part: Ids, real_collision: float) -> NDArray[np.bool_]:
    """The matched rows, if rows seldom repeat and far more of these do."""
    earlier = counts.sum()
    # A fresh row is among the earlier ones about as often as one of those is among the others.
    chance = counts[counts > 1].sum() / earlier + min(3 / earlier, earlier * real_collision)
    chance = max(_LEEWAY * chance, 1e-300)
    matched = _matched(counts, part)
    share = matched.mean()
    if share <= chance:
        return np.zeros_like(matched)
    # Chernoff's bound on the binomial tail.
    surprise = share * log(share / chance)
    surprise += (1 - share) * log((1 - share) / (1 - chance)) if share < 1 else 0
    # Real values are telling enough for a single row.
    return matched & (len(part) * surprise > -log(1e-3 if chance < 1e-3 else _RARELY))


def _as_a_block(earlier: Ids, part: Ids) -> NDArray[np.bool_]:
    """The rows of `part` that are `earlier` over again, whole or in part, or in another order."""
    repeated = np.zeros(len(part), np.bool_)
    short, long = sorted((earlier, part), key=len)
    start = long.tobytes().find(short.tobytes())
    if start >= 0 and start % long.itemsize == 0:
        # Only the changes tell anything: in sorted rows, one row foretells the next.
        changes = short[1:][short[1:] != short[:-1]]
        surprise = -np.log(np.bincount(long)[changes] / len(long)).sum()
        if surprise > 2 * log(len(long) / _RARELY):
            start = start // long.itemsize if long is part else 0
            repeated[start : start + len(short)] = True
    if len(earlier) == len(part) and np.array_equal(np.sort(earlier), np.sort(part)):
        # The normal approximation to the chance that two samples have the very same counts.
        counts = np.unique(part, return_counts=True)[1]
        surprise = (np.log(4 * np.pi * counts).sum() - log(4 * np.pi * len(part))) / 2
        repeated |= surprise > -log(_RARELY)
    return repeated
