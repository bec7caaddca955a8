"""From an intervention column to each row's condition."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from csilcsl_core.data.conditions import Condition, parse_condition, pooled
from csilcsl_core.errors import InputError

from .columns import choose
from .numerals import NARROW
from .scheme import same_but_for_case
from .table import Table
from .wording import counted, listed

_NOTHING = {"0", "none", "observed", "-", "na", "n/a", "nan", "<na>"}
UNNAMED = re.compile(r"Unnamed: \d+")


def looks_like_interventions(name: str) -> bool:
    return name.casefold() in ("do", "int", "intervention", "interventions")


def forcing(
    text: str,
    table: Table,
    other_names: Mapping[str, str],
    where: str,
    observed: Sequence[str] = (),
) -> Condition:
    """The condition in `text`, which may call a column by one of its `other_names`."""
    if _among(text, observed):
        return Condition()
    texts = {name: column.texts for name, column in table.columns.items()}
    known = {other: texts[name] for other, name in other_names.items() if name in texts} | texts
    if text not in known and text.casefold() in _NOTHING:
        return Condition()
    if text not in known:
        respelt = _respellings(text, known, texts)
        other_names = {**other_names, **respelt}
        known |= {typed: known[name] for typed, name in respelt.items()}
    try:
        do = parse_condition(text, known, where).do
    except InputError as error:
        if "=" in text or ";" in text:
            raise
        advice = f"{error} If {text!r} means that nothing was forced,"
        raise InputError(
            f"{advice} declare it as observed: observed={text!r}, or --observed {text!r}.",
            f"{advice} add it to the labels for observed.",
        ) from None
    present = {name if name in texts else other_names[name]: state for name, state in do}
    return Condition(tuple(sorted(present.items())))


def _respellings(text: str, known: Collection[str], columns: Collection[str]) -> dict[str, str]:
    """The column that each unknown name in `text` stands for, but for its case or width."""
    typed = (piece.partition("=")[0].strip() for piece in text.split(";"))
    found = {x: same_but_for_case(x.translate(NARROW), columns) for x in typed if x not in known}
    return {name: column for name, column in found.items() if column in columns}


def _among(text: str, labels: Sequence[str]) -> bool:
    return text.casefold() in map(str.casefold, labels)


def with_interventions(
    table: Table, name: str, other_names: Mapping[str, str], observed: Sequence[str] = ()
) -> tuple[Table, list[str]]:
    """The table with its column `name` turned into conditions, and notes."""
    cells = table.columns[name].as_text()
    rest = replace(table, columns={n: c for n, c in table.columns.items() if n != name})
    texts = [re.sub(r"^(\d+)\.0+$", r"\1", t) if t not in rest.columns else t for t in cells.texts]
    texts = ["" if _among(text, observed) else text for text in texts]
    by_number = not any(text.isdecimal() and text in rest.columns for text in texts)
    width = len(cells.texts) + 1
    pairs, first_rows, of_row = np.unique(
        table.condition_of_row.astype(np.int64) * width + cells.picks + 1, True, True
    )
    order = np.argsort(first_rows)
    numbered: dict[int, str] = {}
    conditions = []
    for pair, row in zip(pairs[order].tolist(), first_rows[order].tolist(), strict=True):
        base, where = table.conditions[pair // width], table.where(row)
        text = texts[pair % width - 1] if pair % width else ""
        if by_number and re.fullmatch(r"\d{1,9}(\s*;\s*\d{1,9})*", text):
            places = [place for place in map(int, text.split(";")) if place]
            for place in set(places).difference(numbered):
                numbered[place] = _column_at(place, table, name, where)
            do: dict[str, str | None] = {numbered[place]: None for place in places}
        else:
            do = dict(forcing(text, rest, other_names, where).do)
        for forced, level in base.do:
            if level and do.get(forced) not in (None, level):
                raise InputError(
                    f"{text!r} {where} contradicts the condition {base}. Correct one of them."
                )
            do[forced] = do.get(forced) or level
        conditions.append(Condition(tuple(sorted(do.items())), base.label))
    distinct, condition_of_row = pooled([(conditions, np.argsort(order)[of_row])])
    meanings = listed((f"{place} is {numbered[place]}" for place in sorted(numbered)), 30)
    notes = [f"The numbers in {name} count the columns from 1: {meanings}."] * bool(numbered)
    if [*numbered] == [1] and {text.casefold() for text in texts} <= {"", "1", *_NOTHING}:
        forced = np.isin(cells.picks, texts.index("1")).sum()
        rows = "every row" if forced == len(table) else counted(forced, "row")
        notes = [
            f"The 1 in {name} counts as the first column, so {numbered[1]} is forced in {rows}. "
            "Was that meant? If it only marks treated rows, write what was forced in its place, or "
            "give that as the file's condition."
        ]
    return replace(rest, conditions=distinct, condition_of_row=condition_of_row), notes


def _column_at(place: int, table: Table, own: str, where: str) -> str:
    names = [name for name in table.columns if not UNNAMED.fullmatch(name)]
    if place > len(names) or names[place - 1] == own:
        raise InputError(
            f"{own} is {place} {where}, but column {place} is no measurement. Use 0 for none, "
            "and the forced variable's name or its column's number, counted from 1."
        )
    first = names[0]
    if first == own or "ID" in choose(first, table.columns[first], 3, first=True).left_out:
        raise InputError(
            f"{own} is {place} {where}, which could count the columns with or without {first!r}. "
            f"Write the forced variables' names, or move {first!r} to the end."
        )
    return names[place - 1]
