"""From files or a DataFrame, and the user's options, to coded rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from csilcsl_core import limits, progress
from csilcsl_core.errors import InputError, unknown_name, whole_number

from .batches import fitted, unused
from .binning import DEFAULT_BINS, Bins
from .columns import Coding, binned, choose, is_clock, rises_throughout
from .corrections import by_file, left_out_note, rows_at
from .counts import count_columns
from .doses import with_doses
from .grouping import repeating_id
from .interventions import (
    UNNAMED,
    Vocabulary,
    checked_treatments,
    with_interventions,
)
from .long import long_question, widened
from .numerals import FEW, number, respelled
from .options import Missing, Options, declared
from .planned import (
    PLANNED_EXPERIMENT,
    UNSAID,
    measured,
    only_measured,
    with_plain_heads,
    with_the_plan,
    without_the_plan,
)
from .scheme import (
    DROPPED,
    Coded,
    Scheme,
    check_distinct,
    checked_names,
    code_table,
    several,
    with_bins,
)
from .table import Column, Table, check_size, tidy
from .unnamed import ASK, with_its_column


def checked_missing(missing: Missing) -> tuple[str, ...] | None:
    return None if missing is None else tuple(map(tidy, several(missing)))


def new_table(
    names: Sequence[str], columns: Sequence[Column], decimal: str | None
) -> tuple[Table, list[str]]:
    """Observed rows with their numbers written plainly, and notes."""
    names = [name or f"Unnamed: {place}" for place, name in enumerate(names)]
    check_distinct(names)
    found, notes = {}, []
    for name, column in zip(names, columns, strict=True):
        found[name] = column
        odd = (t for t in column.texts if np.isnan(number(t)) or decimal == ",")
        if not column.declared and any(any(map(str.isdigit, text)) for text in odd):
            texts, unit = respelled(name, column.texts, decimal)
            found[name] = Column.of_texts(texts, column.picks, column.numbers)
            notes += [f"{name} is read as numbers, without the unit {unit!r}."] * bool(unit)
    rows = len(columns[0].picks) if columns else 0
    return Table.observed(found, rows), notes


def frame_table(frame: pd.DataFrame) -> tuple[Table, list[str]]:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"from_frame takes a DataFrame, not {type(frame).__name__}. For a file, use read_data."
        )
    check_size(*frame.shape)
    columns = [Column.of_series(series) for _, series in frame.items()]
    return new_table([*map(tidy, frame.columns)], columns, ".")


def take_in(parts: Sequence[tuple[Table, list[str]]], options: Options) -> Coded:
    """Code tables as one. Each comes with its reader's notes."""
    like, bins = options.like, options.bins
    drop = several(() if options.drop is None else options.drop)
    is_sheet = any(PLANNED_EXPERIMENT in map(str.casefold, table.columns) for table, _ in parts)
    tables, scheme, doubtful = _conditioned(parts, options, drop)
    names = list(dict.fromkeys(name for table in tables for name in table.columns))
    check_size(sum(map(len, tables)), len(names))
    table = Table.stacked(tables, names)
    if len(tables) > 1:
        table = replace(table, name=f"{table.conditions[0].label} and {len(tables) - 1} more")
    scheme = replace(scheme, codings={n: Coding(left_out=ASK * (n in doubtful)) for n in names})
    dropped = {scheme.present_name(name) for name in drop}.difference(scheme.design.roles)
    if like is None:
        scheme = _chosen(table, _with_a_unit(table, scheme, bins, dropped), bins, dropped, tables)
    else:
        if isinstance(bins, Iterable) or bins != DEFAULT_BINS:
            raise InputError("like= brings its own cut points. Leave out bins=.")
        kept = {name: column for name, column in table.columns.items() if name not in dropped}
        table, scheme = fitted(replace(table, columns=kept), scheme, like)
        table = replace(table, columns={name: table.column(name) for name in scheme.codings})
    unused_columns = dropped | {name for name, each in scheme.codings.items() if each.left_out}
    _check_same_columns(tables, [name for name in names if name not in unused_columns])
    if like or is_sheet:
        table, scheme = only_measured(table, scheme, measured(table, scheme))
    return code_table(table, scheme, later=like is not None)


