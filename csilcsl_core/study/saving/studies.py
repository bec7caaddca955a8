"""Saving and loading a study. docs/saved-studies.md describes the file."""

import os
import secrets
import shutil
import warnings
import zipfile
import zlib
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from tokenize import TokenError
from typing import Any, NamedTuple

from csilcsl_core import limits
from csilcsl_core.data.dataset import Dataset, Extent
from csilcsl_core.data.reading.tables import File, contents
from csilcsl_core.errors import InputError
from csilcsl_core.networks.network import Network
from csilcsl_core.planning.strategies import STRATEGIES, StrategyFunction, find_strategy
from csilcsl_core.study.rounds import Round
from csilcsl_core.study.settings import Settings

from .archive import DOCUMENT, Archive, Damaged, packed, require
from .parts import SavedNetwork, SavedStudy, check

FORMAT = "csilcsl study"
VERSION = 1

# All that zipfile, json, numpy and our own constructors raise on bytes that they cannot use.
_BROKEN_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)
_BROKEN_CONTENT = (ValueError, TypeError, OverflowError, SyntaxError, TokenError)


class Contents(NamedTuple):
    target: str
    settings: Settings
    network: Network | None
    history: list[tuple[Round, Extent]]
    data: Dataset


def write_study(file: File, study: Contents) -> None:
    data = study.data
    saved = SavedStudy(
        study.target,
        _plain_settings(study.settings),
        None if study.network is None else _plain_network(study.network),
        tuple(study.history),
        data.codes,
        data.conditions,
        data.condition_of_row,
        data._as_read()[0] if data._source else None,
    )
    content = packed({"format": FORMAT, "version": VERSION, "study": saved})
    try:
        if isinstance(file, str | os.PathLike):
            _replace_file(Path(file).expanduser().resolve(), content)
        else:
            file.write(content)
    except (TypeError, AttributeError):
        raise InputError("save() takes a path, or a file opened with 'wb'.") from None
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        name = getattr(file, "name", "the file") if hasattr(file, "write") else str(file)
        raise InputError(f"Cannot save to {name!r}: {cause}. Choose another place.") from None


def _replace_file(path: Path, content: bytes) -> None:
    """Write beside `path` and then rename, so that it is always the old file or the new."""
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            with suppress(OSError):
                shutil.copymode(path, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _plain_settings(settings: Settings) -> dict[str, Any]:
    values = {field.name: getattr(settings, field.name) for field in fields(settings)}
    if callable(settings.strategy):
        strategy = find_strategy(settings.strategy)
        names = (name for name, known in STRATEGIES.items() if known is strategy)
        # The brackets keep a function that shares a built-in strategy's name apart from it.
        values["strategy"] = next(names, f"{strategy.label}()")
    return values


def _plain_network(network: Network) -> SavedNetwork:
    states = dict(network.graph.nodes(data="states"))
    parents = {name: network.parents(name) for name in states}
    tables = {name: network.table(name) for name in states}
    return SavedNetwork(states, parents, tables, network.name, network.description, network.hidden)


def read_study(file: File, strategy: str | StrategyFunction | None) -> Contents:
    name, content = contents(file, limits.MAX_UNPACKED_BYTES, "saved study")
    foreign = InputError(f"{name} is not a saved study. Choose a file that Study.save wrote.")
    if not content.startswith(b"PK"):
        raise foreign
    try:
        archive = Archive(content)
        document = archive.document()
        if isinstance(document, dict) and document.get("format") == FORMAT:
            version = archive.value(int, document.get("version"), "its version")
            require(version > 0, "its version is unknown")
            if version <= VERSION:
                saved = archive.value(SavedStudy, document.get("study"), DOCUMENT)
                study = _rebuilt(saved)
        else:
            version = 0
    except _BROKEN_ZIP:
        raise _damaged(name, "it is cut short or its bytes have changed") from None
    except (Damaged, *_BROKEN_CONTENT) as error:
        raise _damaged(name, str(error)) from None
    if not version:
        raise foreign
    if version > VERSION:
        raise InputError(
            f"{name} was saved by a newer csilcsl, in format version {version}. This one reads up "
            f"to version {VERSION}: upgrade csilcsl to open it."
        )
    return _with_strategy(study, saved.settings["strategy"], strategy)


def _damaged(name: str, cause: str) -> InputError:
    cause = " ".join(cause.split())[:200].rstrip(".")
    return InputError(f"{name} is damaged: {cause}. Use another copy of it.")


def _rebuilt(saved: SavedStudy) -> Contents:
    check(saved)
    values = dict(saved.settings)
    require(isinstance(values.get("strategy"), str), "it names no strategy")
    if values["strategy"] not in STRATEGIES:
        del values["strategy"]
    last = saved.history[-1][1]
    source = (saved.as_read, last.scheme) if saved.as_read is not None and last.scheme else None
    data = Dataset(
        last.states, saved.codes, saved.conditions, saved.condition_of_row, last.notes, source
    )
    network = None
    if saved.network is not None:
        network = Network(**vars(saved.network))
        require(network.variables == data.variables, "its network does not fit its rows")
    return Contents(saved.target, Settings(**values), network, list(saved.history), data)


def _with_strategy(study: Contents, name: str, given: str | StrategyFunction | None) -> Contents:
    if given is not None:
        return study._replace(settings=study.settings.replace(strategy=given))
    if name in STRATEGIES:
        return study
    note = (
        f"This study chose its experiments with {name}, a function that a saved file cannot hold. "
        f"New rounds use the strategy {study.settings.strategy!r}, unless the function is given "
        "again: Study.load(file, strategy=function)."
    )
    warnings.warn(note, stacklevel=4)
    record, extent = study.history[-1]
    study.history[-1] = replace(record, notes=(*record.notes, note)), extent
    return study
