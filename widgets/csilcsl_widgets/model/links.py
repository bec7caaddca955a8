"""A study as the query of a link, and back.

    network=alarm&target=TPR&method=paper&seed=3&do=CO&do=HR

Any setting may follow, in the text of `Option.text`. Each `do` is one round, and an empty one only
observes. With a menu, a round is a `run` of its experiments, in the menu's own text.
`round`, `truth` and `tab` say how the study is looked at.

    lesson=leaf            the Lessons tab, at that lesson
    lesson=leaf&preset=2   the second of its studies, with its note

The rest keeps the user's `Place` through a reload:

    note=leaf.2            that preset's note alone, whatever has become of its settings
    level=hard&game=42     the Challenge's game
    draft_arrows=...       the fields of Your network, where they are not the study's
    race_runners=...       the Compare tab's race, which that tab reads

The run that is drawn beside the study has its method, settings and rounds under `versus_`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from urllib.parse import parse_qsl, urlencode

import csilcsl_core as cl
from csilcsl_core.data import checked_menu, levels_given, menu_text, parse_condition
from csilcsl_core.errors import unknown_name
from csilcsl_core.progress import report
from csilcsl_core.study import Option

from . import caps, typed_network
from .blind_spots import blind_spots
from .history import OpenedStudy
from .lessons import Preset, find_lesson
from .lessons.opened import Note
from .levels import FIRST_GAME, checked_game
from .presets import bundled, is_bundled, method_of, method_settings
from .snapshot import Snapshot
from .tabs import TABS, LinkedRace
from .typed_network import MOST_CHARACTERS, Draft

SOURCES: dict[str, Callable[[dict[str, str]], tuple[cl.Network, str]]] = {
    "network": lambda parameters: bundled(parameters.pop("network")),
    "arrows": typed_network.from_link,
}
"""By the parameter that calls for it: a function that pops its own parameters, and gives a network
and its usual target. `StudyState.open(link=...)` takes the same parameters, to write them back."""

EDITOR, COMPARE = "your_network", "compare"
RACE, VERSUS = "race_", "versus_"

Pairs = list[tuple[str, str]]

# Added to an address by servers and by the sites that a link passes through.
_FOREIGN = ("code", "session", "token", "_xsrf", "voila-", "utm_", "fbclid", "gclid")
_DRAFT = {
    f"draft_{name}": name for name in ("arrows", "strength", "table_seed", "continuous", "target")
}
_PLACE = ("tab", "lesson", "preset", "note", "level", "game", *_DRAFT)
_OWN = ("target", "method", "do", "run", "round", "truth", *_PLACE)


@dataclass(frozen=True)
class Place:
    """Where the user is, apart from the study."""

    tab: str = "study"
    lesson: str | None = None
    note: Note | None = None
    game: tuple[str, int] = FIRST_GAME
    draft: Draft | None = None
    race: LinkedRace | None = None


@dataclass(frozen=True)
class Visit:
    """What a link asks for. All that is quick to check has been checked."""

    network: cl.Network
    source: dict[str, str]
    target: str
    settings: cl.Settings
    experiments: list[tuple[cl.Experiment, ...]]
    shown: int
    truth: bool
    place: Place
    versus: "Visit | None" = None

    def opened(self) -> OpenedStudy:
        note = self.place.note or blind_spots(self.network, self.settings)
        made = OpenedStudy(self.study(), link=self.source, note=note, truth=self.truth)
        made.versus = self.versus.study() if self.versus else None
        return made

    def study(self) -> cl.Study:
        with blaming_the_link():
            study = cl.Study(self.network, self.target, self.settings)
            for done, do in enumerate(self.experiments):
                report("Repeating the link's experiments", done / len(self.experiments))
                caps.check_step(study, do)
                study.step(do=do)
        return study


def read(query: str) -> Visit | None:
    """What `query` asks for, or None if it has no parameter of ours."""
    pairs = parse_qsl(query.removeprefix("?"), keep_blank_values=True)
    pairs = [(name, text) for name, text in pairs if not name.startswith(_FOREIGN)]
    with blaming_the_link():
        return _visit(pairs) if pairs else None


def write(snapshot: Snapshot, shown: int, truth: bool) -> str:
    """The query that reopens this study. An `InputError` says why none can."""
    pairs = [*source_of(snapshot).items(), ("target", snapshot.target), *_run(snapshot)]
    if snapshot.previous:
        with suppress(cl.InputError):  # The study still travels, though its rival cannot.
            pairs += prefixed(VERSUS, _run(snapshot.previous))
    if shown < len(snapshot.rounds) - 1:
        pairs.append(("round", str(shown)))
    if truth:
        pairs.append(("truth", "true"))
    return urlencode(pairs)


def source_of(snapshot: Snapshot) -> Mapping[str, str]:
    """The parameters that make the study's network again."""
    network = snapshot.given_network
    if network is None:
        raise cl.InputError("A link cannot carry your data. Save the study as a file instead.")
    if not (snapshot.link or is_bundled(network)):
        raise cl.InputError("A link cannot carry a network from a file.")
    return snapshot.link or {"network": network.name}


