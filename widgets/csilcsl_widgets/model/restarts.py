"""The study that follows a change of network, target, method or settings, and what to say of it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import csilcsl_core as cl
from csilcsl_core.study import Option

from . import caps, presets
from .blind_spots import blind_spots, hardships
from .history import OpenedStudy
from .lessons.opened import Note

SUITED = "suited"
"""In place of a method: the present one, unless the change brings what the paper's cannot see."""

_ASSUMPTIONS = ("hidden_causes", "feedback")


@dataclass(frozen=True)
class Change:
    """What is None stays. A `network` comes with its `target`, and any `link` that makes it."""

    network: cl.Network | None = None
    link: Mapping[str, str] | None = None
    target: str | None = None
    method: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)


def restarted(old: OpenedStudy, note: Note | None, change: Change) -> OpenedStudy:
    """`note` is the one on show. A lesson's stays while the network does."""
    source, left = change.network or old.study.given_network, old.study.settings
    settings, other, method = left, old.other_method, change.method
    if change.network is not None:
        settings = presets.moved_to(change.network, settings)
    moved = None
    if method == SUITED:
        moved = _reason_to_move(source, settings, change)
        method = "adaptive" if moved else None
    if method is not None:
        other = other if presets.method_of(left) == method else settings
        left, settings = settings, presets.switched(settings, method, old.other_method)
    settings = caps.checked(settings.replace(**change.settings))

    target = change.target or old.study.target
    if source is None:
        study = old.study.relearn(target=target, settings=settings)
        study.reference = old.reference
        made = OpenedStudy(study, revises=old.key)
    else:
        link = old.link if change.network is None else change.link
        made = OpenedStudy(cl.Study(source, target, settings), link=link)
    made.other_method = other
    if change.network is None:
        made.lesson = old.lesson
    else:
        note = None
    notes = [moved, _switch_note(left, settings) if method else None]
    # A lesson's own blind spots are its point, and are not given away.
    blind = blind_spots(source, settings)
    if not made.lesson or blind != blind_spots(old.study.given_network, old.study.settings):
        notes.append(blind)
    made.note = _joined(note if note and note.lesson else None, [*filter(None, notes)])
    return made


def _reason_to_move(source: cl.Network | None, old: cl.Settings, change: Change) -> Note | None:
    new = old.replace(**change.settings)
    if source is None or presets.method_of(old) != "paper":
        return None
    added = {*new.faults} - {*old.faults} or {*new.hide} - {*old.hide}
    if (held := hardships(source, new)) and (added or change.network):
        with suppress(cl.InputError):  # This server's caps may leave only the paper's method.
            caps.checked(presets.switched(new, "adaptive"))
            words = f"The paper’s method is not made for {' or '.join(held)}."
            return Note("Moved to the adaptive method", f"{words} Switch back to see how it fares.")
    return None


def _switch_note(old: cl.Settings, new: cl.Settings) -> Note | None:
    """Names what a switch of method unticks, and the user's choices that it leaves behind."""
    unticked = [
        option
        for option in cl.Settings.options()
        if option.name in _ASSUMPTIONS and getattr(old, option.name) > getattr(new, option.name)
    ]
    behind = [option for option in presets.left_behind(old, new) if option not in unticked]
    parts = []
    if unticked:
        parts.append(f"This one has {_labels(unticked)} unticked, under More settings.")
    if behind:
        parts.append(f"Your choice of {_labels(behind)} stays with the other one.")
        parts.append("Switch back to get it.")
    words = " ".join(parts)
    return Note("Each method has its own settings", words) if words else None


def _labels(options: list[Option]) -> str:
    *most, last = (f"“{each.label}”" for each in options)
    return f"{', '.join(most)} and {last}" if most else last


def _joined(lesson: Note | None, notes: list[Note]) -> Note | None:
    if lesson is None and not notes:
        return None
    first, *more = [lesson, *notes] if lesson else notes
    return replace(first, more=tuple(more))
