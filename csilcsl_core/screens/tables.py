"""What a screen shows with no graph: responses, which knock-downs worked, and a calibration."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import erfc, ndtri

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.errors import InputError
from csilcsl_core.support.discoveries import q_values

from .changes import Changes
from .library import indicators
from .state import Floats, sizes_of
from .survey import survey

LEVEL = 0.05
WORKED, ACTS, FAILED, UNKNOWN = "worked", "acts", "failed", "unknown"
_MARGIN = 1.96
_LEFT = 0.5  # A guide that surely leaves more of its transcript than this has not knocked it down.
_FEWEST_CELLS, _MOST_CONTROLS = 10, 200


def p_values(z: Floats) -> Floats:
    return erfc(abs(z) / 2**0.5, dtype=np.float64).clip(np.finfo(float).tiny)


def responses(data: Dataset, genes: Sequence[int] | None, detailed: bool) -> pd.DataFrame:
    """A row for each knock-out and gene. Text is categorical, since there may be millions."""
    library, changes = survey(data).library, survey(data).changes
    own = np.flatnonzero(data._is_gene) if genes is None else np.array(genes, np.int64)
    baseline, shift, error, fold, z = (each.take(own, axis=1).ravel() for each in changes[1:6])
    batch = np.repeat(np.arange(len(library.names), dtype=np.int32), len(own))
    column = np.tile(own.astype(np.int32), len(library.names))
    names = pd.Categorical.from_codes(batch, library.names)
    forced = np.where(library.columns >= 0, library.names, "")
    found: dict[str, Any] = {
        "condition": names,
        "forced": pd.Categorical(forced).take(batch),
        "variable": pd.Categorical.from_codes(column, list(data.variables)),
        **{"shift": shift, "low": shift - _MARGIN * error, "high": shift + _MARGIN * error},
        "p_value": (p := p_values(z)),
        "q_value": q_values(p),
        "treatment": names,
        "dose": np.full(len(z), np.nan, np.float32),
        "log2_fold_change": fold,
    }
    if detailed:
        cells, alone = changes.cells[batch], library.members.sum(axis=1)
        # The condition that stands for each knock-out: that of its cell with the fewest others.
        first = library.members.multiply(1 / alone.clip(1)[:, None]).argmax(axis=0)
        found |= {name: np.asarray(found[name]) for name in ("condition", "forced", "variable")}
        found |= {"mean": baseline + shift, "baseline": baseline, "fold": 2**fold}
        found |= {"replicates": cells, "censored": 0.0, "state": "", "size": z / np.sqrt(cells)}
        found |= {"spread": np.nan, "is_forced": library.columns[batch] == column}
        found |= {
            "is_control": False,
            "number": data.condition_of_row[first][batch],
            "batch": batch,
        }
    return pd.DataFrame(found, copy=False)


def knockdowns(data: Dataset) -> pd.DataFrame:
    library, changes = survey(data).library, survey(data).changes
    (baseline, shift, error, fold), q, fell, moved = _own_transcripts(data)
    measured, stayed = library.columns >= 0, _stayed(baseline, shift, error)
    return pd.DataFrame(
        {
            "verdict": np.select([fell, moved > 0, stayed], [WORKED, ACTS, FAILED], UNKNOWN),
            **{"cells": changes.cells, "measured": measured, "log2_fold_change": fold},
            **{"q_value": q, "genes_moved": moved},
            "failed_guides": _failed_guides(data, baseline, error * np.sqrt(changes.cells), fell),
        },
        pd.Index(library.names, name="gene"),
    )


def knocked_down(data: Dataset) -> set[str]:
    """The genes whose knock-down is seen to have done something, and so needs no repeating."""
    *_, fell, moved = _own_transcripts(data)
    return {*compress(survey(data).library.names, fell | (moved > 0))}


def calibration(data: Dataset) -> pd.DataFrame:
    library, changes, guides = survey(data).library, survey(data).changes, data.guide_of_row
    controls = np.flatnonzero(library.is_control)
    if len(controls) < 2 * _FEWEST_CELLS:
        raise InputError(f"The check needs {2 * _FEWEST_CELLS} control cells, not {len(controls)}.")
    group, names = np.full(len(data), -1), list[str]()
    if guides is not None:
        group[controls], names = guides[controls], [*data._guide_names]
    sizes = np.bincount(group[group >= 0], minlength=1)
    if (sizes >= _FEWEST_CELLS).sum() < 2:
        usual = max(np.median(changes.cells) if len(changes.cells) else 0, _FEWEST_CELLS)
        count = int(np.clip(len(controls) // usual, 2, _MOST_CONTROLS))
        group[controls] = np.random.default_rng(0).permutation(len(controls)) % count
        names, sizes = [f"random cells {k + 1}" for k in range(count)], np.bincount(group[controls])
    kept = np.flatnonzero(sizes >= _FEWEST_CELLS)[:_MOST_CONTROLS]
    found = Changes.of(data, indicators(group)[:, kept], library, changes.scatter)
    genes = np.flatnonzero(data._is_gene)
    p = p_values(found.z[:, genes])
    called = [genes[q_values(each) < LEVEL] for each in p]
    return pd.DataFrame(
        {
            "cells": found.cells,
            "share_under_5_percent": (p < LEVEL).mean(axis=1),
            "false_discoveries": [*map(len, called)],
            "genes": [", ".join(data.variables[k] for k in each) for each in called],
        },
        pd.Index([names[k] for k in kept], name="guide"),
    )


def _own_transcripts(data: Dataset) -> tuple[list[Floats], Floats, NDArray, NDArray]:
    """By knock-out: its own gene's changes, their q-value, whether it fell, and others moved."""
    columns, changes = survey(data).library.columns, survey(data).changes
    *own, z = (np.where(columns >= 0, x[np.arange(len(x)), columns], np.nan) for x in changes[1:6])
    q, clear = q_values(p_values(z)), -ndtri(LEVEL / 2 / max(changes.z.size, 1))
    return own, q, (q < LEVEL) & (z < 0), (abs(changes.z) > clear).sum(axis=1) - (abs(z) > clear)


