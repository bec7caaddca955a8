"""Every option of a study: its default, range and help. The form and the command line read it."""

import dataclasses
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, Literal, Self

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.data.experiment import Experiment
from csilcsl_core.data.menu import EXAMPLE, checked_menu, menu_text
from csilcsl_core.errors import InputError, real_number, unknown_name, whole_number
from csilcsl_core.limits import MAX_LOCAL_SET, MAX_ROWS
from csilcsl_core.networks.faults import FAULTS
from csilcsl_core.planning.strategies import STRATEGIES, StrategyFunction
from csilcsl_core.planning.thresholds import SETTLED_NATS
from csilcsl_core.posterior.knowledge import Knowledge
from csilcsl_core.scores import SCORES, Score, find_score
from csilcsl_core.scores.regression import needs_the_model
from csilcsl_core.support import notation


@dataclass(frozen=True)
class Option:
    """One field of `Settings`, described for a form or a command line."""

    name: str
    label: str
    help: str
    kind: Literal[
        "choice", "several", "int", "float", "bool", "edges", "tiers", "names", "costs", "menu"
    ]
    choices: tuple[str, ...] = ()
    lowest: float = 0
    highest: float = 0
    none_means: str | None = None
    simulation_only: bool = False

    @property
    def names_variables(self) -> bool:
        """Whether the value holds variables' names, and so belongs to one network or table."""
        return self.kind in (*notation.KINDS, "menu")

    def check(self, value: Any) -> Any:
        """`value` in its plain type, or an error that says what is allowed."""
        try:
            return self._checked(value)
        except InputError as error:
            if self.label:
                error.plain = error.plain.replace(self.name, f"“{self.label}”", 1)
            raise

    def _checked(self, value: Any) -> Any:
        if value is None and self.none_means:
            return None
        if self.kind == "menu":
            return checked_menu(value)
        if self.names_variables:
            return notation.checked(self.kind, self.name, value)
        if self.kind == "several":
            return self._some_choices(value)
        if self.kind == "int":
            return whole_number(self.name, value, int(self.lowest), self.highest)
        if self.kind == "float":
            return real_number(self.name, value, self.lowest, self.highest)
        if self.kind == "bool":
            if value not in (True, False):
                raise InputError(f"{self.name} must be true or false, not {value!r}.")
            return bool(value)
        if value not in self.choices:
            raise unknown_name(self.name, value, self.choices)
        return value

    def _some_choices(self, value: Any) -> tuple[str, ...]:
        """Any of the choices, in their usual order. "all" and "none" stand for what they say."""
        if isinstance(value, str):
            value = [word.strip() for word in value.split(",") if word.strip()]
        if not isinstance(value, Iterable) or isinstance(value, Mapping):
            raise InputError(
                f"{self.name} must be a list such as {[*self.choices]}, not {value!r}.",
                f"{self.name} must be some of its choices, or none.",
            )
        words = [str(word).lower().replace(" ", "_").replace("-", "_") for word in value]
        for word in words:
            if word not in (*self.choices, "all", "none"):
                raise unknown_name("choice", word, self.choices, f"in {self.name}")
        return tuple(choice for choice in self.choices if choice in words or "all" in words)

    def parse(self, text: str) -> Any:
        """The checked value of this option as typed on a command line or in a link."""
        words = {"none": None, "true": True, "false": False}
        if self.names_variables and text.strip().lower() == "none":
            return self.check(None if self.none_means else ())
        if self.kind in ("choice", "several") or self.names_variables:
            return self.check(text)
        if text.lower() in words:
            return self.check(words[text.lower()])
        try:
            number = int(text) if self.kind == "int" else float(text)
        except ValueError:
            return self.check(text)
        return self.check(number)

    def text(self, value: Any) -> str:
        """The text that `parse` reads back as `value`."""
        if value is None or isinstance(value, bool):
            return str(value).lower()
        if self.kind == "several":
            return ",".join(value)
        if self.kind == "menu":
            return menu_text(value)
        return notation.written(self.kind, value) if self.names_variables else str(value)


