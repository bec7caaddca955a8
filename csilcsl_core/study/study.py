"""The loop: learn, recommend an experiment, take its rows, and learn again."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial, reduce
from typing import Any, Self, cast

import networkx as nx
import pandas as pd
from numpy.random import Generator

from csilcsl_core.data.coding.binning import Bins
from csilcsl_core.data.coding.corrections import Corrections, LeftOut
from csilcsl_core.data.dataset import Dataset, Extent, check_conditions
from csilcsl_core.data.experiment import Do, Experiment
from csilcsl_core.data.reading.tables import File
from csilcsl_core.data.treatments import completed
from csilcsl_core.errors import InputError, whole_number
from csilcsl_core.networks.faults import with_faults
from csilcsl_core.networks.laboratory import Laboratory
from csilcsl_core.networks.network import Network
from csilcsl_core.planning.plan import Plan, make_plan
from csilcsl_core.planning.prediction.answers import prediction
from csilcsl_core.planning.prediction.best import Aim, Goal, best_of_menu, best_setting
from csilcsl_core.planning.prediction.predictor import Predictor
from csilcsl_core.planning.prediction.questions import question_of
from csilcsl_core.planning.recommendation import Recommendation
from csilcsl_core.planning.strategies import StrategyFunction
from csilcsl_core.scores import Score
from csilcsl_core.support.showing import ShowsItself
from csilcsl_core.support.streams import Stream

from .learner import evidence_again, learn_round, predictor_after
from .metrics import confounding_error, l1_error, target_error
from .rounds import Round
from .saving.studies import Contents, read_study, write_study
from .settings import Settings
from .stopping import stop_reason


class Study(ShowsItself):
    """A study of one target's causes and effects, round by round.

    Round 0 is learned at once.

    Parameters
    ----------
    source : Network, Dataset or laboratory
        A `Network` stands in for the laboratory: it makes the rows and grades the results. So does
        any object with its `sample` and `graph`. With a `Dataset`, the errors are None and you
        bring each batch to `add`.
    target : str
        The variable whose direct causes and effects are wanted.
    settings : Settings, optional
        The method and its options.

    Attributes
    ----------
    target, settings
        As given.
    network : Network or None
        The network that makes the rows, with the variables of `settings.hide` hidden.
    given_network : Network or None
        The same before they were hidden.
    rounds : tuple of Round
        The record of each round so far.
    data : Dataset
        All rows so far.
    blanket_data : Dataset
        The rows that a fixed blanket is found from.
    done : bool
        Whether `run` would stop here.
    stop_reason : str or None
        Why it would.
    last_plan : Plan or None
        The latest plan for the next round, if `plan` has made one. It is saved with the study.
    reference : networkx.DiGraph or None
        A graph from `reference_graph` to save with the study, if you set one. The page and
        `csilcsl learn` grade the edges against it. Learning never reads it.

    Examples
    --------
    >>> import csilcsl_core as cl
    >>> study = cl.Study(cl.load_network("asia"), "either", cl.Settings.paper())
    >>> study.run().entropy < study.rounds[0].entropy
    True
    """

    reference: nx.DiGraph | None = None
    _data: Dataset
    # The rows are held once, in `_data`: each round keeps only how far they reached.
    _history: list[tuple[Round, Extent]]
    _planned: tuple[Round, Plan] | None  # a plan, and the round that it follows
    _ahead: "Study | None"  # see `work_ahead`
    _predictors: tuple[tuple[Round, Predictor], ...] = ()

    def __init__(
        self, source: Laboratory | Dataset, target: str, settings: Settings | None = None
    ) -> None:
        if not isinstance(source, Laboratory | Dataset):
            raise InputError(
                f"A study needs a Network or a Dataset, not {type(source).__name__}. "
                "Use load_network(name), read_data(path) or Dataset.from_frame(frame)."
            )
        self._begin(target, settings, None if isinstance(source, Dataset) else source)
        if not isinstance(source, Dataset):
            rng = Stream.ROWS.generator(self.settings.seed, 0)
            source = self._simulate(self.settings.observed_rows, None, rng)
        check_conditions(source)
        _check_target(source, target)
        self._learn(source)

    @property
    def target(self) -> str:
        return self._target

    @property
    def settings(self) -> Settings:
        return self._settings

    @property
    def network(self) -> Network | None:
        """The network that makes the rows, or None in a study of data."""
        return self._network

    @property
    def given_network(self) -> Network | None:
        """The network before the variables of `settings.hide` were hidden."""
        return self._source if isinstance(self._source, Network) else None

    @property
    def rounds(self) -> tuple[Round, ...]:
        return tuple(record for record, _ in self._history)

    @property
    def data(self) -> Dataset:
        """All rows so far."""
        return self._data

    def data_at(self, number: int) -> Dataset:
        """The rows that a round learned from. -1 is the last round, as in `rounds`."""
        count = len(self._history)
        number = whole_number("The round's number", number, -count, count - 1) % count
        return self._data if number == count - 1 else self._data._back_to(self._history[number][1])

    @property
    def blanket_data(self) -> Dataset:
        """The rows that a fixed blanket is found from: a separate sample, or those of round 0."""
        separate = self._blanket_sample()
        return self.data_at(0) if separate is None else separate

    @property
    def stop_reason(self) -> str | None:
        """Why the study is done, or None while it is not."""
        return stop_reason(self.rounds, self.settings)

    @property
    def done(self) -> bool:
        """Whether `run` would stop here. `recommend`, `step` and `add` go on working."""
        return self.stop_reason is not None

    @property
    def last_plan(self) -> Plan | None:
        """The latest plan for the next round, if `plan` has made one."""
        after, plan = self._planned or (None, None)
        return plan if after is self._history[-1][0] else None

    def recommend(self) -> Recommendation:
        """The experiment to run next."""
        return self.rounds[-1].recommendation

    def plan(self, budget: float, *, confirm: Experiment | None = None) -> Plan:
        """The experiments that together teach most about the target, to run side by side.

        They are chosen by information gain, whatever the study's strategy.

        Parameters
        ----------
        budget : float
            The most that they may cost together. Unless stated otherwise, each costs 1.
        confirm : Experiment, optional
            One that the plan must begin with, such as `best` gives. It is paid for from the budget.

        Examples
        --------
        >>> import csilcsl_core as cl
        >>> study = cl.Study(cl.load_network("chain"), "slip")
        >>> _ = study.step("wet")
        >>> [each.name for each in study.plan(1, confirm=study.best("no", at_most=1))]
        ['wet=no']
        """
        last = self.rounds[-1]
        evidence = evidence_again(self.data, last, self.settings)
        self._planned = last, make_plan(evidence, budget, confirm)
        return self._planned[1]

    def predict(self, do: Experiment | Do, state: str | None = None) -> pd.DataFrame:
        """What a forcing would do to the target and the variables around it, by all paths.

        The first question after a round takes as long as a few rounds. Later ones are quick.

        Parameters
        ----------
        do : mapping or Experiment
            Each variable with its number or state, or a treatment's name with its dose.
        state : str, optional
            For a target with labels, the one to report, such as the goal given to `best`.

        Returns
        -------
        DataFrame
            A row for each variable, the target first. `shift` is the change of its mean from
            `baseline`, which is that of the observed rows. For labels both are of the share of
            `state`. `low` to `high` is the 95% interval, over graphs, hidden causes, loops and
            curves. Where that is wide for a reason, `note` gives it.

        Examples
        --------
        >>> import csilcsl_core as cl
        >>> study = cl.Study(cl.load_network("chain"), "slip")
        >>> _ = study.step("wet")
        >>> bool(study.predict({"wet": "yes"}).low["slip"] > 0)
        True
        """
        question = question_of(do, self.data)
        predictor = self._predictor(question.forced(self.data))
        return prediction(predictor, question, self.settings._knowledge.randomised, state)

    def best(self, goal: Goal, at_most: int = 2) -> Experiment:
        """The setting, within the range seen, or the item of the menu, that best serves a goal.

        `predict` gives its gain, and `step` or `plan(budget, confirm=...)` tests it. If nothing is
        known to help, it forces nothing.

        Parameters
        ----------
        goal : "max", "min", float or str
            To raise the target, to lower it, a number to bring it to, or one of its states.
        at_most : int, default 2
            How many of the forceable variables it may set. A menu's items are taken as they are.

        Examples
        --------
        >>> import csilcsl_core as cl
        >>> study = cl.Study(cl.load_network("chain"), "slip")
        >>> _ = study.step("wet")
        >>> dict(study.best("no", at_most=1).do)
        {'wet': 'no'}
        """
        at_most, predictor = whole_number("at_most", at_most, 1), self._predictor()
        aim, forceable = Aim(predictor, self.target, goal), self.settings.forceable_variables
        if self.settings.experiments:
            return best_of_menu(predictor, aim, self.settings.experiments)
        return best_setting(
            predictor, aim, self.data.variables if forceable is None else forceable, at_most
        )

    def step(self, do: Experiment | Sequence[Experiment] | Do = None) -> Round:
        """Simulate the recommended experiment, or `do`, and learn from it. `{}` only observes.

        Several experiments, such as a plan, are run side by side as one round.
        """
        advised, ahead, self._ahead = self.recommend().experiment, self._ahead, None
        do = advised if do is None else do
        if ahead and ahead.rounds[-2] is self.rounds[-1] and do == advised:
            self._data, self._history = ahead._data, list(ahead._history)
            return self.rounds[-1]
        if not isinstance(do, tuple | list):
            do = [do if isinstance(do, Experiment) else Experiment("step", cast(Do, do))]
        if not do or not all(isinstance(each, Experiment) for each in do):
            raise InputError(f"A round needs one Experiment or more, not {do!r}.")
        rng = Stream.ROWS.generator(self.settings.seed, len(self._history))
        batches = [self._simulate(e.rows or self.settings.batch_rows, e.levels, rng) for e in do]
        data = reduce(partial(Dataset.join, repeats=True, same_units=True), batches, self.data)
        if self.network is not None:
            data._notes = self.data._notes  # Advice on a user's file does not fit a network's rows.
        return self._learn(data)

    def add(self, batch: Dataset, *, repeats: bool = False, same_units: bool = False) -> Round:
        """Learn from a new batch of rows. If that fails, the study is unchanged.

        Parameters
        ----------
        batch : Dataset
            The rows. Those that the study already holds are left out, as in `Dataset.join`, and
            a batch with no new row is refused.
        repeats : bool, default False
            Keep them all.
        same_units : bool, default False
            Take the batch even if its values are so far from the study's that other units seem
            likely. Otherwise such a batch is refused, with a question.
        """
        if not isinstance(batch, Dataset):
            raise InputError(
                f"add() takes a Dataset, not {type(batch).__name__}. "
                "Use read_data(path, ...) or Dataset.from_frame(frame, ...)."
            )
        if not len(batch):
            raise InputError("The batch has no rows.")
        return self._learn(self.data.join(batch, repeats=repeats, same_units=same_units))

    def run(self) -> Round:
        """Step until the study is done, and return the last round."""
        while not self.done:
            self.step()
        return self.rounds[-1]

    def undo(self) -> Round:
        """Drop the last round and its rows, and return the round that is now the last."""
        if len(self._history) == 1:
            raise InputError("There is nothing to undo: the study is at round 0.")
        self._data = self.data_at(-2)
        self._history.pop()
        return self.rounds[-1]

    def relearn(
        self,
        *,
        bins: Bins | None = None,
        target: str | None = None,
        settings: Settings | None = None,
    ) -> Self:
        """A new study of the same batches, round by round. This one stays as it is.

        `bins` is as in `Dataset.rebin`, and takes its cut points from the rows of all rounds.
        A simulated study keeps its laboratory: what is hidden, its faults, and then its seed.
        """
        whole = self.data if bins is None else self.data.rebin(bins)
        if self.network and not self.network.continuous and whole.states != self.data.states:
            raise InputError("Simulated rows cannot be binned. Leave out bins=.")
        study = object.__new__(type(self))
        target = self.target if target is None else target
        study._begin(target, self._with_own_laboratory(settings or self.settings), self._source)
        study.reference = self.reference
        _check_target(whole, target)
        for number, record in enumerate(self.rounds):
            study._learn(self.data_at(number) if bins is None else whole.take(slice(record.rows)))
        return study

    def correct(
        self,
        conditions: Mapping[Any, str] | None = None,
        *,
        treatments: Mapping[str, str | None] | None = None,
        remove: str | Iterable[str] = (),
        leave_out: LeftOut = None,
    ) -> Self:
        """A new study with mistakes in its rows mended, round by round. This one stays as it is.

        A round that is left with no rows of its own goes.

        Parameters
        ----------
        conditions, treatments, remove, leave_out
            As in `Dataset.correct`.
        """
        if self._laboratory is not None:
            raise InputError("Simulated rows have nothing to correct. Undo a round instead.")
        whole, kept = self.data._corrected(
            Corrections(
                conditions=conditions or {},
                treatments=treatments or {},
                remove=remove,
                leave_out=leave_out,
            )
        )
        settings = self.settings
        if treatments and (menu := settings.experiments):
            menu = [replace(e, do={}) if e.treatment in treatments else e for e in menu]
            settings = settings.replace(experiments=menu)
        study = object.__new__(type(self))
        study._begin(self.target, settings, None)
        study.reference = self.reference
        for end in sorted({int(kept[: record.rows].sum()) for record in self.rounds} - {0}):
            study._learn(whole.take(slice(end)))
        return study

    def save(self, file: File) -> None:
        """Write the data, settings, rounds and any plan to a path or an open binary file."""
        parts = self.target, self.settings, self.given_network, self._history, self.data
        write_study(file, Contents(*parts, self.last_plan, self.reference))

    @classmethod
    def load(
        cls,
        file: File,
        *,
        strategy: str | StrategyFunction | None = None,
        score: str | Score | None = None,
    ) -> Self:
        """A saved study, which continues as the original would.

        A file holds no code: if the study used a `strategy` or `score` of your own, give it again.
        """
        study = object.__new__(cls)
        saved = read_study(file, strategy=strategy, score=score)
        study._begin(saved.target, saved.settings, saved.network)
        study._history, study._data, study.reference = saved.history, saved.data, saved.reference
        study._planned = None if saved.plan is None else (study.rounds[-1], saved.plan)
        return study

    def __copy__(self) -> Self:
        """A study that goes its own way from here. The rows and rounds so far are shared."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _history=list(self._history))
        return twin

    def __repr__(self) -> str:
        return f"<Study of {self.target!r} at {self.rounds[-1]!r}>"

    def _begin(self, target: str, settings: Settings | None, source: Laboratory | None) -> None:
        if not isinstance(settings, Settings | None):
            raise InputError(f"settings must be a Settings, not {type(settings).__name__}.")
        self._target = target
        self._settings = settings or Settings()
        self._source = self._laboratory = source
        self._network = None
        if isinstance(source, Network):
            self.settings._check_hidden((*source.variables, *source.hidden))
            self._network = source.hide(tuple(self.settings.hide))
            self._laboratory = with_faults(self._network, self.settings.faults, self.settings.seed)
            if target in self._network.hidden:
                raise InputError(f"{target!r} is hidden, so it cannot be the target. Pick another.")
        elif source is not None and (self.settings.hide or self.settings.faults):
            raise InputError("Only a Network can hide variables or take faults. Leave them out.")
        self._history, self._ahead, self._planned = [], None, None

    def _predictor(self, forced: Sequence[str] = ()) -> Predictor:
        """For the last round. A second one is kept, for forcing what the first left outside."""
        record = self.rounds[-1]
        kept = [each for then, each in self._predictors if then is record]
        kept = kept or [predictor_after(self.data, record, self.settings)]
        if not {*kept[0].inside}.issuperset(forced) and not {*kept[-1].inside}.issuperset(forced):
            kept[1:] = [predictor_after(self.data, record, self.settings, forced)]
        self._predictors = tuple((record, each) for each in kept)
        return next((each for each in kept if {*each.inside}.issuperset(forced)), kept[-1])

    def _with_own_laboratory(self, settings: Settings) -> Settings:
        """`settings` with the laboratory that made this study's rows."""
        if self.network is None or not isinstance(settings, Settings):
            return settings
        own = self.settings
        if settings.hide not in ((), own.hide) or settings.faults not in ((), own.faults):
            raise InputError("Other faults or hidden variables need new rows. Begin a new study.")
        seed = own.seed if own.faults else settings.seed
        return settings.replace(hide=own.hide, faults=own.faults, seed=seed)

    def _simulate(self, rows: int, do: Mapping[str, str | None] | None, rng: Generator) -> Dataset:
        if self._laboratory is None:
            raise InputError(
                "This study has no network to simulate. Run the experiment that recommend() "
                "names, then pass its rows to add()."
            )
        return self._laboratory.sample(rows, do, rng)

    def _blanket_sample(self) -> Dataset | None:
        if self._laboratory is None or self.settings.blanket_rows is None:
            return None
        rng = Stream.BLANKET_ROWS.generator(self.settings.seed, 0)
        return self._simulate(self.settings.blanket_rows, None, rng)

    def _learn(self, data: Dataset) -> Round:
        if (menu := self.settings.experiments) and (whole := completed(menu, data)) != tuple(menu):
            self._settings = self.settings.replace(experiments=whole)
        self.settings._check_loops(data)
        previous = self._history[-1][0] if self._history else None
        blanket_data = None if previous else self._blanket_sample()
        record = learn_round(data, self.target, self.settings, previous, blanket_data)
        if self._laboratory is not None and (truth := self._laboratory.graph) is not None:
            record = replace(
                record,
                l1_error=l1_error(record.posterior, truth),
                target_error=target_error(record.posterior, truth, self.target),
                confounding_error=confounding_error(record.posterior, truth, self.target),
            )
        self._data = data
        self._history.append((record, data._extent()))
        return record


def work_ahead(study: Study) -> None:
    """Simulate the recommended round now, so that `step` need not. The study looks unchanged.

    A strategy, score or laboratory that was passed as an object may keep state, so it gets no
    extra call: such a study is left alone.
    """
    named = isinstance(study.settings.strategy, str) and isinstance(study.settings.score, str)
    if named and study.network is not None:
        twin = copy(study)
        twin.step()  # at once, if this round has been made before
        study._ahead = twin


def _check_target(data: Dataset, target: str) -> None:
    if target not in data.variables:
        raise data._unknown("target", target)
    if len(data.states[target]) < 2:
        raise InputError(
            f"The target {target!r} is constant, so nothing can depend on it. "
            "Choose another, or declare the states that experiments may yet show."
        )
