"""A study as the query of a link, and back.

    network=alarm&target=TPR&method=paper&seed=3&do=CO&do=HR

Any setting may follow, in the text of `Option.text`. Each `do` is one round, and an empty one only
observes. `round`, `truth` and `tab` say how the study is looked at.

    lesson=leaf            the Lessons tab, at that lesson
    lesson=leaf&preset=2   the second of its studies, with its note
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from urllib.parse import parse_qsl, urlencode

import csilcsl_core as cl
from csilcsl_core.data import parse_condition
from csilcsl_core.errors import unknown_name
from csilcsl_core.progress import report
from csilcsl_core.study import Option

from . import caps, typed_network
from .lessons import find_lesson
from .lessons.opened import Note
from .presets import bundled, is_bundled, method_of, method_settings
from .snapshot import Snapshot
from .tabs import TABS

SOURCES: dict[str, Callable[[dict[str, str]], tuple[cl.Network, str]]] = {
    "network": lambda parameters: bundled(parameters.pop("network")),
    "arrows": typed_network.from_link,
}
"""By the parameter that calls for it: a function that pops its own parameters, and gives a network
and its usual target. `StudyState.open(link=...)` takes the same parameters, to write them back."""

# Added to an address by servers and by the sites that a link passes through.
_FOREIGN = ("token", "_xsrf", "voila-", "utm_", "fbclid", "gclid")
_OWN = ("target", "method", "do", "round", "truth", "tab", "lesson", "preset")


@dataclass(frozen=True)
class Visit:
    """What a link asks for. All that is quick to check has been checked."""

    network: cl.Network
    source: dict[str, str]
    target: str
    settings: cl.Settings
    experiments: list[dict[str, str | None]]
    shown: int
    truth: bool
    tab: str
    lesson: str | None
    note: Note | None

    def study(self) -> cl.Study:
        with _blaming_the_link():
            study = cl.Study(self.network, self.target, self.settings)
            for done, do in enumerate(self.experiments):
                report("Repeating the link's experiments", done / len(self.experiments))
                caps.check_step(study)
                study.step(do=do)
        return study


def read(query: str) -> Visit | None:
    """What `query` asks for, or None if it has no parameter of ours."""
    pairs = parse_qsl(query.removeprefix("?"), keep_blank_values=True)
    pairs = [(name, text) for name, text in pairs if not name.startswith(_FOREIGN)]
    with _blaming_the_link():
        return _visit(pairs) if pairs else None


def write(snapshot: Snapshot, shown: int, truth: bool, tab: str, lesson: str | None = None) -> str:
    """The query that reopens this study. An `InputError` says why none can."""
    network, settings = snapshot.given_network, snapshot.settings
    if network is None:
        raise cl.InputError("A link cannot carry your data. Save the study as a file instead.")
    if not (snapshot.link or is_bundled(network)) or callable(settings.strategy):
        raise cl.InputError("A link cannot carry a network from a file, or a strategy of your own.")
    method = method_of(settings)
    usual = method_settings(method)
    pairs = [*(snapshot.link or {"network": network.name}).items()]
    pairs += [("target", snapshot.target), ("method", method)]
    for option in cl.Settings.options():
        if (value := getattr(settings, option.name)) != getattr(usual, option.name):
            pairs.append((option.name, option.text(value)))
    pairs += [("do", _experiment(snapshot, a.rows, b.rows)) for a, b in pairwise(snapshot.rounds)]
    if shown < len(snapshot.rounds) - 1:
        pairs.append(("round", str(shown)))
    if truth:
        pairs.append(("truth", "true"))
    if tab == "lessons" and lesson:
        pairs.append(("lesson", lesson))
    elif tab != "study":
        pairs.append(("tab", tab))
    return urlencode(pairs)


def _experiment(snapshot: Snapshot, start: int, end: int) -> str:
    numbers = snapshot.data.condition_of_row[start:end]
    if end - start != snapshot.settings.batch_rows or numbers.min() != numbers.max():
        raise cl.InputError("A link cannot carry rows that were added by hand.")
    return str(snapshot.data.conditions[numbers[0]])


def _visit(pairs: list[tuple[str, str]]) -> Visit:
    cells = [text for name, text in pairs if name == "do"]
    caps.check("rounds", len(cells))
    left: dict[str, str] = {}
    for name, text in pairs:
        if name != "do" and left.setdefault(name, text) != text:
            raise cl.InputError(f"It gives {name!r} twice. Keep one.")

    note = _follow_lesson(left)
    if not left.keys() & SOURCES.keys():
        left["network"] = "asia"
    given = dict(left)
    network, target = SOURCES[next(name for name in SOURCES if name in left)](left)
    source = {name: text for name, text in given.items() if name not in left}

    options = {option.name: option for option in cl.Settings.options()}
    for name in left:
        if name not in options and name not in _OWN:
            raise unknown_name("parameter", name, [*SOURCES, *_OWN, *options])
    changes = {name: options[name].parse(text) for name, text in left.items() if name in options}
    last = len(cells)
    tabs = tuple(tab.name for tab in TABS)
    return Visit(
        network,
        source,
        left.get("target", target),
        caps.checked(method_settings(left.get("method", "paper")).replace(**changes)),
        [dict(parse_condition(cell, network.variables).do) for cell in cells],
        Option("round", "", "", "int", highest=last).parse(left.get("round", str(last))),
        Option("truth", "", "", "bool").parse(left.get("truth", "false")),
        Option("tab", "", "", "choice", tabs).parse(left.get("tab", "study")),
        left.get("lesson"),
        note,
    )


def _follow_lesson(parameters: dict[str, str]) -> Note | None:
    """Fill in what a lesson or its preset stands for. The link's own parameters come first."""
    if "lesson" not in parameters:
        if "preset" in parameters:
            raise cl.InputError("A preset belongs to a lesson, as in lesson=leaf&preset=2.")
        return None
    lesson = find_lesson(parameters["lesson"])
    if "preset" not in parameters:
        parameters.setdefault("tab", "lessons")
        return None
    numbers = Option("preset", "", "", "int", lowest=1, highest=len(lesson.presets))
    preset = lesson.presets[numbers.parse(parameters["preset"]) - 1]
    for name, text in parse_qsl(preset.query):
        parameters.setdefault(name, text)
    return Note(preset.label, preset.note, lesson.name)


@contextmanager
def _blaming_the_link() -> Iterator[None]:
    try:
        yield
    except cl.InputError as error:
        raise cl.InputError(f"This link could not be opened. {error.plain}") from error
