"""AnnData, in memory or as an .h5ad file, as a screen. anndata itself is needed only for a file."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from csilcsl_core import limits
from csilcsl_core.data.coding.columns import Coding
from csilcsl_core.data.coding.counts import WIDE
from csilcsl_core.data.coding.guides import parts_of, with_knock_outs
from csilcsl_core.data.coding.options import Options, declared
from csilcsl_core.data.coding.proposals import screen_roles
from csilcsl_core.data.coding.scheme import Scheme, several
from csilcsl_core.data.coding.table import Column, Table, tidy
from csilcsl_core.data.coding.wording import counted, listed, quoted
from csilcsl_core.data.matrix import Matrix, Totals
from csilcsl_core.data.screen import Genes, Screen
from csilcsl_core.errors import InputError, unknown_name

from .h5ad import opened_h5ad

_TOTAL = "(total)"  # the column of sizes, where obs has none
_COUNTS = re.compile(r"raw|(raw[\W_]?|umi[\W_]?)?counts?|umis?", re.I)
_FOR_SCREENS = {"intervention_column", "observed", "treatments", "like"}
_FOR_SCREENS |= {"block", "unit", "size", "guide"}


def read_h5ad(file: Any, options: Options, layer: str | None) -> Screen:
    with opened_h5ad(file) as cells:
        return screen_of(cells, options, layer, cells.name)


def screen_of(cells: Any, options: Options, layer: str | None, file: str = "") -> Screen:
    if not all(hasattr(cells, part) for part in ("obs", "var", "layers")):
        raise InputError(
            f"from_anndata takes an AnnData, not {type(cells).__name__}. For a file, use read_data."
        )
    obs, options, notes = _loaded(cells.obs).rename(columns=tidy), _as_before(options), []
    if options.intervention_column is None:
        for column in (name for name, role in screen_roles(obs).items() if role == "treatment"):
            options = replace(options, intervention_column=column)
            notes.append(f"The column {column!r} is taken to name each cell's knock-out.")
    source, var, said = _matrix(cells, layer)
    names, named = _gene_names(_loaded(var), obs, options)
    table, scheme = _design(obs, options, {*names})
    if tuple(source.shape) != (len(table), len(names)) or source.dtype.kind not in "biuf":
        raise InputError(
            f"The matrix is damaged: it must hold numbers for {counted(len(table), 'cell')} and "
            f"{counted(len(names), 'gene')}."
        )
    table, scheme, labelled = with_knock_outs(replace(table, name=file), scheme, names, options)
    notes += said + named + labelled
    matrix = Matrix.of(source, load=bool(file))
    totals = matrix.totals()
    notes += _checked(totals, names)
    if scheme.design.size is None and totals.whole and len(names) >= WIDE:
        table = replace(table, columns={**table.columns, _TOTAL: Column.of_numbers(totals.of_row)})
        scheme = replace(scheme, design=replace(scheme.design, size=_TOTAL))
    roles = scheme.design.roles
    scheme = replace(scheme, codings={name: Coding(left_out=roles[name]) for name in table.columns})
    kept = table.condition_of_row >= 0
    if size := scheme.design.size:
        empty = kept & (totals.of_row == 0) & (table.columns[size].values() == 0)
        notes += [f"Left out: {counted(empty.sum(), 'cell')} with no counts."] * bool(empty.any())
        kept &= ~empty
    picked = np.flatnonzero(kept).astype(np.int32)
    table = replace(table, condition_of_row=table.condition_of_row.clip(0))
    scheme.blocks(table)
    scheme.sizes(table.take(picked))
    if totals.whole:
        out_of = "its total" if size == _TOTAL else size
        notes.append(
            f"{counted(len(names), 'gene')} are read as counts. "
            + (
                f"Each cell's size is {out_of}."
                if size
                else "They are too few to give a cell's size."
            )
        )
    means = totals.of_column / len(table)
    cuts = np.where(totals.highest > totals.lowest, means // 1 if totals.whole else means, np.nan)
    if silent := [name for name, cut in zip(names, cuts, strict=True) if cut != cut]:
        notes.append(f"The same in every cell, and so of no use: {listed(silent, 5)}.")
    return Screen(matrix, Genes(names, cuts, totals.whole), (table, scheme), notes, picked)


def _as_before(options: Options) -> Options:
    """With what the earlier cells were read by, for whatever is left unsaid."""
    for name, value in vars(options).items():
        usual = getattr(Options(), name)
        if name not in _FOR_SCREENS and value != usual and any(several(value or ())):
            raise InputError(f"The option {name} is for tables, and does not apply to AnnData.")
    if (like := options.like) is None:
        return options
    design = like.design
    return replace(
        options,
        intervention_column=options.intervention_column or like.intervention_column or False,
        observed=[*like.observed, *several(options.observed or ())],
        **{role: getattr(options, role) or getattr(design, role) for role in ("block", "unit")},
        guide=options.guide or design.guide,
        size=options.size or (None if design.size == _TOTAL else design.size),
    )


def _loaded(frame: Any) -> pd.DataFrame:
    return frame.to_memory() if hasattr(frame, "to_memory") else frame


def _gene_names(
    var: pd.DataFrame, obs: pd.DataFrame, options: Options
) -> tuple[tuple[str, ...], list[str]]:
    """The index of `var`, or its column of symbols if the knock-outs go by those, and notes."""
    names, notes = pd.Index([*map(tidy, var.index)]), []
    labels = obs.get(tidy(options.intervention_column), pd.Series()).dropna().unique()
    known = {gene for label in labels for gene in parts_of(tidy(label))}
    known |= {*(options.like.variables if options.like else ())}
    for column in var.select_dtypes(exclude=["number", "bool"]) if known.isdisjoint(names) else ():
        symbols = pd.Index([*map(tidy, var[column])])
        if not known.isdisjoint(symbols):
            names = symbols.where(~symbols.duplicated() & (symbols != ""), names)
            notes.append(f"The genes go by the column {column!r} of var, as the knock-outs do.")
            break
    if len(names) > limits.MAX_GENES:
        raise InputError(f"There are more than {limits.MAX_GENES:,} genes, which is the limit.")
    if len(twice := names[names.duplicated()].unique()):
        raise InputError(
            f"Some genes are named twice in var: {quoted(twice, 5)}. Give each its own name, as "
            "var_names_make_unique() does."
        )
    return tuple(names), notes


def _design(obs: pd.DataFrame, options: Options, genes: set[str]) -> tuple[Table, Scheme]:
    if len(obs) > limits.MAX_ROWS:
        raise InputError(f"There are more than {limits.MAX_ROWS:,} cells, which is the limit.")
    if not len(obs) or not genes:
        raise InputError(f"The AnnData has no {'cells' if genes else 'genes'}.")
    try:
        own, design = declared(options, [*obs.columns], {})
    except InputError as error:
        if not str(error).startswith("Unknown"):
            raise
        known = f"obs has the columns {listed(obs.columns, 15)}." if len(obs.columns) else ""
        said = re.sub(r" Choose from .*", "", str(error))
        raise InputError(f"{said} {known or 'obs has no columns.'}") from None
    for name in genes.intersection(design.roles):
        raise InputError(f"{name!r} names both a gene and a column of obs. Rename the column.")
    columns = {name: Column.of_series(obs[name]) for name in filter(None, [*design.roles, own])}
    if design.guide:  # A category such as "nan" is no guide.
        columns[design.guide] = replace(columns[design.guide], declared=False)
    observed = tuple(map(tidy, several(() if options.observed is None else options.observed)))
    scheme = Scheme({}, {}, None, own, (), observed, design)
    return Table.observed(columns, len(obs)), scheme


def matrices(cells: Any) -> dict[str, Any]:
    """By the name that `layer` gives it, each matrix that an AnnData has."""
    found = {"X": cells.X, "raw": None if cells.raw is None else cells.raw.X}
    found |= {name: cells.layers[name] for name in cells.layers if name is not None}
    return {name: each for name, each in found.items() if each is not None}


def _matrix(cells: Any, layer: str | None) -> tuple[Any, Any, list[str]]:
    """The matrix asked for, or else that of the counts, with its genes and notes."""
    found, notes = matrices(cells), []
    if layer is None:
        # scanpy and Seurat normalise X, and put the counts aside.
        aside = sorted(name for name in found if _COUNTS.fullmatch(name))
        counts = (name for name in ["X", *aside] if aside and _is_whole(found.get(name)))
        if (layer := next(counts, "X")) != "X":
            notes.append(f"X holds no counts, so those of {layer!r} are read.")
    if layer not in found:
        if layer == "X":
            raise InputError(
                f"X is empty. Name the layer with the counts: {quoted(found) or 'none'}."
            )
        raise unknown_name("layer", layer, found)
    is_raw = layer == "raw" and layer not in cells.layers
    return found[layer], cells.raw.var if is_raw else cells.var, notes


def _is_whole(matrix: Any) -> bool:
    """By its first rows."""
    if matrix is None:
        return False
    part = matrix[:20].compute() if hasattr(matrix, "compute") else matrix[:20]
    values = part.data if sparse.issparse(part) else np.asarray(part)
    return bool((values % 1 == 0).all())


def _checked(totals: Totals, names: tuple[str, ...]) -> list[str]:
    def those(flags: Any) -> str:
        return listed((names[k] for k in np.flatnonzero(flags)), 5)

    if (odd := ~np.isfinite(totals.of_column)).any():
        raise InputError(f"The matrix holds NaN or infinity, in {those(odd)}. Give the raw counts.")
    if totals.whole and (negative := totals.lowest < 0).any():
        raise InputError(
            f"Counts cannot be negative, but some of {those(negative)} are. Give the raw counts, "
            "or name the layer that holds them."
        )
    return [
        "The values are not whole numbers, so they are taken as real values that are already "
        "normalised. Raw counts tell more, since their noise is known: name their layer."
    ] * (not totals.whole)
