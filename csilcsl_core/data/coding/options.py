"""What the user says about a table, as `read_data` and `Dataset.from_frame` take it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from csilcsl_core.errors import InputError, unknown_name

from .binning import DEFAULT_BINS, Bins
from .corrections import LeftOut
from .design import Design
from .scheme import Scheme, same_but_for_case, several
from .table import tidy

Conditions = str | Sequence[str | None] | Mapping[str, str | None] | None
Missing = str | Iterable[str | float] | None
Observed = str | Iterable[str | float] | None
Treatments = Mapping[str, str | None] | None
InterventionColumn = str | Literal[False] | None
Columns = str | Sequence[str] | Literal[False] | None


@dataclass(frozen=True, kw_only=True)
class Options:
    intervention_column: InterventionColumn = None
    conditions: Conditions = None
    missing: Missing = None
    bins: Bins = DEFAULT_BINS
    rename: Mapping[str, str] | None = None
    drop: str | Iterable[str] = ()
    like: Scheme | None = None
    observed: Observed = None
    treatments: Treatments = None
    dose: str | None = None
    unit: Columns = None
    block: Columns = None
    long: Sequence[str] | None = None
    leave_out: LeftOut = None
    size: str | None = None
    guide: str | None = None


def column_named(
    kind: str, given: Any, columns: Collection[str], renamed: Mapping[str, str]
) -> str:
    """The header of a column that is given by that or by its new name."""
    name = tidy(given)
    name = same_but_for_case(next((a for a, b in renamed.items() if b == name), name), columns)
    if name not in columns:
        raise unknown_name(f"{kind} column", given, columns)
    return name


def declared(
    options: Options, columns: Collection[str], renamed: Mapping[str, str]
) -> tuple[str | None, Design]:
    """The intervention column and the design, in the files' own headers. Treatments come later."""

    def named(kind: str, given: Any) -> tuple[str, ...]:
        names = [] if given is None or given is False or given == "" else several(given)
        return tuple(dict.fromkeys(column_named(kind, name, columns, renamed) for name in names))

    roles = {
        "intervention": named("intervention", options.intervention_column),
        "dose": named("dose", options.dose),
        "unit": named("unit", options.unit),
        "block": named("block", options.block),
        "long table's": named("long table's", options.long),
        "size": named("size", options.size),
        "guide": named("guide", options.guide),
    }
    own, dose, unit, block, long, size, guide = roles.values()
    if len(own) > 1 or len(dose) > 1:
        raise InputError("Name one intervention column, and one column of doses at most.")
    if len(size) > 1 or len(guide) > 1:
        raise InputError("Name one column of sizes, and one of guides at most.")
    if len(long) != 2 and options.long:
        raise InputError(
            "long takes two columns, that of the names and that of the values, as in "
            f"long=('readout', 'value'), not {options.long!r}.",
            "A table with one row for each reading needs one column of names and one of values.",
        )
    role_of: dict[str, str] = {}
    for role, names in roles.items():
        for name in names:
            # A plate can be the block, and also tell one plate's well A1 from another's.
            if {role_of.setdefault(name, role), role} not in ({role}, {"unit", "block"}):
                raise InputError(
                    f"{name!r} is both the {role_of[name]} column and the {role} column. "
                    "Give it one role."
                )
    design = Design((), next(iter(dose), None), None if options.unit is None else unit, block, long)
    design = replace(design, size=next(iter(size), None), guide=next(iter(guide), None))
    return next(iter(own), None), design
