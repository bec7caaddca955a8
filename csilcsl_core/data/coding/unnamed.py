"""A column that says what was forced, though nobody named it as the intervention column.

Forced rows that pass for observed ones make false edges sure. So the column is taken where its
cells are plain, and otherwise nothing is learned until the user has said what it is.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from csilcsl_core.errors import InputError

from .interventions import NOTHING, ONLY_ONES, Vocabulary, looks_like_interventions
from .planned import PLANNED_CONDITION, UNSAID
from .proposals import sounds_like_a_control
from .scheme import Scheme
from .table import Column, Table

ASK = "does it say what was forced? If so, name it as the intervention column."
"""Why such a column is left out, until the user has answered."""
# Under any other header, the names of columns may be what was chosen or what came first.
_MAY_SAY = re.compile(
    r"do|int|forced?|ko|kd|(intervention|perturbation|treatment|condition|knock[\W_]?(out|down))s?"
    r"|(intervened|perturbed)([\W_].*)?|intervention[\W_]?(target|node|variable)s?",
    re.I,
)


def with_its_column(
    tables: Sequence[Table], scheme: Scheme, like: Scheme, taken: Collection[str]
) -> tuple[Scheme, list[str], set[str]]:
    """The scheme with the one column that plainly says what was forced, notes, and those in doubt.

    The columns in `taken` have another role.
    """
    columns = {name: each for table in tables for name, each in table.columns.items()}
    plain, doubtful = {}, set[str]()
    if PLANNED_CONDITION in columns:
        return scheme, [], doubtful
    for name in (name for name in columns if name not in taken):
        cells = {text for table in tables for text in table.column(name).texts}
        if not _MAY_SAY.fullmatch(name) and not _sets_a_column(cells, columns):
            continue
        cells = {text for table in tables for text in table.column(name).as_text().texts}
        rest = replace(tables[0], columns={n: c for n, c in columns.items() if n != name})
        words = Vocabulary(rest, scheme, like.renamed)
        forces = {text: _forces(text, words) for text in cells}
        unknown = sorted(text for text, says in forces.items() if says is None)
        controls = [*filter(sounds_like_a_control, unknown)]
        if controls == unknown and (any(forces.values()) or looks_like_interventions(name)):
            plain[name] = controls
        elif any(forces.values()) or (looks_like_interventions(name) and _is_coded(columns[name])):
            doubtful.add(name)
    if len(plain) != 1:
        return scheme, [], doubtful.union(plain)
    ((name, controls),) = plain.items()
    note = (
        f"The column {name!r} says what was forced, so it is taken as the intervention column. If "
        "it is a variable, give it that role (intervention_column=False, --no-intervention-column)."
    )
    observed = (*scheme.observed, *controls)
    return replace(scheme, intervention_column=name, observed=observed), [note], set()


def _sets_a_column(cells: Collection[str], columns: Collection[str]) -> bool:
    return any(text.partition("=")[0].strip() in columns for text in cells if "=" in text)


def _is_coded(column: Column) -> bool:
    """Whether it is neither measured, as dissolved oxygen is, nor declared a variable."""
    values = column.values()
    return not column.declared and np.array_equal(values, np.floor(values), equal_nan=True)


def _forces(text: str, words: Vocabulary) -> bool | None:
    """Whether a cell forces anything, or None if it is no condition."""
    try:
        # A number may count the columns, or be a score.
        if text != "0" and re.fullmatch(r"[-\d.; ]*\d[\d.]*", text):
            return None
        return None if words.is_strange(text) else not words.condition(text, "").is_control
    except InputError:
        return None


def check_said(table: Table, scheme: Scheme, known: Collection[str] = ()) -> None:
    """Refuse rows of which it is not clear what they forced. The `known` columns are clear."""
    if UNSAID in scheme.notes and table.is_untreated:
        raise InputError(f"{table.name or 'The table'} has no column of conditions. {UNSAID}")
    observed = np.array([each.is_control for each in table.conditions])[table.condition_of_row]
    for name in (n for n, each in scheme.codings.items() if each.left_out == ASK):
        if name in known or name not in table.columns:
            continue
        cells = table.columns[name].as_text()
        says = np.array([*(text.casefold() not in NOTHING for text in cells.texts), False])
        for row in np.flatnonzero(says[cells.picks] & observed)[:1].tolist():
            question = (
                f"Does the column {name!r} say what was forced? It holds "
                f"{cells.texts[cells.picks[row]]!r} {table.where(row)}, which would count as "
                "observed. If so,"
            )
            raise InputError(
                f"{question} name it: intervention_column={name!r}, or --intervention-column. If "
                "not, drop it, or keep it as a variable: intervention_column=False, or "
                "--no-intervention-column.",
                f"{question} give it the role Treatment. If not, give it another role.",
            )
    # Where other numbers have come since, or the 1 has got its target, the question is answered.
    given = {each.name for each in table.conditions if not each.is_control}
    if len(given) == 1:
        for note in (note for note in scheme.notes if ONLY_ONES in note):
            if f"so {min(given)} is forced" in note:
                raise InputError(note)
