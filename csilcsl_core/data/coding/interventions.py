"""From an intervention column to each row's condition."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from csilcsl_core.data.conditions import Condition, parse_condition, together
from csilcsl_core.errors import InputError, unknown_name

from .columns import choose
from .numerals import NARROW
from .scheme import Scheme, same_but_for_case
from .table import Table, tidy
from .wording import counted, listed

NOTHING = {"0", "none", "observed", "-", "na", "n/a", "nan", "<na>"}
UNKNOWN = "?"
"""A target that is unknown or unmeasured, where only text can say so."""
ONLY_ONES = "Was that meant?"
UNNAMED = re.compile(r"Unnamed: \d+")


def looks_like_interventions(name: str) -> bool:
    return name.casefold() in ("do", "int", "intervention", "interventions")


class Vocabulary:
    """What a cell may name: a control, a treatment, or a column by any of its names."""

    def __init__(self, table: Table, scheme: Scheme, earlier: Mapping[str, str] | None = None):
        """`earlier` holds the renames that the table has yet to undergo."""
        self._texts = {name: column.texts for name, column in table.columns.items()}
        earlier = earlier or {}
        names = {**earlier, **{new: old for old, new in earlier.items()}, **scheme.renamed}
        self._other_names = {a: b for a, b in names.items() if b in self._texts}
        self._known = {a: self._texts[b] for a, b in self._other_names.items()} | self._texts
        own = {a: b for a, b in self._other_names.items() if a not in self._texts}
        given = [Condition(treatment=label) for label in scheme.observed]
        given += [each.renamed(own) for each in scheme.design.treatments]
        self._given = {each.treatment: each for each in given}
        self._folded = {name.casefold(): each for name, each in self._given.items()}

    def named(self, text: str) -> Condition | None:
        """The control or treatment of this name. A column of that very name outranks a near one."""
        near = self._folded.get(text.casefold())
        return self._given.get(text) or (None if text in self._texts and near and near.do else near)

    def is_strange(self, text: str) -> bool:
        """Whether `text` is one word that names nothing. It spares seeking the nearest name."""
        if re.search("[+;=]", text) or text.casefold() in ("", *NOTHING) or self.named(text):
            return False
        return text not in self._known and not _respellings(text, self._known, self._texts)

    def condition(self, text: str, where: str) -> Condition:
        """What a cell says. `A+B` names two, unless that is itself a name."""
        if found := self.named(text):
            return found
        if text not in self._known and text.casefold() in NOTHING:
            return Condition()
        if not self._is_whole(text) and (parts := self._parts(text, where)):
            return together(parts, where)
        try:
            return self.forcing(text, where)
        except InputError:
            pieces = [piece.strip() for piece in re.split("[+;]", text)]
            names = [piece for piece in pieces if piece and not self._parts(piece, where, 1)]
            if len(names) != 1 or "=" in names[0]:
                raise
            raise self._unknown(names[0], text, where) from None

    def forcing(self, text: str, where: str) -> Condition:
        """The variables that `text` names, with their levels."""
        respelt = {} if text in self._known else _respellings(text, self._known, self._texts)
        known = self._known | {typed: self._texts[name] for typed, name in respelt.items()}
        names = {a: b for a, b in (self._other_names | respelt).items() if a not in self._texts}
        return parse_condition(text, known if respelt else self._known, where).renamed(names)

    def _is_whole(self, text: str) -> bool:
        name, _, level = map(str.strip, text.partition("="))
        return text in self._known or level in self._known.get(name, ())

    def _parts(self, text: str, where: str, fewest: int = 2) -> list[Condition]:
        """The names in `text`, if all are known. A name may itself hold a plus, as CD4+ does."""
        marks = "[+;]" if self._given else "[+]"
        ends = [*(mark.start() for mark in re.finditer(marks, text)), len(text)][:50]
        start, parts = 0, []
        if len(ends) < fewest:
            return []
        while start < len(text):
            pieces = {end: text[start:end].strip() for end in ends if end > start}
            whole = [end for end, x in pieces.items() if self.named(x) or self._is_whole(x)]
            if not pieces or not (piece := pieces[end := max(whole, default=min(pieces))]):
                return []
            try:
                parts.append(self.named(piece) or self.forcing(piece, where))
            except InputError:
                return []
            start = end + 1
        return parts if len(parts) >= fewest else []

    def _unknown(self, name: str, cell: str, where: str) -> InputError:
        kind = "treatment or variable" if len(self._given) > 1 else "forced variable"
        where = where if name == cell else f"of {cell!r} {where}"
        error = unknown_name(kind, name, [*self._known, *self._given], where)
        return InputError(
            f"{error} If {name!r} is a treatment, say what it forces: "
            f"treatments={{{name!r}: 'a variable'}}, or treatments={{{name!r}: None}} if its "
            f"target is unknown or was not measured (--treatment {name!r} '?'). If it means "
            f"that nothing was forced, declare it as observed: observed={name!r}, or --observed "
            f"{name!r}.",
            f"{error} If {name!r} is a treatment, give it a target under Treatments, or ? if that "
            "is unknown or was not measured. If it means that nothing was forced, write control.",
        )


def checked_treatments(given: Any, words: Vocabulary) -> tuple[Condition, ...]:
    """What each of the user's names forces."""
    if not isinstance(given, Mapping) or not all(
        tidy(name) and isinstance(target, str | None) for name, target in given.items()
    ):
        raise InputError(
            "treatments must map each name to what it forces, as in {'U0126': 'Mek=low'}, or to "
            f"None if its target is unknown or unmeasured, not {given!r}."
        )
    found = []
    for name, target in ((tidy(name), target) for name, target in given.items()):
        where = f"as the target of {name!r}"
        if target is None or tidy(target) == UNKNOWN:
            found.append(Condition(treatment=name, untargeted=True))
            continue
        try:
            found.append(replace(words.condition(tidy(target), where), treatment=name))
        except InputError as error:
            cause = str(error).partition(f" If {tidy(target)!r} is a treatment")[0]
            raise InputError(
                f"{cause} If the target was not measured, give None in its place.",
                f"{cause} If the target was not measured, write ? in its place.",
            ) from None
    return tuple(found)


