"""Fitting a later batch to the scheme of the rows so far."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from csilcsl_core.errors import InputError, unknown_name

from .columns import Coding
from .design import Design
from .doses import with_doses
from .interventions import with_interventions
from .long import QUESTION, widened
from .planned import UNSAID
from .scheme import Scheme, same_but_for_case
from .table import Table
from .unnamed import check_said
from .wording import counted, listed, quoted


def fitted(table: Table, own: Scheme, scheme: Scheme) -> tuple[Table, Scheme]:
    """A batch that was read under its `own` scheme, with the names and codings of `scheme`."""
    notes = list(own.notes)
    scheme = replace(scheme, observed=tuple(dict.fromkeys(scheme.observed + own.observed)))
    design = scheme.design
    if design.long and table.columns.keys() >= {*design.long}:
        roles = {scheme.intervention_column or "", design.dose or "", *design.roles}
        table, said = widened(table, design.long, roles, scheme.dropped)
        notes = [note for note in notes if not note.startswith(QUESTION)] + said
    names = _renames(table, own, scheme)
    scheme = _with_treatments(scheme, own.design.renamed(names))
    if names:
        table = table.renamed(names)
        pairs = listed(f"{old} to {new}" for old, new in names.items())
        notes.append(f"In the new rows too, renamed {pairs}.")
    strangers = [name for name in table.columns if name not in scheme.codings]
    absent = [name for name in scheme.codings if name not in table.columns]
    if names := {a: b for b in absent if (a := same_but_for_case(b, strangers)) != b}:
        table = table.renamed(names)
        notes.append(f"In the new rows, {listed(f'{a} counts as {b}' for a, b in names.items())}.")
    column = same_but_for_case(scheme.intervention_column or "", strangers)
    if own.intervention_column is None and column in table.columns and column in strangers:
        table, said = with_interventions(table, column, scheme)
        notes = [note for note in notes if note != UNSAID] + said
    if UNSAID in notes:
        raise InputError(f"{table.name or 'The batch'} has no column of conditions. {UNSAID}")
    dose = same_but_for_case(own.design.dose or scheme.design.dose or "", strangers)
    if dose in table.columns and dose in strangers:
        table, said = with_doses(table, dose)
        notes += said
    table, scheme, said = _grouped(table, own.design.renamed(names), scheme)
    notes += said
    extra = [name for name in table.columns if name not in scheme.codings]
    if lacking := [name for name in scheme.variables if name not in table.columns]:
        nearest = str(unknown_name("", lacking[0], extra)).partition("Did you mean ")[2]
        way_out = f"Is it {nearest} Rename it" if nearest else "Add it"
        raise InputError(
            f"The new rows lack the column{'s' * (len(lacking) > 1)} {quoted(lacking)}. "
            f"{way_out} and try again."
        )
    check_said(table, replace(own, notes=()), [*scheme.variables, *scheme.dropped])
    if extra:
        notes.append(f"Left out of the new rows, since the earlier ones lack it: {quoted(extra)}.")
    if own.missing:
        columns = {name: column.without(own.missing) for name, column in table.columns.items()}
        table = replace(table, columns=columns)
    column_so_far = scheme.intervention_column or own.intervention_column
    return table, replace(scheme, notes=tuple(notes), intervention_column=column_so_far)


def _with_treatments(scheme: Scheme, own: Design) -> Scheme:
    """With a batch's new treatments, and its columns of doses and readings if there were none."""
    design = scheme.design
    known = {each.treatment: each for each in design.treatments}
    new = [each.renamed(scheme.renamed) for each in own.treatments if each.treatment not in known]
    for each in (each for each in own.treatments if each.treatment in known):
        if (old := known[each.treatment]) not in (each, each.renamed(scheme.renamed)):
            now, before = (str(x) or "no known variable" for x in (each, old))
            raise InputError(
                f"The new rows say that {each.treatment!r} forces {now}, and the earlier ones "
                f"{before}. Correct one of them, or give the treatment another name."
            )
    design = replace(design, dose=design.dose or own.dose, long=design.long or own.long)
    return replace(scheme, design=design.with_treatments(new))


