"""A menu of experiments: its checks, its text, and what its levels mean in a table's states.

    U0126: Mek = low, 200 rows, cost 5; both: Mek = low, Akt = low; control: 50 rows
    a little: treatment: trametinib, dose: 0.1, units: 4

A new line works like a semicolon. A name that holds any of these marks goes in double quotes.
"""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from csilcsl_core.errors import InputError, unknown_name
from csilcsl_core.limits import MAX_MENU
from csilcsl_core.support.chains import Chain, Grammar, Unreadable, unquoted

from .coding.binning import height
from .coding.levels import state_of
from .coding.numerals import number, number_text, plain
from .conditions import Condition
from .dataset import Dataset
from .experiment import Experiment

Menu = tuple[Experiment, ...]

EXAMPLE = "U0126: Mek = low, 200 rows, cost 5; PMA: PKC = high"
_MENU, _CELL = Grammar(links="[:=]"), Grammar(links="=")
_SIZE = re.compile(r"(\S+)\s+rows?|cost\s+(\S+)", re.I)
_LEVEL_WITH_COMMA = re.compile(r"(?<==)\s*[+-]?\d[\d.]*(?:,\d[\d.]*)+(?![^\s;,]|\s*=)")
_CURRENCY = re.compile(r"[A-Z]{0,2}[$€£¥₹]|(?<=\d)[,.][-–]|^\s*[A-Z]{3}(?=\s)|(?<=\s)[A-Z]{3}\s*$")
_DESIGN = ("treatment", "dose", "units")
_STATES_DESIGN = re.compile(rf"(?:^|[;,])\s*(?:{'|'.join(_DESIGN)})\s*:")
_NOTHING = ("observed", "none", "nothing", "-")


def checked_menu(given: Any) -> Menu:
    """Experiments, or their text, as a tuple in which each has a name of its own."""
    if isinstance(given, str):
        try:
            given = [*map(_parsed, _MENU.statements(given))]
        except Unreadable:
            raise InputError(
                f"Cannot read experiments from {given[:200]!r}. Write them like {EXAMPLE!r}, with "
                "no comma inside a number, and double quotes around a name that holds such marks."
            ) from None
    menu = tuple(given) if isinstance(given, Iterable) else (given,)
    for each in menu:
        if not isinstance(each, Experiment):
            raise InputError(
                f"experiments must be a list of Experiment, not of {type(each).__name__}. "
                "For a file, use read_menu.",
                f"experiments must be written like {EXAMPLE!r}.",
            )
    if len(menu) > MAX_MENU:
        raise InputError(f"The menu has more than {MAX_MENU:,} experiments, which is the limit.")
    for name, count in Counter(each.name for each in menu).items():
        if count > 1:
            raise InputError(f"{count} experiments are named {name!r}. Give each its own name.")
    return tuple(sorted(menu, key=repr)) if isinstance(given, set | frozenset) else menu


def menu_text(menu: Iterable[Experiment]) -> str:
    """The text that `checked_menu` reads back.

    >>> menu_text(checked_menu(EXAMPLE)) == EXAMPLE
    True
    """
    lines = []
    for each in menu:
        parts = [forces_text(each, ", "), f"{each.rows} rows" if each.rows else ""]
        parts += [f"cost {number_text(each.cost)}"] * (each.cost != 1)
        lines.append(f"{_quoted(each.name)}: {', '.join(filter(None, parts))}")
    return "; ".join(lines)


def forces_text(experiment: Experiment, between: str = "; ") -> str:
    """What an experiment forces, as in a cell of a menu."""
    parts = [
        f"{_quoted(name)} = {_quoted(level)}" if level else _quoted(name, name.isdecimal())
        for name, level in experiment.levels.items()
    ]
    design = {field: getattr(experiment, field) for field in _DESIGN}
    parts += [f"{field}: {_quoted(str(value))}" for field, value in design.items() if value]
    return between.join(parts) or _NOTHING[0]


def condition_text(experiment: Experiment) -> str:
    """The same as a cell of an intervention column. It is empty if nothing is forced."""
    return experiment.treatment or str(Condition(tuple(sorted(experiment.levels.items()))))