def take_network(parameters: dict[str, str]) -> tuple[cl.Network, str, dict[str, str]]:
    """Pops the parameters of a network. Gives it, its usual target, and those parameters."""
    if not parameters.keys() & SOURCES.keys():
        parameters["network"] = "asia"
    given = dict(parameters)
    network, target = SOURCES[next(name for name in SOURCES if name in parameters)](parameters)
    return network, target, {name: text for name, text in given.items() if name not in parameters}


def changed_settings(settings: cl.Settings, usual: cl.Settings) -> Pairs:
    return [
        (option.name, option.text(value))
        for option in cl.Settings.options()
        if (value := getattr(settings, option.name)) != getattr(usual, option.name)
    ]


def read_settings(
    parameters: Mapping[str, str], usual: cl.Settings, others: Iterable[str]
) -> cl.Settings:
    """`usual`, as the parameters change it. Any that is no setting must be among `others`."""
    options = {option.name: option for option in cl.Settings.options()}
    known = [*SOURCES, *others, *options]
    for name in parameters:
        if name not in known[len(SOURCES) :]:
            raise unknown_name("parameter", name, known)
    given = options.keys() & parameters
    return usual.replace(**{name: options[name].parse(parameters[name]) for name in sorted(given)})


def prefixed(prefix: str, pairs: Iterable[tuple[str, str]]) -> Pairs:
    return [(prefix + name, text) for name, text in pairs]


def write_place(place: Place, snapshot: Snapshot) -> str:
    """The query that follows the study's. It leaves out whatever would be so anyway."""
    pairs: list[tuple[str, object]] = []
    if place.tab == "lessons" and place.lesson:
        pairs.append(("lesson", place.lesson))
    elif place.tab != "study":
        pairs.append(("tab", place.tab))
    if place.tab == COMPARE and place.race:
        pairs += prefixed(RACE, place.race.parameters)
    if place.note and place.note.preset:
        pairs.append(("note", f"{place.note.lesson}.{place.note.preset}"))
    if place.game != FIRST_GAME:
        pairs += zip(("level", "game"), place.game, strict=True)
    draft = place.draft
    usual = draft_of(snapshot)
    if draft and replace(draft, no_link=None) != usual and len(draft.arrows) <= MOST_CHARACTERS:
        pairs += [
            (parameter, getattr(draft, name))
            for parameter, name in _DRAFT.items()
            if getattr(draft, name) != getattr(Draft, name) or name == "arrows"
        ]
    return urlencode(pairs)


def write_draft(draft: Draft) -> str:
    """The query that opens the editor on `draft`, with a study of it behind."""
    if draft.no_link:
        raise cl.InputError(draft.no_link)
    known = draft.target in typed_network.typed_network(draft.source).variables
    return urlencode(draft.source | ({"target": draft.target} if known else {}) | {"tab": EDITOR})


def write_race(race: LinkedRace) -> str:
    """The query that runs `race` again."""
    if race.no_link:
        raise cl.InputError(race.no_link)
    return urlencode([("tab", COMPARE), *prefixed(RACE, race.parameters)])


def draft_of(snapshot: Snapshot | None) -> Draft:
    """What the editor opens on, unless a link says otherwise: the study's network, if typed."""
    if snapshot is None or "arrows" not in (link := snapshot.link or {}):
        return Draft()
    return Draft(**link, target=snapshot.target)


def _run(snapshot: Snapshot) -> Pairs:
    """The method, the settings and the rounds."""
    settings = snapshot.settings
    if callable(settings.strategy):
        raise cl.InputError("A link cannot carry a strategy of your own.")
    method = method_of(settings)
    name, text = ("do", _experiment) if settings.experiments is None else ("run", _from_the_menu)
    rounds = [(name, text(snapshot, a.rows, b.rows)) for a, b in pairwise(snapshot.rounds)]
    return [("method", method), *changed_settings(settings, method_settings(method)), *rounds]


def _experiment(snapshot: Snapshot, start: int, end: int) -> str:
    (condition, rows), *others = levels_given(snapshot.data, slice(start, end))
    if others or rows != snapshot.settings.batch_rows:
        raise cl.InputError("A link cannot carry rows that were added by hand.")
    return str(condition)


