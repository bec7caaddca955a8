"""An .h5ad file of any age, as much of an AnnData as a screen needs. Its matrices stay on disk."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pandas as pd

from csilcsl_core.errors import InputError

HDF5 = b"\x89HDF\r\n\x1a\n"


def is_h5ad(file: Any) -> bool:
    """By its first bytes, or else by its name: a damaged one must not be read as text."""
    if isinstance(file, str | os.PathLike):
        try:
            with Path(file).expanduser().open("rb") as opened:
                return is_h5ad(opened)
        except (OSError, ValueError, RuntimeError):
            return False
    if not hasattr(file, "seekable") or getattr(file, "closed", False) or not file.seekable():
        return False
    file.seek(0)
    return file.read(len(HDF5)) == HDF5 or str(getattr(file, "name", "")).endswith(".h5ad")


@contextmanager
def opened_h5ad(file: Any) -> Iterator[Any]:
    """A file's `obs`, `var`, `X`, `layers` and `raw`."""
    is_path = isinstance(file, str | os.PathLike)
    name = Path(file if is_path else str(getattr(file, "name", "The file"))).name
    try:
        import h5py
        from anndata.io import sparse_dataset
    except ImportError:
        raise InputError(
            f"{name} is an AnnData file, which needs the package anndata. In the project's folder, "
            'run: pip install ".[screens]", or add --extra screens to uv run.'
        ) from None

    def matrix(element: Any) -> Any:
        return sparse_dataset(element) if isinstance(element, h5py.Group) else element

    try:
        with h5py.File(Path(file).expanduser() if is_path else file, "r") as store:
            if "obs" not in store or "var" not in store:
                raise InputError("It is an HDF5 file, but not AnnData: it has no obs and var.")
            raws = (
                SimpleNamespace(X=matrix(store[f"{raw}X"]), var=_frame(store, f"{raw}var"))
                for raw in ("raw/", "raw.")
                if f"{raw}X" in store and f"{raw}var" in store
            )
            yield SimpleNamespace(
                name=name,
                obs=_frame(store, "obs"),
                var=_frame(store, "var"),
                raw=next(raws, None),
                X=matrix(store.get("X")),
                layers={key: matrix(each) for key, each in store.get("layers", {}).items()},
            )
    except InputError as error:
        raise InputError(f"{name}: {error}", f"{name}: {error.plain}") from None
    except (OSError, KeyError, ValueError, TypeError, RuntimeError, AttributeError) as error:
        cause = re.sub(r".*\((.*)\)$", r"\1", " ".join(str(error).split()))[:150]
        raise InputError(f"{name} is damaged: {cause}. Use another copy of it.") from None


def _frame(store: Any, key: str) -> pd.DataFrame:
    from anndata.io import read_elem

    if isinstance(found := read_elem(store[key]), pd.DataFrame):
        return found
    # SeuratDisk does not mark its tables as such, and before 0.7 anndata kept their labels apart.
    if isinstance(found, dict):
        found.pop("__categories", None)
    frame = pd.DataFrame(found).map(lambda cell: cell.decode() if isinstance(cell, bytes) else cell)
    for name in frame:
        for place in f"uns/{name}_categories", f"{key}/__categories/{name}":
            if place in store and frame[name].dtype.kind in "iu":
                frame[name] = pd.Categorical.from_codes(frame[name], store[place].asstr()[()])
    return frame.set_index(store[key].attrs.get("_index", frame.columns[0]))