def _conditioned(
    parts: Sequence[tuple[Table, list[str]]], options: Options, drop: Sequence[str]
) -> tuple[list[Table], Scheme, set[str]]:
    """Each table wide, renamed and under its conditions, and their scheme but for its codings.

    Last come the columns that may say what was forced.
    """
    tables = [with_plain_heads(table) for table, _ in parts]
    notes = [note for _, said in parts for note in said]
    like = options.like or Scheme({})
    renamed = checked_names({} if options.rename is None else options.rename)
    renamed = {old: new for old, new in renamed.items() if old != new}
    own, design = declared(options, _headers(tables), renamed)
    design, planned = with_the_plan(replace(design, long=design.long or like.design.long), tables)
    files = [table.name for table in tables]
    for file, lines in by_file(options.leave_out, unused(files)).items():
        table = tables[place := unused(files).index(file)]
        if (gone := rows_at(table, lines, file, np.ones(len(table), np.bool_), False)).all():
            raise InputError(f"That would leave no rows of {file or 'the table'}. Keep some.")
        tables[place] = table.pruned(~gone)
        notes.append(left_out_note(lines, file))
    roles = {*filter(None, [own, design.dose, like.intervention_column, like.design.dose])}
    roles |= {*design.roles, *like.design.roles}
    for place, table in enumerate(tables):
        if design.long and table.columns.keys() >= {*design.long}:
            dropped = [*map(tidy, drop), *like.dropped]
            tables[place], said = widened(table, design.long, roles, dropped)
            notes += said
        elif not options.like:
            notes += long_question(table, roles)
    renamed = {a: b for a, b in renamed.items() if a not in (own, design.dose, *design.long)}
    for name in (name for name in renamed if name not in _headers(tables)):
        raise unknown_name("column", name, _headers(tables), "in rename")
    for table in tables:
        check_distinct(renamed.get(name, name) for name in table.columns)
    tables = [table.renamed(renamed) for table in tables]
    observed = (*like.observed, *(checked_missing(options.observed) or ()))
    scheme = Scheme({}, renamed, checked_missing(options.missing), own, (), observed)
    design = replace(design.renamed(renamed), treatments=like.design.treatments)
    for given in (each for each in (planned, options.treatments) if each not in (None, {})):
        columns = {n: c for table in tables for n, c in table.columns.items() if n not in roles}
        words = Vocabulary(replace(tables[0], columns=columns), scheme, like.renamed)
        design = design.with_treatments(checked_treatments(given, words))
    scheme = replace(scheme, design=design)
    doubtful: set[str] = set()
    if options.intervention_column is None and like.intervention_column not in _headers(tables):
        asked = [*drop, *(options.bins if isinstance(options.bins, Mapping) else ())]
        taken = {renamed.get(name, name) for name in (*map(tidy, asked), *roles)}
        taken |= {*like.variables, *like.dropped, *like.renamed}
        scheme, said, doubtful = with_its_column(tables, scheme, like, taken)
        own, notes = scheme.intervention_column, notes + said
    labels = unused(files) if len(tables) > 1 else [""]
    for place, text in enumerate(_texts(options.conditions, files)):
        tables[place], said = _under(tables[place], text, labels[place], scheme, like)
        notes += said
    unsaid = own is None and options.conditions is None and not options.like
    if unsaid and (options.treatments or options.dose) and all(t.is_untreated for t in tables):
        raise InputError(
            "Treatments and doses need the column that says what each row was given. Name it "
            "as the intervention column, or give each file's condition."
        )
    return tables, replace(scheme, notes=tuple(dict.fromkeys(notes))), doubtful


def _headers(tables: Sequence[Table]) -> dict[str, None]:
    return dict.fromkeys(name for table in tables for name in table.columns)


def _under(
    table: Table, text: str, label: str, scheme: Scheme, like: Scheme
) -> tuple[Table, list[str]]:
    """One file under its condition `text`, and what its columns add to that."""
    own, where = scheme.intervention_column, f"in the condition of {table.name or 'the rows'}"
    earlier = like.renamed
    base = Vocabulary(table, scheme, earlier).condition(text, where)
    table = replace(table, conditions=(replace(base, label=label),))
    table, notes = without_the_plan(table, scheme, earlier, bool(text) or own in table.columns)
    if own and own in table.columns:
        table, said = with_interventions(table, own, scheme, earlier)
        notes += said
    elif own is not None and table.is_untreated:
        notes.append(f"{table.name} has no column {own!r}, so its rows count as observed.")
    # If the treatments are yet to be read, `fitted` reads the doses after them.
    waits = own is None and (like.intervention_column in table.columns or UNSAID in notes)
    if (dose := scheme.design.dose) and dose in table.columns and not waits:
        table, said = with_doses(table, dose)
        notes += said
    return table, notes


def _with_a_unit(table: Table, scheme: Scheme, bins: Bins, dropped: set[str]) -> Scheme:
    """With an ID that repeats as the unit, unless the user has spoken."""
    design = scheme.design
    kept = {*map(scheme.present_name, bins)} if isinstance(bins, Mapping) else set()
    for name in kept.intersection(design.roles):
        raise InputError(f"{name!r} has no bins, since {design.roles[name]}. Give it one role.")
    if design.unit is not None:
        return scheme
    taken = {*kept, *dropped, *design.block, *(v for c in table.conditions for v in c.forced)}
    columns = {name: scheme.readings(table, name) for name in table.columns if name not in taken}
    if len(columns) < 2 or not (unit := repeating_id(columns, table.file_of_row())):
        return scheme
    return replace(scheme, design=replace(design, unit=(unit,), unit_is_guessed=True))