def _respellings(text: str, known: Collection[str], columns: Collection[str]) -> dict[str, str]:
    """The column that each unknown name in `text` stands for, but for its case or width."""
    typed = (piece.partition("=")[0].strip() for piece in text.split(";"))
    found = {x: same_but_for_case(x.translate(NARROW), columns) for x in typed if x not in known}
    return {name: column for name, column in found.items() if column in columns}


def with_interventions(
    table: Table, name: str, scheme: Scheme, earlier: Mapping[str, str] | None = None
) -> tuple[Table, list[str]]:
    """The table with its column `name` turned into conditions, and notes."""
    cells = table.columns[name].as_text()
    rest = replace(table, columns={n: c for n, c in table.columns.items() if n != name})
    words = Vocabulary(rest, scheme, earlier)

    def plainly(text: str) -> str:
        return text if text in rest.columns else re.sub(r"^(\d+)\.0+$", r"\1", text)

    texts = ["" if words.named(text) else text for text in map(plainly, cells.texts)]
    by_number = not any(text.isdecimal() and text in rest.columns for text in texts)
    # Among treatments that go by numbers, a stray number is a slip and no column.
    by_number &= not any(each.treatment.isdecimal() for each in scheme.design.treatments)
    numbered: dict[int, str] = {}

    def read(base: Condition, text: str, where: str) -> Condition:
        text = plainly(text)
        if by_number and not words.named(text) and re.fullmatch(r"\d{1,9}(\s*;\s*\d{1,9})*", text):
            places = [place for place in map(int, text.split(";")) if place]
            for place in set(places).difference(numbered):
                numbered[place] = _column_at(place, table, name, where)
            return together([base, *(Condition(((numbered[k], None),)) for k in places)], where)
        return together([base, words.condition(text, where)], where)

    rest = table.split_by(name, read)
    meanings = listed((f"{place} is {numbered[place]}" for place in sorted(numbered)), 30)
    notes = [f"The numbers in {name} count the columns from 1: {meanings}."] * bool(numbered)
    if [*numbered] == [1] and {text.casefold() for text in texts} <= {"", "1", *NOTHING}:
        forced = np.isin(cells.picks, texts.index("1")).sum()
        rows = "every row" if forced == len(table) else counted(forced, "row")
        notes = [
            f"The 1 in {name} counts as the first column, so {numbered[1]} is forced in {rows}. "
            f"{ONLY_ONES} If so, or if it only marks treated rows, give the treatment 1 its target "
            f"(treatments={{'1': {numbered[1]!r}}}, --treatment)."
        ]
    return rest, notes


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
