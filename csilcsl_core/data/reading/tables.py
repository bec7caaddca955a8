"""Reading tables of measurements. The content chooses the format, not the file's name."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from pathlib import Path, PurePath
from typing import IO, Any

from csilcsl_core import limits
from csilcsl_core.data.coding.binning import DEFAULT_BINS, Bins
from csilcsl_core.data.coding.corrections import LeftOut
from csilcsl_core.data.coding.intake import checked_missing, take_in
from csilcsl_core.data.coding.options import (
    Columns,
    Conditions,
    InterventionColumn,
    Missing,
    Observed,
    Options,
    Treatments,
)
from csilcsl_core.data.coding.proposals import proposed_roles, screen_roles
from csilcsl_core.data.coding.scheme import DEFAULT_MISSING, several
from csilcsl_core.data.coding.table import Column, tidy
from csilcsl_core.data.dataset import Dataset, scheme_of, units_question, without_repeats
from csilcsl_core.data.screen import Screen
from csilcsl_core.errors import InputError
from csilcsl_core.support.text import decode

from .annotated import matrices, read_h5ad
from .delimited import read_text
from .dialect import Dialect, Header
from .h5ad import is_h5ad, opened_h5ad
from .layout import Parsed
from .workbooks import EVERY_SHEET, Workbook, is_workbook, read_workbook

File = str | os.PathLike[str] | IO[bytes]
Sheets = str | int | Sequence[str | int] | None


@dataclass(frozen=True)
class Sheet:
    """One sheet of a workbook, which `read_data` takes as a file of its own."""

    workbook: str
    content: bytes
    title: str

    @property
    def name(self) -> str:
        return f"{self.workbook} [{self.title}]"


def read_data(
    source: File | Sequence[File | Sheet],
    intervention_column: InterventionColumn = None,
    *,
    conditions: Conditions = None,
    missing: Missing = None,
    bins: Bins = DEFAULT_BINS,
    rename: Mapping[str, str] | None = None,
    drop: str | Iterable[str] = (),
    like: Dataset | None = None,
    repeats: bool = False,
    same_units: bool = False,
    sheet: Sheets = None,
    observed: Observed = None,
    sep: str | None = None,
    header: Header = "auto",
    encoding: str | None = None,
    treatments: Treatments = None,
    dose: str | None = None,
    unit: Columns = None,
    block: Columns = None,
    long: Sequence[str] | None = None,
    leave_out: LeftOut = None,
    size: str | None = None,
    guide: str | None = None,
    layer: str | None = None,
) -> Dataset:
    """Read CSV, TSV, .xlsx, .xls, .ods or .h5ad files as one `Dataset`.

    Parameters
    ----------
    source : path, open binary file, or list of them
        Each file is a condition of its own.
    intervention_column : str or False, optional
        The column that says what each row forced, such as `Mek=low`, `Mek` or nothing. By default,
        one that plainly does, under a name such as `do`. False if none does, whatever it seems.
    conditions : str, list or mapping, optional
        What each whole file forced, such as "Mek=low" or "", as a list or by the name of a file
        or a sheet.
    missing : list, optional
        The cells that mean no value, in place of NA, N/A, NaN and ?. An empty one always does.
    bins : int or mapping, default 3
        The number of quantile bins for real values. Or, by column: a number, cut points, or
        None for one state per value.
    rename : mapping of str to str, optional
        New names for columns, by their old names.
    drop : str or list of str, optional
        Columns to leave out.
    like : Dataset, optional
        Earlier rows, whose names, states and cut points these take.
    repeats : bool, default False
        Keep rows that repeat an earlier file's. Otherwise they are left out with a note, and a file
        with no new row is refused. With `like`, that is left to `Study.add` or `Dataset.join`.
    same_units : bool, default False
        Take several files even if one seems to be in other units. Otherwise that is asked.
    sheet : str, int or list of them, optional
        A workbook's sheet, by name or counted from 0. By default, the first with a table. With a
        list, or "*" for all that hold a table, each sheet is a condition of its own.
    observed : str or list of str, optional
        Labels that mean that nothing was forced, such as "control", beside 0, none and observed.
    sep : str, optional
        The mark between cells, such as ";" or "tab", in place of the reader's guess.
    header : int, None or "auto", default "auto"
        The number of rows above the names, so 0 for the first row. None if there are no names:
        the columns are then "column 1", "column 2" and so on.
    encoding : str, optional
        A text file's encoding, such as "cp1252". UTF-8, and UTF-16 with its byte-order mark,
        need none.
    treatments : mapping of str to str or None, optional
        What each of your own names forces, such as {"U0126": "Mek=low"}. None says that the target
        is unknown or was not measured.
    dose : str, optional
        The column that says how much of its treatment each row got. A dose of 0 is a control.
    unit : str, list of str or False, optional
        The columns that name the animal, sample or user of a row. By default, an ID that repeats.
        False if the rows are independent even so.
    block : str or list of str, optional
        The columns that name the day, plate or site whose rows were run side by side.
    long : pair of str, optional
        For a table with one row for each reading: the column of names, and that of values.
    leave_out : list of int, or mapping of str to them, optional
        Rows to skip, by their numbers in the file, as messages give them. With several files,
        by the name of each.
    size : str, optional
        The column of what each row's counts are out of, such as a cell's total of transcripts.
        With 20 columns of counts or more, it is by default the row's total.
    guide : str, optional
        In a screen, the column that names each cell's guide.
    layer : str, optional
        In an .h5ad file, the layer to read, or "X" or "raw". By default it is X, unless that is
        normalised and the counts are in a layer such as "counts" or in raw. The file is read as by
        `Dataset.from_anndata`.

    Returns
    -------
    Dataset
        Its `notes` say all that was skipped, dropped, merged or binned.

    Examples
    --------
    >>> lines = ["rain,wet,do", "no,no,", "yes,yes,", "no,yes,wet", "yes,no,wet"]
    >>> data = read_data(io.BytesIO(os.linesep.join(lines).encode()), intervention_column="do")
    >>> data
    <Dataset of 4 rows and 2 variables>
    """
    if hasattr(source, "var_names"):
        raise InputError("read_data takes files. For an AnnData, use Dataset.from_anndata.")
    many = isinstance(source, Iterable) and not isinstance(source, str | bytes)
    files: list[Any] = [*source] if many and not hasattr(source, "read") else [source]  # type: ignore[misc]
    if hasattr(source, "columns"):
        raise InputError("read_data takes files. For a DataFrame, use Dataset.from_frame.")
    if not files:
        raise InputError("There is no file to read. Give at least one.")
    missing = checked_missing(missing)
    options = Options(
        intervention_column=intervention_column,
        conditions=conditions,
        missing=missing,
        bins=bins,
        rename=rename,
        drop=drop,
        like=scheme_of(like),
        observed=observed,
        treatments=treatments,
        dose=dose,
        unit=unit,
        block=block,
        long=long,
        leave_out=leave_out,
        size=size,
        guide=guide,
    )
    if any(screens := [*map(is_h5ad, files)]):
        if not all(screens):
            raise InputError("An .h5ad file cannot be read together with a table. Give one kind.")
        return reduce(Screen.join, (read_h5ad(file, options, layer) for file in files))
    if layer is not None:
        raise InputError("Only an .h5ad file has layers. Leave the layer out.")
    markers = DEFAULT_MISSING if missing is None else missing
    dialect = Dialect(sep, header, encoding)
    if names_several(sheet):
        files, sheet = [each for file in files for each in sheets_of(file, sheet)], None
    parts = [_read(file, markers, sheet, dialect)[:2] for file in files]
    data = Dataset(*take_in(parts, options))
    if like is not None or len(parts) == 1:
        return data
    if not same_units and (doubt := units_question(data)):
        raise InputError(f"{doubt} If not, pass same_units=True.", doubt)
    return data if repeats else without_repeats(data)


def names_several(sheet: Sheets) -> bool:
    """Whether `sheet` asks for sheets as conditions, and not for one table from each workbook."""
    return sheet == EVERY_SHEET if isinstance(sheet, str) else isinstance(sheet, Iterable)


def read_table(file: File, sheet: str | int | None, encoding: str | None) -> Parsed:
    """A file's cells as read, for a table that holds no measurements."""
    return _read(file, (), sheet, Dialect(encoding=encoding))