def _texts(conditions: Any, files: Sequence[str]) -> list[str]:
    """Each file's condition."""
    if conditions is None:
        return [""] * len(files)
    if isinstance(conditions, Mapping):
        by_place: dict[int, Any] = {}
        for key, text in conditions.items():
            by_place |= dict.fromkeys(places_named(str(key), files, "in conditions"), text)
        conditions = [by_place.get(place) for place in range(len(files))]
    texts = several(conditions)
    if len(texts) != len(files) or not all(isinstance(text, str | None) for text in texts):
        raise InputError(
            f"conditions needs one text for each of the {len(files)} tables, such as 'Mek=low', "
            f"or '' where nothing was forced, not {conditions!r}."
        )
    return [tidy(text or "") for text in texts]


def places_named(key: str, tables: Sequence[str], where: str) -> list[int]:
    """The tables that a file's name or path stands for, or a sheet's title, or `file [sheet]`."""
    name = key.replace("\\", "/").rpartition("/")[2]
    places = [k for k, table in enumerate(tables) if table == name]
    places = places or [k for k, table in enumerate(tables) if table.endswith(f" [{name}]")]
    if len(places) > 1:
        raise InputError(
            f"Several tables are named {name!r}. Give conditions as a list, or name a sheet with "
            "its file, as in 'cells.xlsx [drug]'."
        )
    places = places or [k for k, table in enumerate(tables) if table.startswith(f"{name} [")]
    if not places:
        error = unknown_name("file", name, tables, where)
        has_sheets = any(
            table.lower().endswith((".xlsx", ".xlsm", ".xls", ".ods")) for table in tables
        )
        hint = " To name a sheet here, choose every sheet (*), or several."
        raise InputError(f"{error}{hint * has_sheets}")
    return places


def _chosen(
    table: Table, scheme: Scheme, bins: Bins, dropped: set[str], parts: Sequence[Table]
) -> Scheme:
    count = DEFAULT_BINS
    if not isinstance(bins, Mapping):
        count, bins = whole_number("bins", bins, 2, limits.MAX_STATES), {}
    forced = {pair for condition in table.conditions for pair in condition.do}
    codings, notes = {}, list(scheme.notes)
    for place, name in enumerate(table.columns):
        progress.report("Coding the columns", place / len(table.columns))
        if role := scheme.design.roles.get(name):
            if name in dict(forced):
                raise InputError(f"{name!r} cannot be forced, since {role}. Give it one role.")
            codings[name] = Coding(left_out=role)
            continue
        column = scheme.readings(table, name)
        states = [part.column(name).texts for part in parts if part.column(name).declared]
        coding = Coding() if name in dropped else choose(name, column, count, not place, len(parts))
        if name in dropped:
            coding = Coding(states[0] if states else (), left_out=DROPPED)
        elif UNNAMED.fullmatch(name):
            coding = Coding(left_out=coding.left_out or "it has no name")
        elif scheme.codings[name].left_out:
            coding = scheme.codings[name]
        elif coding.left_out and any(level for each, level in forced if each == name):
            coding = Coding()
        elif coding.cuts and name not in dict(forced) and rises_throughout(column, len(parts)):
            if is_clock(name, column):
                coding = Coding(left_out="it rises from row to row, and looks like a timestamp")
            else:
                notes.append(f"{name} rises from row to row. If it is a clock or a count, drop it.")
        elif coding == Coding() and len(column.texts) > 4 * FEW:
            notes.append(f"{name} has {len(column.texts):,} labels, and each needs its own rows.")
        codings[name] = coding
    # A dial that was set to 0, 1, 2 and so on counts nothing.
    unset = {n for n, c in codings.items() if not c.left_out} - {n for n, level in forced if level}
    columns = {name: scheme.readings(table, name) for name in codings if name in unset}
    counts, said = count_columns(columns, bool(scheme.design.size or scheme.design.guide))
    codings |= {n: replace(binned(columns[n].values(), count), counts=True) for n in counts}
    notes += said
    bins = {name: each for name, each in bins.items() if scheme.present_name(name) not in dropped}
    return with_bins(table, replace(scheme, codings=codings, notes=tuple(notes)), bins)


def _check_same_columns(tables: Sequence[Table], names: Sequence[str]) -> None:
    for table in tables:
        for name in names:
            if name not in table.columns:
                raise InputError(
                    f"{table.name} lacks the column {name!r}, which another file has. "
                    "Add it, rename it if it is spelled otherwise, or drop it."
                )