def _from_the_menu(snapshot: Snapshot, start: int, end: int) -> str:
    """A round's experiments, as far as its rows show them."""
    settings, run = snapshot.settings, []
    for condition, count in levels_given(snapshot.data, slice(start, end)):
        do = dict(condition.do)
        alike = (each for each in settings.experiments or () if each.levels == do)
        sizes = {size for each in alike if (size := each.rows or settings.batch_rows) <= count}
        sizes = sizes or {count}  # What if runs experiments that are not on the menu.
        # Repeats share a condition, so one large experiment would look like two small ones.
        if len(sizes) != 1 or count % min(sizes):
            raise cl.InputError("A link cannot carry these rounds. Save the study as a file.")
        run += [(do, min(sizes))] * (count // min(sizes))
    return menu_text(cl.Experiment(str(k), do, size) for k, (do, size) in enumerate(run, 1))


def _round(name: str, text: str, network: cl.Network) -> tuple[cl.Experiment, ...]:
    if name == "run":
        return checked_menu(text)
    return (cl.Experiment(name, dict(parse_condition(text, network.variables).do)),)


def _visit(pairs: Pairs) -> Visit:
    rounds = ("do", "run")
    cells = [(name, text) for name, text in pairs if name in rounds]
    caps.check("rounds", len(cells))
    left: dict[str, str] = {}
    for name, text in pairs:
        if name.removeprefix(VERSUS) not in rounds and left.setdefault(name, text) != text:
            raise cl.InputError(f"It gives {name!r} twice. Keep one.")
    versus, race = (_under(prefix, pairs) for prefix in (VERSUS, RACE))
    left = {name: text for name, text in left.items() if not name.startswith((VERSUS, RACE))}
    if race:
        left.setdefault("tab", COMPARE)

    note = _follow_lesson(left)
    network, target, source = take_network(left)
    settings = read_settings(left, method_settings(left.get("method", "paper")), _OWN)
    target, last = left.get("target", target), len(cells)
    return Visit(
        network,
        source,
        target,
        caps.checked(settings),
        [_round(name, text, network) for name, text in cells],
        Option("round", "", "", "int", highest=last).parse(left.get("round", str(last))),
        Option("truth", "", "", "bool").parse(left.get("truth", "false")),
        replace(_place(left, note), race=LinkedRace(tuple(race)) if race else None),
        _rival([*source.items(), ("target", target)], versus, settings) if versus else None,
    )


def _under(prefix: str, pairs: Pairs) -> Pairs:
    return [(name.removeprefix(prefix), text) for name, text in pairs if name.startswith(prefix)]


def _rival(question: Pairs, run: Pairs, settings: cl.Settings) -> Visit:
    """Another run of the same question. Unless it says otherwise, it hides the same variables."""
    options = {option.name: option for option in cl.Settings.options()}
    known = ["method", "do", "run", *options]
    for name, _ in run:
        if name not in known:
            raise unknown_name("parameter", VERSUS + name, [VERSUS + each for each in known])
    hide = {"hide": dict(run).get("hide", options["hide"].text(settings.hide) or "none")}
    rival = _visit([*question, *hide.items(), *run])
    if set(rival.settings.hide) != set(settings.hide):
        raise cl.InputError("Two runs compare only if they hide the same variables.")
    return rival


def _place(parameters: dict[str, str], note: Note | None) -> Place:
    if "note" in parameters:
        name, _, number = parameters["note"].partition(".")
        note = _preset(name, number)[1]
    tabs = tuple(tab.name for tab in TABS)
    level = parameters.get("level", FIRST_GAME[0])
    number = parameters.get("game", str(FIRST_GAME[1]))[:20]
    typed = {name: parameters[each] for each, name in _DRAFT.items() if each in parameters}
    return Place(
        Option("tab", "", "", "choice", tabs).parse(parameters.get("tab", "study")),
        parameters.get("lesson") or (note.lesson if note else None),
        note,
        checked_game(level, int(number) if number.isdecimal() else number),
        Draft(**typed) if typed else None,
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
    preset, note = _preset(lesson.name, parameters["preset"])
    for name, text in parse_qsl(preset.query):
        parameters.setdefault(name, text)
    return note


def _preset(name: str, text: str) -> tuple[Preset, Note]:
    lesson = find_lesson(name)
    number = Option("preset", "", "", "int", lowest=1, highest=len(lesson.presets)).parse(text)
    preset = lesson.presets[number - 1]
    return preset, Note(preset.label, preset.note, lesson.name, number)


@contextmanager
def blaming_the_link() -> Iterator[None]:
    try:
        yield
    except cl.InputError as error:
        raise cl.InputError(f"This link could not be opened. {error.plain}") from error
