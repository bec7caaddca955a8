"""The flags that say how to read a user's tables."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import csilcsl_core as cl
from csilcsl_core.data import (
    Sheet,
    names_several,
    parse_header,
    places_named,
    sheets_of,
    units_question,
    without_repeats,
)
from csilcsl_core.errors import unknown_name

_SINGLE = {
    "intervention-column": ("C", "The column that says what each row forced."),
    "dose": ("C", "The column that says how much of its treatment each row got."),
    "guide": ("C", "In a screen, the column that names each cell's guide."),
    "size": ("C", "The column of what each row's counts are out of, if not their total."),
    "layer": ("NAME", "In an .h5ad file, the layer to read, or X or raw. By default, the counts."),
    "sep": ("MARK", "The mark between cells, such as ';' or tab, in place of the guess."),
    "header": ("N", "The number of rows above the names, or none if there are no names."),
    "encoding": ("NAME", "The encoding of text files, such as cp1252, if it is not UTF-8."),
}
_REPEATABLE: dict[str, dict[str, Any]] = {
    "observed": {
        "metavar": "LABEL",
        "help": "A label that means that nothing was forced, such as control.",
    },
    "treatment": {
        "nargs": 2,
        "metavar": ("NAME", "DO"),
        "help": "What one of your own names forces, such as: --treatment U0126 Mek=low. Write '?' "
        "for a target that is unknown or was not measured.",
    },
    "unit": {
        "metavar": "C",
        "help": "A column that names a row's animal, sample or user. By default, an ID that "
        "repeats.",
    },
    "block": {"metavar": "C", "help": "A column that names a row's day, plate or site."},
    "leave-out": {
        "nargs": 2,
        "metavar": ("FILE", "ROW"),
        "help": "Skip a row, by its number in the file.",
    },
    "sheet": {
        "metavar": "NAME",
        "help": "The sheet to read from each workbook. With several, or '*' for all, each is a "
        "condition of its own.",
    },
    "condition": {
        "nargs": 2,
        "metavar": ("FILE", "DO"),
        "help": "What was forced in a whole file or sheet, such as: --condition u0126.csv Mek=low.",
    },
    "bins": {
        "metavar": "BINS",
        "help": "For real values, a number of quantile bins (default 3). For one column: Erk=4, "
        "cut points such as Erk=1.5,10 or Erk=10.0, or Erk=none for one state per value.",
    },
    "missing": {
        "metavar": "TEXT",
        "help": "A cell that means no value, in place of NA, NaN and ?.",
    },
    "rename": {"nargs": 2, "metavar": ("OLD", "NEW"), "help": "Give a column another name."},
    "drop": {"metavar": "COLUMN", "help": "Leave a column out."},
}
_DESIGN = ("intervention-column", "condition", "observed", "treatment", "dose", "block", "unit")


def add(parser: argparse.ArgumentParser) -> None:
    design = parser.add_argument_group("how the experiment was run")
    group = parser.add_argument_group("reading the tables")
    for name in dict.fromkeys([*_DESIGN, *_SINGLE, *_REPEATABLE]):
        own = design if name in _DESIGN else group
        if name in _SINGLE:
            metavar, text = _SINGLE[name]
            own.add_argument(f"--{name}", metavar=metavar, help=text)
        else:
            action = own.add_argument(f"--{name}", action="append", **_REPEATABLE[name])
            action.help = f"{action.help} Repeatable."
    design.add_argument(
        "--no-intervention-column",
        action="store_const",
        const=False,
        dest="intervention_column",
        help="Take no column as saying what was forced, even one called do.",
    )
    design.add_argument(
        "--no-unit",
        action="store_true",
        default=None,
        help="Take the rows as independent, even if an ID repeats.",
    )
    group.add_argument(
        "--long",
        nargs=2,
        metavar=("NAMES", "VALUES"),
        help="For a table with one row for each reading: its columns of names and of values.",
    )
    group.add_argument(
        "--remove",
        action="append",
        metavar="FILE",
        help="Take a file out of a saved study. With no new table, --condition, --treatment and "
        "--leave-out correct the study's own files too. Repeatable.",
    )
    group.add_argument(
        "--same-units",
        action="store_true",
        default=None,
        help="Take a file even if its values seem to be in other units than the rest.",
    )


def read(
    options: argparse.Namespace, files: Sequence[str], like: cl.Dataset | None = None
) -> cl.Dataset:
    """The files as one dataset, less repeated rows. With `like`, they take its bins."""
    for place, path in enumerate(files):
        if any(same_file(path, other) for other in files[:place]):
            raise cl.InputError(f"{path!r} is given twice, which would double its rows. Drop one.")
    if options.remove:
        raise cl.InputError("--remove applies to a saved study. Give that alone, with no table.")
    if options.unit and options.no_unit:
        raise cl.InputError("--unit and --no-unit contradict each other. Drop one.")
    overall, by_column = _typed_bins(options) if like is None else (None, {})
    sheet = options.sheet[0] if len(options.sheet or ()) == 1 else options.sheet
    tables: list[tuple[str, Any]] = [(path, path) for path in files]
    if names_several(sheet):
        tables = [(path, table) for path in files for table in sheets_of(path, sheet)]
        sheet = None
    data = cl.read_data(
        [table for _, table in tables],
        options.intervention_column,
        conditions=_conditions(options.condition or (), tables),
        missing=options.missing,
        rename=dict(options.rename or ()),
        drop=options.drop or (),
        like=like,
        repeats=True,  # They are left out below, with those of the saved study.
        same_units=True,
        sheet=sheet,
        observed=options.observed,
        sep=options.sep,
        header=parse_header(options.header or ""),
        encoding=options.encoding,
        treatments=dict(options.treatment) if options.treatment else None,
        dose=options.dose,
        guide=options.guide,
        size=options.size,
        layer=options.layer,
        unit=False if options.no_unit else options.unit,
        block=options.block,
        long=options.long,
        leave_out=_left_out(options),
        **({} if overall is None else {"bins": overall}),
    )
    data = without_repeats(data, like)
    if not options.same_units and (doubt := units_question(data, like)):
        raise cl.InputError(f"{doubt} If not, give --same-units.")
    return data.rebin(by_column) if by_column else data


def bins(options: argparse.Namespace, data: cl.Dataset) -> dict[str, Any] | None:
    """What `--bins` asks of rows that are already read, or None if it was not given."""
    overall, by_column = _typed_bins(options)
    if overall is None:
        return by_column or None
    return dict.fromkeys(data.describe().query("kind == 'binned'").column, overall) | by_column


def corrected(options: argparse.Namespace, study: cl.Study) -> cl.Study:
    """With no table to read, some flags mend the study's own rows. The others are refused."""
    mending = ("condition", "treatment", "leave-out", "remove")
    given = [
        name
        for name in (*_SINGLE, *_REPEATABLE, "same-units", "no-unit", "long", "remove")
        if name != "bins" and getattr(options, name.replace("-", "_")) is not None
    ]
    for name in (name for name in given if name not in mending):
        raise cl.InputError(f"--{name} applies to new tables. Give some after the saved study.")
    if not given:
        return study
    return study.correct(
        {Path(file).name: do for file, do in options.condition or ()},
        treatments=dict(options.treatment or ()),
        remove=[Path(file).name for file in options.remove or ()],
        leave_out=_left_out(options),
    )


