"""The levels that the user is trying out, and what the latest round predicts of them."""

from copy import copy

import traitlets

import csilcsl_core as cl

from .current import CurrentStudy
from .jobs import Jobs
from .knobs import Levels, knob_of, levels_in
from .predictions import Answer, Goal, ask
from .worker import Job, Worker


class WhatIf(traitlets.HasTraits):
    """It asks a copy of the study in a thread of its own, so a slider waits for no other job."""

    levels = traitlets.Instance(dict, allow_none=True, help="None while What if is closed.")
    answer = traitlets.Instance(Answer, allow_none=True, help="It may lag behind `levels`.")
    pondering = traitlets.Unicode("", help="What is taking long, if anything is.")

    def __init__(self, current: CurrentStudy, jobs: Jobs) -> None:
        super().__init__()
        self._current, self._jobs = current, jobs
        self._study: cl.Study | None = None
        self._goal: Goal | None = None  # The target's figures are about it.
        self._is_asking = self._is_due = False
        self._worker = Worker(
            lambda busy: None,
            lambda progress: self.set_trait("pondering", progress.task if progress else ""),
            jobs.fail,
        )
        current.observe(self._follow, "snapshot")
        current.observe(lambda change: self.close(), "opened")
        current.observe(lambda change: self.close() if change.new else None, "chosen")

    def open(self) -> None:
        """With the variable that was picked for the next step, if any."""
        snapshot = self._current.snapshot
        if snapshot and not len(snapshot.data):
            raise cl.InputError("There are no rows to predict from yet. Step first.")
        picked = snapshot and snapshot.first_forced(self._current.chosen)
        self.try_out({picked: knob_of(snapshot.data, picked).first} if snapshot and picked else {})

    def close(self) -> None:
        self._worker.stop()
        self.levels = self.answer = self._goal = None

    def try_out(self, levels: Levels, goal: Goal | None = None) -> None:
        current = self._current
        if current.snapshot is None:
            return
        current.chosen = current.selected = self._jobs.error = None
        current.shown = len(current.snapshot.rounds) - 1
        self._goal = self._goal if goal is None else goal
        self.levels = dict(cl.Experiment("What if", levels).levels)
        self._ask()

    def toggle(self, name: str) -> None:
        levels, snapshot = dict(self.levels or {}), self._current.snapshot
        if name in levels:
            del levels[name]
        elif snapshot:
            levels[name] = knob_of(snapshot.data, name).first
        self.try_out(levels)

    def aim(self, goal: Goal) -> None:
        """Try out the best setting, unless the user has moved on by the time it is found."""
        study, before = self._study, self.levels

        def show(best: cl.Experiment) -> None:
            if self.levels is before and self._study is study:
                self.try_out(levels_in(best), goal)
                if not self.levels:
                    self._jobs.error = f"{best.name}. More experiments may find one."

        if study is not None:
            self._worker.submit(Job("Trying settings", lambda: study.best(goal), show))

    def answer_to(self, levels: Levels, study: cl.Study) -> Answer:
        """For the last round of `study`, worked out in this thread unless it is there already."""
        answer, twin, last = self.answer, self._study, study.rounds[-1]
        if (
            answer
            and answer.after is last
            and answer.experiment.levels == levels
            and not answer.was_run
        ):
            return answer
        return ask(twin if twin and twin.rounds[-1] is last else study, levels, self._goal)

    def show_outcome(self, answer: Answer) -> None:
        """Before the snapshot of its round, which then leaves it on show."""
        if self.levels == answer.experiment.levels:
            self.answer, self._is_due = answer, False

    def _follow(self, change: traitlets.Bunch) -> None:
        study, answer = self._current.study, self.answer
        if self._study is not None and self._study.rounds[-1] is study.rounds[-1]:
            return
        self._study = copy(study)
        if not (answer and answer.was_run and any(answer.after is r for r in study.rounds[-2:-1])):
            self.answer = None
            if self._current.opened is self._current.live:
                self._ask()

    def _ask(self) -> None:
        """One question at a time. Positions that a slider passes meanwhile are never asked."""
        study, levels, goal = self._study, self.levels, self._goal
        self._is_due = levels is not None
        if self._is_asking or study is None or levels is None:
            return

        def show(answer: Answer) -> None:
            if self._study is study and not job.stopped:
                self.answer = answer

        def ended() -> None:
            self._is_asking = False
            if self._is_due:
                self._ask()

        job = Job("Fitting the mechanisms", lambda: ask(study, levels, goal), show, ended=ended)
        self._is_asking, self._is_due = True, False
        self._worker.submit(job)