def _option(default: Any, label: str, help: str, kind: str, **limits: Any) -> Any:
    return field(default=default, metadata={"label": label, "help": help, "kind": kind, **limits})


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The options of a study. `Settings()` is the best method; `Settings.paper()` the paper's.

    All are given by keyword, checked at once, and cannot be changed afterwards.

    Parameters
    ----------
    strategy : str or callable
        How the next experiment is chosen: a name in `STRATEGIES`, or a function of an `Evidence`.
    neighbourhood : {"adaptive", "fixed"}
        Whether the local set is chosen anew each round, or is a Markov blanket found once.
    score : str or Score
        How a family is scored: "auto" uses real values as they were read, and is "mixture" on
        a table of labels alone. "mixture" and "bdeu" use bins. Or a `Score` of your own.
    hidden_causes : bool
        Whether a pair may share a cause that was not measured. See `Posterior.confounded`.
    feedback : bool
        Whether variables may cause each other in a loop. See `Posterior.feedback`.
    prior : {"order", "uniform"}
        The prior on graphs.
    ess : float
        The equivalent sample size of the BDeu score.
    max_parents : int
        The most parents that a variable may have within the local set.
    max_local : int
        The most variables in the exact sum, the target included.
    alpha : float
        The significance level of a fixed blanket's tests.
    symmetric : bool
        Whether a fixed blanket keeps a neighbour only if it finds the target in turn.
    blanket_rows : int or None
        Separate simulated rows for a fixed blanket. None uses the observed ones.
    observed_rows : int
        Simulated rows before any experiment.
    batch_rows : int
        The rows that one experiment gives.
    stop_on : {"target", "structure"}
        The entropy that the stop rule watches.
    stop_entropy : float or None
        Its threshold in nats. None never stops early.
    max_rounds : int
        The most experiments that `Study.run` makes.
    seed : int
        One seed gives one result.
    required, forbidden : iterable of (cause, effect), or text
        Edges known to exist, and known not to. Required ones may form a loop if `feedback` is on
        and the table has real values.
    tiers : iterable of groups of names, or text
        Groups in time, earliest first. No edge leads back.
    randomised : collection of str, or text
        Inputs that were set by lot in every row, and so have no causes.
    forceable : collection of str, or None
        The variables that an experiment can force. None allows all.
    costs : mapping, or text
        The cost of forcing each variable. It is 1 for the others.
    experiments : iterable of Experiment, text or None
        The menu of what can be run, which takes the place of `forceable` and `costs`. None offers
        one experiment for each forceable variable, which spreads it over its range.
    hide : collection of str, or text
        Variables of a simulated network that act on the others, but are never measured or forced.
    faults : collection of str, or text
        The faults of a simulated laboratory: "bent", "soft", "drift", "side_effects", or "all".
        A discrete network takes only "soft" and "side_effects".

    Attributes
    ----------
    strategy, neighbourhood, score, ...
        Each parameter, in its checked form.
    forceable_variables : tuple of str, or None
        Those that the menu forces, or without one `forceable`.

    Examples
    --------
    >>> Settings.paper(seed=3).replace(batch_rows=50).batch_rows
    50
    """

    strategy: str | StrategyFunction = _option(
        "information_gain", "Strategy", "How the next experiment is chosen.", "choice"
    )
    neighbourhood: str = _option(
        "adaptive",
        "Neighbourhood",
        "fixed: the Markov blanket, found once. adaptive: chosen anew from all rows each round.",
        "choice",
        choices=("fixed", "adaptive"),
    )
    score: str | Score = _option(
        "auto",
        "Score",
        "auto: real values as they were read, and the mixture for labels. "
        "bdeu: one prior for every table. mixture: an average over priors, from nearly "
        "deterministic tables to weak effects.",
        "choice",
        choices=tuple(SCORES),
    )
    hidden_causes: bool = _option(
        True,
        "Hidden causes",
        "Something that was not measured may drive two variables. An edge is then sure only once "
        "an experiment has tested it.",
        "bool",
    )
    feedback: bool = _option(
        True,
        "Feedback",
        "Variables may cause each other in a loop, as in X ⇄ Y. It takes experiments to show one.",
        "bool",
    )
    prior: str = _option(
        "order",
        "Graph prior",
        "order: a graph weighs as many variable orders as it fits. uniform: all weigh the same, "
        "which is slower.",
        "choice",
        choices=("order", "uniform"),
    )
    ess: float = _option(
        1.0,
        "Equivalent sample size",
        "The imaginary rows that the BDeu score spreads over each table.",
        "float",
        lowest=1e-6,
        highest=1e6,
    )
    max_parents: int = _option(
        7,
        "Most parents",
        "The most parents that a variable may have within the local set.",
        "int",
        highest=MAX_LOCAL_SET - 1,
    )
    max_local: int = _option(
        18,
        "Largest local set",
        "The most variables in the exact sum, the target included.",
        "int",
        lowest=2,
        highest=MAX_LOCAL_SET,
    )
    alpha: float = _option(
        0.05,
        "Significance level",
        "The blanket search calls two variables independent above this p-value.",
        "float",
        lowest=1e-12,
        highest=0.999,
    )
    symmetric: bool = _option(
        True,
        "Symmetry check",
        "The blanket search keeps a neighbour only if it finds the target in turn.",
        "bool",
    )
    blanket_rows: int | None = _option(
        None,
        "Rows for the blanket",
        "Separate observed rows, used only to find a fixed blanket.",
        "int",
        highest=MAX_ROWS,
        none_means="use the observed rows",
        simulation_only=True,
    )
    observed_rows: int = _option(
        1000,
        "Observed rows",
        "Rows observed before any experiment.",
        "int",
        highest=MAX_ROWS,
        simulation_only=True,
    )
    batch_rows: int = _option(
        200, "Rows per round", "Rows that one experiment gives.", "int", lowest=1, highest=MAX_ROWS
    )
    stop_on: str = _option(
        "target",
        "Stop rule",
        "structure: watch the entropy of the whole local set. target: watch that of the target's "
        "own edges, and wait until its neighbourhood stops changing.",
        "choice",
        choices=("structure", "target"),
    )
    stop_entropy: float | None = _option(
        SETTLED_NATS,
        "Stop at entropy",
        "Stop once the watched entropy is at or below this, in nats.",
        "float",
        highest=1000,
        none_means="never stop early",
    )
    max_rounds: int = _option(
        12, "Most rounds", "Stop after this many experiments.", "int", highest=10_000
    )
    seed: int = _option(0, "Seed", "One seed gives one result.", "int", highest=2**53 - 1)
    required: Iterable[Sequence[str]] = _option(
        (), "Required edges", "Edges known to exist, such as: smoke -> lung, lung -> xray.", "edges"
    )
    forbidden: Iterable[Sequence[str]] = _option(
        (), "Forbidden edges", "Edges known not to exist, such as: xray -> lung.", "edges"
    )
    tiers: Iterable[Iterable[str]] = _option(
        (),
        "Tiers in time",
        "Groups, earliest first, such as: age, sex; diet; disease. No edge leads back in time.",
        "tiers",
    )
    randomised: Collection[str] = _option(
        (),
        "Randomised inputs",
        "Set by lot in every row, so that nothing causes them, such as: dose, arm.",
        "names",
    )
    forceable: Collection[str] | None = _option(
        None,
        "Can be forced",
        "The variables that an experiment can force, such as: diet, drug.",
        "names",
        none_means="all of them",
    )
    costs: Mapping[str, float] | Iterable[tuple[str, float]] = _option(
        (), "Costs", "The cost of forcing each, such as: diet = 3, drug = 10. Else 1.", "costs"
    )
    experiments: Iterable[Experiment] | None = _option(
        None,
        "Menu of experiments",
        f"What can be run, in place of the two settings above, such as: {EXAMPLE}.",
        "menu",
        none_means="one for each variable that can be forced",
    )
    hide: Collection[str] = _option(
        (),
        "Hide variables",
        "Variables that still act on the others, but are never measured or forced.",
        "names",
        simulation_only=True,
    )
    faults: Collection[str] = _option(
        (),
        "Faults of the laboratory",
        "bent: curved relations and skewed readings. soft: a forced variable still feels its "
        "causes. drift: each batch shifts the readings. side_effects: forcing one variable lowers "
        "two others. all: the four together. A discrete network takes only soft and side_effects.",
        "several",
        choices=FAULTS,
        simulation_only=True,
    )

    def __post_init__(self) -> None:
        for option in self.options():
            value = getattr(self, option.name)
            own = {"strategy": callable(value), "score": isinstance(value, Score)}
            if not own.get(option.name):
                object.__setattr__(self, option.name, option.check(value))
        knowledge = self._knowledge  # refuses rules that contradict each other
        if not self.feedback:
            knowledge.refuse_cycle("A loop needs feedback to be on.")

    @property
    def _knowledge(self) -> Knowledge:
        return Knowledge.of(self.required, self.forbidden, self.tiers, self.randomised)

    @property
    def forceable_variables(self) -> tuple[str, ...] | None:
        """Those that the menu forces, or without one `forceable`. None means all."""
        if self.experiments is None:
            return None if self.forceable is None else tuple(self.forceable)
        return tuple(dict.fromkeys(name for each in self.experiments for name in each.do))

    @property
    def _score(self) -> Score:
        return find_score(self.score, self.ess)

    def _reads_values(self, data: Dataset) -> bool:
        """Whether the score takes these rows' numbers as they were read, and not their bins."""
        return self.score == "auto" and needs_the_model(data)

    def _check_loops(self, data: Dataset) -> None:
        """Refuse a required loop where the sum is over graphs that have none."""
        if not self._reads_values(data):
            why = "A loop can be required only in a table of real values, under the score auto."
            self._knowledge.refuse_cycle(why)

    def _check_hidden(self, variables: Collection[str]) -> None:
        """Refuse to hide what is not among a network's `variables`."""
        self._refuse_unknown({"hide": self.hide}, variables)

    def _check_names(self, variables: Collection[str]) -> None:
        """Refuse a name that is not among `variables`."""
        named: dict[str, Iterable[str]] = {
            "required": chain(*self.required),
            "forbidden": chain(*self.forbidden),
            "tiers": chain(*self.tiers),
            "randomised": self.randomised,
            "forceable": self.forceable or (),
            "costs": dict(self.costs),
        }
        self._refuse_unknown(named, variables)

    def _refuse_unknown(
        self, named: Mapping[str, Iterable[str]], variables: Collection[str]
    ) -> None:
        for option in self.options():
            for name in named.get(option.name, ()):
                if name not in variables:
                    error = unknown_name("variable", name, variables, f"in {option.name}")
                    plain = unknown_name("variable", name, variables, f"in “{option.label}”")
                    raise InputError(str(error), plain.plain)

    @classmethod
    def options(cls) -> tuple[Option, ...]:
        """A description of each field."""
        # Strategies can be registered at any time, so their names are looked up anew.
        live: dict[str, Mapping[str, Any]] = {"strategy": {"choices": tuple(STRATEGIES)}}
        return tuple(
            Option(each.name, **each.metadata, **live.get(each.name, {}))
            for each in dataclasses.fields(cls)
        )

    @classmethod
    def paper(cls, **changes: Any) -> Self:
        """The method and the experiment of Zhou and others (2012)."""
        return cls(
            strategy="nonsymmetric",
            neighbourhood="fixed",
            score="bdeu",
            hidden_causes=False,
            feedback=False,
            prior="order",
            ess=1.0,
            max_parents=4,
            max_local=14,
            alpha=0.05,
            symmetric=False,
            blanket_rows=5000,
            observed_rows=20,
            batch_rows=200,
            stop_on="structure",
            stop_entropy=0.0,
            max_rounds=6,
        ).replace(**changes)

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        names = [each.name for each in dataclasses.fields(self)]
        for name in changes:
            if name not in names:
                raise unknown_name("setting", name, names)
        return dataclasses.replace(self, **changes)