def from_cells(
    name: str, forces: str, rows: str, cost: str, decimal: str | None = None
) -> Experiment:
    """The experiment in one row of a menu. Any cell but `forces` may be empty.

    `decimal` is the file's decimal mark, if it is known.

    >>> from_cells("both", "Mek=low; Akt", "30", "")
    Experiment('both', do={'Mek': 'low', 'Akt': None}, rows=30, cost=1)
    """
    name = name.strip() or forces.strip()
    if not forces.strip():
        raise InputError(f"Say what {name or 'it'!r} forces. For a control, write observed.")
    levels = _LEVEL_WITH_COMMA.sub(lambda level: _plainly(level[0].strip(), decimal), forces)
    # Those who write these signs write a decimal point.
    price = _plainly(
        _CURRENCY.sub("", cost).strip(), decimal or ("." if set(cost) & set("$£¥") else None)
    )
    try:
        # Elsewhere a colon may be part of a name.
        grammar = _MENU if _STATES_DESIGN.search(levels) else _CELL
        chains = [chain for statement in grammar.statements(levels) for chain in statement]
        whole = decimal or ("." if "," in rows else ",")  # so a mark in it groups thousands
        count = plain(rows.strip(), whole) if re.search(r"[.,](?!000)\d{3}\b", rows) else None
        return _experiment(name, chains, count or _plainly(rows.strip(), decimal), price)
    except Unreadable:
        raise InputError(
            f"Cannot read what {name!r} forces from {forces!r}. Write it like Mek=low; Akt=low, "
            "with double quotes around a name that holds such marks."
        ) from None


def intended_state(data: Dataset, name: str, level: str | None) -> str | None:
    """The state that forcing to `level` gives. None: all over its range, or beyond what was seen.

    A level that can only be a slip is refused.
    """
    states = data.states[data.variables[data.index(name)]]
    if level is None or level in states:
        return level
    constant = len(states) < 2
    if constant and height(level) is not None:
        return None
    state = state_of(level, data._scheme().codings[name])
    on_one_scale = all(number(each) == number(each) for each in (level, *states)) or all(
        height(each) is not None for each in (level, *states)
    )
    if state is None and not constant and not on_one_scale:
        raise unknown_name("level", level, states, f"of {name!r}")
    return state


def check_fit(menu: Iterable[Experiment], data: Dataset) -> None:
    """Refuse an experiment whose variables or levels the rows do not have."""
    for each in menu:
        try:
            for name, level in each.levels.items():
                intended_state(data, name, level)
        except InputError as error:
            raise InputError(f"The experiment {each.name!r} cannot be run. {error}") from None


def _parsed(chains: list[Chain]) -> Experiment:
    first, *others = chains
    if first[1:2] != [":"]:
        raise Unreadable
    forces, rows, costs = list[Chain](), list[str](), list[str]()
    for chain in first[2:], *others:
        if len(chain) == 1 and (size := _SIZE.fullmatch(chain[0])):
            (rows if size[1] else costs).append(size[1] or size[2])
        elif len(chain) == 1 and chain[0].isdecimal():  # as in 3,000 rows
            raise Unreadable
        else:
            forces.append(chain)
    return _experiment(unquoted(first[0]), forces, " and ".join(rows), " and ".join(costs))


def _experiment(name: str, forces: list[Chain], rows: str, cost: str) -> Experiment:
    do: dict[str, str | None] = {}
    if len(forces) == 1 and "".join(forces[0]).casefold() in _NOTHING:
        forces = []
    design: dict[str, Any] = {}
    for chain in forces:
        if chain[0] in _DESIGN and chain[1::2] == [":"]:
            design[chain[0]] = _number(chain[2]) if chain[0] == "units" else unquoted(chain[2])
            continue
        if chain[1::2] not in ([], ["="]):
            raise Unreadable
        variable, *level = map(unquoted, chain[::2])
        if variable in do:
            raise InputError(f"{name!r} forces {variable!r} twice. Keep one.")
        do[variable] = level[0] if level else None
    return Experiment(
        name, do, _number(rows) if rows else None, _number(cost) if cost else 1, **design
    )


def _plainly(text: str, decimal: str | None) -> str:
    """A number with a decimal point and no grouping. Other text stays as it is."""
    point, comma = plain(text, "."), plain(text, ",")
    if point and comma and "," in text and not decimal:
        raise InputError(f"{text} could be a decimal or hold thousands. Write {point} or {comma}.")
    return (comma if decimal == "," else point) or point or comma or text


def _number(text: str) -> Any:
    """The number, or else the text, for `Experiment` to refuse."""
    value = number(text)
    return text if value != value else int(value) if value.is_integer() else value


def _quoted(name: str, always: bool = False) -> str:
    special = re.search(r'[:;,="\n]', name) or _SIZE.fullmatch(name) or name.casefold() in _NOTHING
    is_plain = name == name.strip() and not (special or always)
    return name if is_plain else '"' + name.replace('"', '""') + '"'