def _left_out(options: argparse.Namespace) -> dict[str, list[Any]]:
    rows: dict[str, list[Any]] = {}
    for file, row in options.leave_out or ():
        rows.setdefault(Path(file).name, []).append(int(row) if row.isdecimal() else row)
    return rows


def same_file(first: str, second: str) -> bool:
    try:
        return Path(first).samefile(second)
    except (OSError, ValueError):
        return False


def _conditions(typed: Sequence[Sequence[str]], tables: Sequence[tuple[str, Any]]) -> list[str]:
    """What each table forced. A table is its file's path, and the sheet or that path again."""
    names = [table.name if isinstance(table, Sheet) else Path(path).name for path, table in tables]
    forced: list[list[str]] = [[] for _ in tables]
    for name, do in typed:
        places = [k for k, (path, _) in enumerate(tables) if path == name or same_file(path, name)]
        if not places and names.count(name) > 1:
            raise cl.InputError(f"Several files are named {name!r}. Give --condition its path.")
        if not places and Path(name).name != name:
            raise unknown_name("file", name, [path for path, _ in tables], "in --condition")
        for place in places or places_named(name, names, "in --condition"):
            forced[place].append(do)
    return [";".join(each) for each in forced]


def _typed_bins(options: argparse.Namespace) -> tuple[int | None, dict[str, Any]]:
    """The number for all real columns, if one was given, and the bins of single columns."""
    overall = None
    by_column: dict[str, Any] = {}
    for text in options.bins or ():
        name, _, value = text.rpartition("=")
        try:
            if not name:
                overall = int(value)
            elif value.strip().lower() == "none":
                by_column[name] = None
            elif value.strip().isdigit():
                by_column[name] = int(value)
            else:
                by_column[name] = [float(cut) for cut in value.split(",")]
        except ValueError:
            raise cl.InputError(
                f"Cannot read --bins {text!r}. Write a number such as 4, or for one column "
                "Erk=4, Erk=1.5,10 or Erk=none."
            ) from None
    return overall, by_column