def _stayed(baseline: Floats, shift: Floats, error: Floats) -> NDArray[np.bool_]:
    return (shift - _MARGIN * error > (_LEFT - 1) * baseline) & (shift + _MARGIN * error > 0)


def _failed_guides(data: Dataset, baseline: Floats, spread: Floats, fell: NDArray) -> list[str]:
    """Of each gene that fell, the guides under which it did not. Cells with two are left out."""
    library, found = survey(data).library, [list[str]() for _ in fell]
    if (guides := data.guide_of_row) is not None and fell.any():
        (matrix, picked), sizes = data._cells, sizes_of(data)
        cells = np.flatnonzero((library.members.sum(axis=1) == 1) & (guides >= 0))
        aim = library.members[cells].indices
        columns = np.zeros(matrix.shape[0], np.int64)
        columns[picked[cells]] = library.columns[aim].clip(0)
        own = np.concatenate(matrix.stacked("Checking the guides", _one_each, columns))
        rates = own[picked[cells]] / (1 if sizes is None else sizes[cells])
        table = pd.Series(rates).groupby([aim, guides[cells]]).agg(["mean", "size"])
        aim, guide = (table.index.get_level_values(k).to_numpy() for k in (0, 1))
        means, errors = table["mean"].to_numpy(), spread[aim] / np.sqrt(table["size"].to_numpy())
        names = data._guide_names
        for k in np.flatnonzero(fell[aim] & _stayed(baseline[aim], means - baseline[aim], errors)):
            found[aim[k]].append(names[guide[k]])
    return [*map(", ".join, found)]


def _one_each(chunk: Any, columns: NDArray[np.int64]) -> Floats:
    return np.asarray(chunk[np.arange(len(columns)), columns], np.float64).ravel()
