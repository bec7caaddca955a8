"""Reading tables of measurements. The content chooses the format, not the file's name."""

import io
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePath
from typing import IO, Any

from csilcsl_core import limits
from csilcsl_core.data.coding.binning import DEFAULT_BINS, Bins
from csilcsl_core.data.coding.intake import Conditions, Missing, checked_missing, take_in
from csilcsl_core.data.coding.scheme import DEFAULT_MISSING
from csilcsl_core.data.coding.table import Table
from csilcsl_core.data.dataset import Dataset, scheme_of
from csilcsl_core.errors import InputError

from .delimited import read_text
from .workbooks import read_workbook

File = str | os.PathLike[str] | IO[bytes]


def read_data(
    source: File | Sequence[File],
    intervention_column: str | None = None,
    *,
    conditions: Conditions = None,
    missing: Missing = None,
    bins: Bins = DEFAULT_BINS,
    rename: Mapping[str, str] | None = None,
    drop: str | Iterable[str] = (),
    like: Dataset | None = None,
    sheet: str | int | None = None,
) -> Dataset:
    """Read CSV, TSV or .xlsx files as one `Dataset`.

    Parameters
    ----------
    source : path, open binary file, or list of them
        Each file is a condition of its own.
    intervention_column : str, optional
        The column that says what each row forced, such as `Mek=low`, `Mek` or nothing.
    conditions : str, list or mapping, optional
        What each whole file forced, such as "Mek=low" or "", as a list or by file name.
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
    sheet : str or int, optional
        A workbook's sheet, by name or counted from 0. By default, the first with a table.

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
    many = isinstance(source, Iterable) and not isinstance(source, str | bytes)
    files: list[Any] = [*source] if many and not hasattr(source, "read") else [source]  # type: ignore[misc]
    if hasattr(source, "columns"):
        raise InputError("read_data takes files. For a DataFrame, use Dataset.from_frame.")
    if not files:
        raise InputError("There is no file to read. Give at least one.")
    scheme, missing = scheme_of(like), checked_missing(missing)
    markers = DEFAULT_MISSING if missing is None else missing
    parts = [_read(file, markers, sheet) for file in files]
    return Dataset(
        *take_in(parts, intervention_column, conditions, missing, bins, rename, drop, scheme)
    )


def column_names(file: File, sheet: str | int | None = None) -> tuple[str, ...]:
    """The headers of a file's table, before any column is renamed or left out."""
    return tuple(_read(file, (), sheet)[0].columns)


def read_table(file: File, sheet: str | int | None = None) -> Table:
    """A file's cells as read, for a table that holds no measurements."""
    return _read(file, (), sheet)[0]


def _read(file: File, markers: Sequence[str], sheet: str | int | None) -> tuple[Table, list[str]]:
    name, content = contents(file, limits.MAX_TABLE_BYTES, "table")
    try:
        if content.startswith(b"PK\x03\x04"):
            return read_workbook(content, name, sheet)
        if content.startswith(b"\xd0\xcf\x11\xe0"):
            raise InputError("This is an old .xls or a locked workbook. Save it as .xlsx or CSV.")
        return read_text(content, name, markers)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def contents(file: File, limit: int, kind: str) -> tuple[str, bytes]:
    """The name and the bytes of a path or an open file, which may hold `limit` bytes."""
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
                    content = _up_to(opened, limit)
        else:
            # An upload is read for its preview, and then again with other options.
            if hasattr(file, "seekable") and file.seekable():
                file.seek(0)
            content = _up_to(file, limit)
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot open {given!r}: {cause}. Check the path.") from None
    if content is None or len(content) > limit:
        raise InputError(f"{name} holds more than {limit >> 20:,} MiB, the limit for a {kind}.")
    return name, content


def _up_to(file: IO[Any], limit: int) -> bytes:
    """Read until past `limit`, in blocks: one read would reserve that much memory at once."""
    content = io.BytesIO()
    while content.tell() <= limit and (block := file.read(2**24)):
        content.write(block.encode() if isinstance(block, str) else block)
    return content.getvalue()