def sheets_of(file: File, sheets: Sheets = EVERY_SHEET) -> list[File | Sheet]:
    """The chosen sheets of a workbook. Any other file stands for itself."""
    name, content = contents(file, limits.MAX_TABLE_BYTES, "table")
    if not is_workbook(content):
        return [file]
    with _naming(name):
        book = Workbook(content)
        if EVERY_SHEET in several(sheets):
            titles = [*book.with_tables()] or [book.title(None)]
        else:
            titles = [*dict.fromkeys(map(book.title, several(sheets)))]
        if not titles:
            raise InputError("The list of sheets is empty. Name at least one.")
    return [Sheet(name, content, title) for title in titles]


def sheet_titles(content: bytes) -> tuple[str, ...]:
    return Workbook(content).titles if is_workbook(content) else ()


@dataclass(frozen=True)
class Outline:
    """A file's columns, before any is renamed, left out or given a role."""

    labels: Mapping[str, tuple[str, ...]]
    """By header, the column's distinct cells, unless it has more than a variable may."""
    roles: Mapping[str, str]
    """The roles that some of the columns seem to have."""
    layers: tuple[str, ...] | None = None
    """Of an .h5ad file, whose columns here are those of its obs."""
    filled: tuple[str, ...] = ()
    """The headers that have a value beneath them."""


