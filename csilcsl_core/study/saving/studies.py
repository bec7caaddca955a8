"""Saving and loading a study. docs/saved-studies.md describes the file."""

import os
import warnings
import zipfile
import zlib
from dataclasses import replace
from tokenize import TokenError
from typing import NamedTuple

from msgspec import structs

from csilcsl_core import limits
from csilcsl_core.data.dataset import Dataset, Extent
from csilcsl_core.data.reading.tables import File, contents
from csilcsl_core.errors import InputError
from csilcsl_core.networks.network import Network
from csilcsl_core.planning.strategies import STRATEGIES, StrategyFunction, find_strategy
from csilcsl_core.study.rounds import Round
from csilcsl_core.study.settings import Settings
from csilcsl_core.support.atomic import write_atomically

from .archive import Archive, Damaged, packed, require
from .checks import Pieces, check
from .migrations import VERSION, migrated
from .parts import restored
from .schema import SavedStudy

FORMAT = "csilcsl study"

# All that zipfile, json, numpy, the migrations and our constructors raise on unusable bytes.
_BROKEN_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)
_BROKEN_CONTENT = (ValueError, TypeError, LookupError, OverflowError, SyntaxError, TokenError)


class Contents(NamedTuple):
    target: str
    settings: Settings
    network: Network | None
    history: list[tuple[Round, Extent]]
    data: Dataset


def write_study(file: File, study: Contents) -> None:
    saved = SavedStudy.of(_taken_apart(study))
    saved = _naming_strategy(saved, _strategy_name(study.settings.strategy))
    content = packed({"format": FORMAT, "version": VERSION, "study": saved})
    if isinstance(file, str | os.PathLike):
        write_atomically(file, content)
        return
    try:
        file.write(content)
    except (TypeError, AttributeError):
        raise InputError("save() takes a path, or a file opened with 'wb'.") from None
    except (OSError, ValueError) as error:
        cause, name = getattr(error, "strerror", None) or error, getattr(file, "name", "the file")
        raise InputError(f"Cannot save to {name!r}: {cause}. Choose another place.") from None


def _taken_apart(study: Contents) -> Pieces:
    data = study.data
    return Pieces(
        target=study.target,
        settings=study.settings,
        network=study.network,
        history=tuple(study.history),
        codes=data.codes,
        conditions=data.conditions,
        condition_of_row=data.condition_of_row,
        as_read=data._as_read()[0] if data._source else None,
    )


def _put_together(saved: Pieces) -> Contents:
    check(saved)
    last = saved.history[-1][1]
    source = (saved.as_read, last.scheme) if saved.as_read is not None and last.scheme else None
    data = Dataset(
        last.states, saved.codes, saved.conditions, saved.condition_of_row, last.notes, source
    )
    return Contents(saved.target, saved.settings, saved.network, list(saved.history), data)


def read_study(file: File, strategy: str | StrategyFunction | None) -> Contents:
    name, content = contents(file, limits.MAX_UNPACKED_BYTES, "saved study")
    foreign = InputError(f"{name} is not a saved study. Choose a file that Study.save wrote.")
    if not content.startswith(b"PK"):
        raise foreign
    try:
        archive = Archive(content)
        document = archive.document()
        if isinstance(document, dict) and document.get("format") == FORMAT:
            version = document.get("version", 0)
            require(type(version) is int and version > 0, "its version is unknown")
            if version <= VERSION:
                saved = archive.value(SavedStudy, migrated(document["study"], version))
                used = saved.settings.strategy
                if used not in STRATEGIES:
                    saved = _naming_strategy(saved, _strategy_name(Settings().strategy))
                study = _put_together(restored(saved))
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
    return _with_strategy(study, used, strategy)


def _damaged(name: str, cause: str) -> InputError:
    cause = " ".join(cause.split())[:200].rstrip(".")
    return InputError(f"{name} is damaged: {cause}. Use another copy of it.")


def _strategy_name(given: str | StrategyFunction) -> str:
    if isinstance(given, str):
        return given
    strategy = find_strategy(given)
    names = (name for name, known in STRATEGIES.items() if known is strategy)
    # The brackets keep a function that shares a built-in strategy's name apart from it.
    return next(names, f"{strategy.label}()")


def _naming_strategy(saved: SavedStudy, name: str) -> SavedStudy:
    return structs.replace(saved, settings=structs.replace(saved.settings, strategy=name))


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