def _grouped(table: Table, own: Design, scheme: Scheme) -> tuple[Table, Scheme, list[str]]:
    """The batch with the earlier columns of units and blocks, or the scheme with the batch's."""
    design, notes = scheme.design, []
    variables = set(scheme.variables)
    for role, lacking in ("unit", "each is a unit of its own"), ("block", "they are one block"):
        earlier = getattr(design, role)
        new = tuple(name for name in getattr(own, role) or () if name in table.columns)
        guessed = role == "unit" and own.unit_is_guessed
        if earlier and not table.columns.keys() >= {*earlier}:
            if len(new) == len(earlier) and not variables.intersection(new):
                table = table.renamed(dict(zip(new, earlier, strict=True)))
                notes.append(f"In the new rows, {listed(new)} counts as {listed(earlier)}.")
            elif not table.columns.keys() & {*earlier}:
                notes.append(
                    f"The new rows lack the {role} column {quoted(earlier)}, so {lacking}."
                )
        elif new and not earlier and not (guessed and (earlier == () or variables & {*new})):
            for name in variables.intersection(new):
                raise InputError(
                    f"{name!r} is the {role} of the new rows, but a variable in the earlier ones. "
                    "Give it the same role in both."
                )
            design = replace(design, unit_is_guessed=design.unit_is_guessed or guessed)
            design = replace(design, unit=new) if role == "unit" else replace(design, block=new)
    codings = {**scheme.codings, **{n: Coding(left_out=why) for n, why in design.roles.items()}}
    return table, replace(scheme, codings=codings, design=design), notes


def _renames(table: Table, own: Scheme, scheme: Scheme) -> dict[str, str]:
    """The earlier renames that this batch has yet to undergo."""
    done = set(own.renamed.values())
    names = {a: b for a, b in scheme.renamed.items() if a in table.columns and a not in done}
    after = [names.get(name, name) for name in table.columns]
    # Where names were swapped, both readings fit: only `to_frame` gives the present names.
    as_they_are = all(name in table.columns for name in scheme.variables) and (
        not set(after).issuperset(scheme.variables)
        or all(table.columns[name].declared for name in names)
    )
    if as_they_are or len(set(after)) < len(after):
        return {a: b for a, b in names.items() if b not in table.columns and not as_they_are}
    return names


def shared_names(table: Table, scheme: Scheme, start: int) -> tuple[str, ...]:
    """Notes on the units and blocks that the rows from `start` on share with those before."""
    notes = []
    for role, codes in ("unit", scheme.units(table)), ("block", scheme.blocks(table)):
        if codes is not None and (count := len(np.intersect1d(codes[:start], codes[start:]))):
            notes.append(
                f"The new rows name {counted(count, role)} that earlier rows name too. The same "
                f"name is the same {role}: if they are new ones, give them new names."
            )
    return tuple(notes)


def labelled(table: Table, taken: Collection[str]) -> Table:
    """A batch whose conditions have labels that no earlier rows have."""
    old = list(dict.fromkeys(condition.label for condition in table.conditions))
    default = table.name or f"batch {len(set(taken)) + 1}"
    new = dict(zip(old, unused([label or default for label in old], taken), strict=True))
    conditions = tuple(replace(each, label=new[each.label]) for each in table.conditions)
    return replace(table, conditions=conditions)


def unused(labels: Sequence[str], taken: Collection[str] = ()) -> list[str]:
    """
    >>> unused(["a.csv", "a.csv"])
    ['a.csv', 'a.csv (2)']
    """
    found: list[str] = []
    for label in labels:
        candidate, copy = label, 1
        while candidate in taken or candidate in found:
            copy += 1
            candidate = f"{label} ({copy})"
        found.append(candidate)
    return found