def outline(file: File | Sheet, sheet: str | int | None = None, **dialect: Any) -> Outline:
    if is_h5ad(file):
        with opened_h5ad(file) as cells:
            obs = {tidy(name): Column.of_series(each).texts for name, each in cells.obs.items()}
            few = {name: each * (len(each) <= limits.MAX_STATES) for name, each in obs.items()}
            layers = (*matrices(cells),)
            return Outline(few, screen_roles(obs), layers * (layers != ("X",)))
    table = _read(file, DEFAULT_MISSING, sheet, Dialect(**dialect))[0]
    labels = {
        name: each.texts if len(each.texts) <= limits.MAX_STATES else ()
        for name, each in table.columns.items()
    }
    filled = tuple(name for name, each in table.columns.items() if each.filled().any())
    return Outline(labels, proposed_roles(table), filled=filled)


def _read(file: File | Sheet, markers: Sequence[str], sheet: Any, dialect: Dialect) -> Parsed:
    if isinstance(file, Sheet):
        name, content, sheet = file.name, file.content, file.title
    else:
        name, content = contents(file, limits.MAX_TABLE_BYTES, "table")
    with _naming(name):
        if is_workbook(content):
            return read_workbook(content, name, sheet, dialect.header)
        return read_text(decode(content, dialect.encoding), name, markers, dialect)


@contextmanager
def _naming(file: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{file}: {error}", f"{file}: {error.plain}") from None


def contents(file: File, limit: int, kind: str, starts: bytes = b"") -> tuple[str, bytes]:
    """The name and the bytes of a path or an open file, which may hold `limit` bytes.

    Of a file that does not begin with `starts`, only the first few are read.
    """
    is_path = isinstance(file, str | os.PathLike)
    if not is_path and not hasattr(file, "read"):
        raise InputError(f"A {kind} must be a path or an open file, not {type(file).__name__}.")
    given = str(file if is_path else getattr(file, "name", kind))
    name, content = PurePath(given).name, None
    try:
        if isinstance(file, str | os.PathLike):
            path = Path(file).expanduser()
            if path.stat().st_size <= limit:
                with path.open("rb") as opened:
                    content = _up_to(opened, limit, starts)
        else:
            # An upload is read for its preview, and then again with other options.
            if hasattr(file, "seekable") and file.seekable():
                file.seek(0)
            content = _up_to(file, limit, starts)
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot open {given!r}: {cause}. Check the path.") from None
    if content is None or len(content) > limit:
        raise InputError(f"{name} holds more than {limit >> 20:,} MiB, the limit for a {kind}.")
    return name, content


def _up_to(file: IO[Any], limit: int, starts: bytes) -> bytes:
    """Read until past `limit`, in blocks: one read would reserve that much memory at once."""
    content = io.BytesIO()
    while content.tell() <= limit and (block := file.read(2**24 if content.tell() else 2**12)):
        content.write(block.encode() if isinstance(block, str) else block)
        if not starts.startswith(content.getbuffer()[: len(starts)].tobytes()):
            break
    return content.getvalue()
