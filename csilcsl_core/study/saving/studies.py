"""Saving and loading a study. docs/saved-studies.md describes the file."""

import os
import warnings
import zipfile
import zlib
from collections.abc import Container
from dataclasses import replace
from itertools import pairwise
from tokenize import TokenError
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from msgspec import structs

from csilcsl_core import limits
from csilcsl_core.data.dataset import Dataset, Extent
from csilcsl_core.data.experiment import Experiment
from csilcsl_core.data.reading.tables import File, contents
from csilcsl_core.data.screen import Screen
from csilcsl_core.errors import InputError
from csilcsl_core.networks.network import Network
from csilcsl_core.planning.plan import Plan
from csilcsl_core.planning.strategies import STRATEGIES, StrategyFunction, find_strategy
from csilcsl_core.scores import SCORES
from csilcsl_core.study.learner import forced_in
from csilcsl_core.study.rounds import Round
from csilcsl_core.study.settings import Settings
from csilcsl_core.support.atomic import write_atomically

from .archive import Archive, Damaged, packed, require
from .checks import Pieces, check
from .migrations import VERSION, migrated
from .parts import restored
from .plans import PlanRecord
from .schema import SavedStudy

FORMAT = "csilcsl study"
# The settings that may hold a user's code, which a file only names.
_KNOWN: dict[str, Container[str]] = {"strategy": STRATEGIES, "score": SCORES}

# All that zipfile, json, numpy, the migrations and our constructors raise on unusable bytes.
_BROKEN_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)
_BROKEN_CONTENT = (ValueError, TypeError, LookupError, OverflowError, SyntaxError, TokenError)


class Contents(NamedTuple):
    target: str
    settings: Settings
    network: Network | None
    history: list[tuple[Round, Extent]]
    data: Dataset
    plan: Plan | None = None
    reference: nx.DiGraph | None = None


def write_study(file: File, study: Contents) -> None:
    saved = SavedStudy.of(_taken_apart(study))
    saved = _naming(saved, _names_of_code(study.settings))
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
    data, continuous = study.data, bool(study.network and study.network.continuous)
    counts, as_read = data.taken_apart() if isinstance(data, Screen) else (None, None)
    return Pieces(
        target=study.target,
        settings=study.settings,
        network=None if continuous else study.network,
        linear_network=study.network if continuous else None,
        history=tuple(study.history),
        codes=np.zeros((len(data.variables), 0), np.int16) if counts else data.codes,
        conditions=data.conditions,
        condition_of_row=data.condition_of_row,
        as_read=data._as_read()[0] if data._source and not counts else as_read,
        counts=counts,
        plan=None if study.plan is None else PlanRecord.of(study.plan),
        reference=None if study.reference is None else _edges(study.reference, data),
    )


def _edges(reference: nx.DiGraph, data: Dataset) -> tuple[tuple[str, str], ...]:
    if not isinstance(reference, nx.DiGraph) or not {*reference} <= {*data.variables}:
        raise InputError(
            "A study's reference must be what reference_graph gives for its variables."
        )
    return tuple(reference.edges)


def _put_together(saved: Pieces) -> Contents:
    check(saved)
    last = saved.history[-1][1]
    source = (saved.as_read, last.scheme) if saved.as_read is not None and last.scheme else None
    coded = last.states, saved.codes, saved.conditions, saved.condition_of_row, last.notes
    data = (
        saved.counts.screen(last, source[0]) if saved.counts and source else Dataset(*coded, source)
    )
    history = [saved.history[0]] + [
        (replace(record, forced=forced_in(data, slice(before.rows, record.rows))), extent)
        for (before, _), (record, extent) in pairwise(saved.history)
    ]
    history = [(_with_experiment(record, saved.settings), extent) for record, extent in history]
    network = saved.network or saved.linear_network
    plan = None if saved.plan is None else saved.plan.restored(data, saved.settings.batch_rows)
    reference = None
    if saved.reference is not None:
        reference = nx.empty_graph(data.variables, nx.DiGraph)
        reference.add_edges_from(saved.reference)
    return Contents(saved.target, saved.settings, network, history, data, plan, reference)


def _with_experiment(record: Round, settings: Settings) -> Round:
    """Format 1 names only the variable that a round advises."""
    advice = record.recommendation
    if advice.experiment or not advice.do:
        return record
    cost = dict(settings.costs).get(advice.do, 1)
    experiment = Experiment(advice.do, advice.do, settings.batch_rows, cost)
    return replace(record, recommendation=replace(advice, experiment=experiment))


def read_study(file: File, **code: Any) -> Contents:
    """`code` gives the user's own strategy and score again, or None for each."""
    name, content = contents(file, limits.MAX_UNPACKED_BYTES, "saved study", starts=b"PK")
    foreign = InputError(f"{name} is not a saved study. Choose a saved .csilcsl file.")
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
                used = {field: getattr(saved.settings, field) for field in _KNOWN}
                lost = {field: name for field, name in used.items() if name not in _KNOWN[field]}
                saved = _naming(saved, {field: getattr(Settings, field) for field in lost})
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
    return _with_code(study, lost, code)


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


def _names_of_code(settings: Settings) -> dict[str, str]:
    score = settings.score
    return {
        "strategy": _strategy_name(settings.strategy),
        "score": score if isinstance(score, str) else f"{type(score).__name__}()",
    }


def _naming(saved: SavedStudy, names: dict[str, str]) -> SavedStudy:
    return structs.replace(saved, settings=structs.replace(saved.settings, **names))


def _with_code(study: Contents, lost: dict[str, str], code: dict[str, Any]) -> Contents:
    given = {field: value for field, value in code.items() if value is not None}
    for field in sorted(lost.keys() - given):
        work, kind = ("chose its experiments", "function")
        if field == "score":
            work, kind = ("scored its families", "score")
        note = (
            f"This study {work} with {lost[field]}, a {kind} that a saved file cannot hold. New "
            f"rounds use the {field} {getattr(study.settings, field)!r}, unless the {kind} is "
            f"given again by a program that opens the file."
        )
        warnings.warn(f"{note} Use Study.load(file, {field}={kind}).", stacklevel=4)
        record, extent = study.history[-1]
        study.history[-1] = replace(record, notes=(*record.notes, note)), extent
    return study._replace(settings=study.settings.replace(**given))
