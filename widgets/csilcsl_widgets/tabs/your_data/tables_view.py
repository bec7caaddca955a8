"""The files, how to read them, and the preview of their columns."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar

import traitlets

import csilcsl_core as cl
from csilcsl_core.data import UNKNOWN, condition_text, conditions_by_file, roles_of
from csilcsl_core.errors import unknown_name
from csilcsl_widgets.assets import script, stylesheet
from csilcsl_widgets.model.snapshot import Snapshot
from csilcsl_widgets.model.uploads import Upload
from csilcsl_widgets.present.graph_content import advised_variable
from csilcsl_widgets.views.view import Content

from . import content, example, roles
from .preview import Preview
from .reading import CONTROL, VARIABLE, Reading, parse_bins, parse_rows, parse_target
from .steps_view import WorkflowView
from .workflow import Workflow

_CHOICES = (
    "missing",
    "sheet",
    "layer",
    "bins",
    "sep",
    "header",
    "encoding",
    "same_units",
)
_MOST_PROPOSALS, _MOST_HELD = 6, 200
_COLUMN_CHOICES = ("names", "column_bins", "roles")
_QUESTION = re.compile(r"\w\? (?=If )")
"""A note that asks whether the files were read as meant, and says what to do if not."""


class _Tables(WorkflowView):
    _esm = script("data_tables.js")
    _css = stylesheet("transfer.css", "data_tables.css")
    _later: ClassVar[bool]
    _settled = traitlets.Bool(help="Whether every choice sent has been answered.").tag(sync=True)

    def __init__(self, workflow: Workflow) -> None:
        super().__init__(workflow)
        traitlets.dlink((workflow.state, "busy"), (self, "_settled"), lambda busy: not busy)

    def _actions(self) -> dict[str, Callable[..., object]]:
        return {
            "choose": self._set,
            "condition": self._condition,
            "remove": self._remove,
            "leave_out": self._leave_out,
            "target": self._target,
            "rest_unknown": self._rest_unknown,
        }

    @property
    def _preview(self) -> Preview:
        return self.workflow.batch if self._later else self.workflow.draft or Preview()

    def _held(self, place: int) -> str | None:
        """The name of a file, if the files on show are the study's own."""
        return self._content["files"][place]["name"] if self._content["mode"] == "study" else None

    def _condition(self, place: int, text: str, was: str | None = None) -> None:
        if file := self._held(place):
            self.workflow.correct(conditions={(file, was) if was else file: text})
        else:
            self._read(lambda reading: reading.with_condition(place, text))

    def _remove(self, place: int) -> None:
        if file := self._held(place):
            self.workflow.correct(remove=file)
        else:
            self._read(lambda reading: reading.without_file(place))

    def _leave_out(self, place: int, text: str) -> None:
        if not (file := self._held(place)):
            self._read(lambda r: r.with_choice("leave_out", text, r.files[place].name))
        elif text:
            self.workflow.correct(leave_out={file: parse_rows(text)})

    def _target(self, label: str, text: str) -> None:
        if self._content["mode"] != "study":
            self._read(lambda reading: reading.with_choice("targets", text, label))
        elif text:
            self.workflow.correct(treatments={label: parse_target(text)})

    def _rest_unknown(self) -> None:
        def change(reading: Reading) -> Reading:
            rest = [label for label, meaning in self._preview.labels.items() if meaning is None]
            return replace(reading, targets={**reading.targets, **dict.fromkeys(rest, UNKNOWN)})

        self._read(change)

    def _takers(self) -> dict[str, Callable[[list[Upload]], object]]:
        return {"tables": self._take, "study": lambda files: self.workflow.reopen(files[0])}

    def _take(self, files: list[Upload]) -> None:
        saved = [file for file in files if file.name.lower().endswith(".csilcsl")]
        if not saved:
            self._read(lambda reading: reading.with_files(files))
        elif len(files) == 1 and not self._later:
            self.workflow.reopen(saved[0])
        else:
            raise cl.InputError(f"{saved[0].name} is a saved study. Open it alone, under Data.")

    def _set(self, name: str, value: Any, header: str | None = None) -> None:
        if name not in (known := _CHOICES if header is None else _COLUMN_CHOICES):
            raise unknown_name("choice", name, known)
        self._read(lambda reading: reading.with_choice(name, value, header))

    def _read(self, change: Callable[[Reading], Reading]) -> None:
        self.workflow.read(change, later=self._later)


class FirstTables(_Tables):
    """The files of a new study. Once they are gone, the study's own, to mend or bin again."""

    _later = False
    _watches = ("draft",)

    def _describe(self, snapshot: Snapshot) -> Content:
        workflow = self.workflow
        if workflow.draft is not None or workflow.current is None:
            can_return = workflow.current is not None and workflow.unlearned is not None
            return _described(self._preview) | {
                "mode": "new",
                "proposal": roles.proposal(self._preview),
                "can_return": can_return,
            }
        data = workflow.study.data
        mode = "study" if workflow.study.network is None else "simulated"
        headers = dict.fromkeys([*roles_of(data), *(() if data.is_screen else data.variables)])
        described = _described(Preview(data=data, headers=tuple(headers))) | {"mode": mode}
        if mode == "simulated":
            return described
        files = [
            {
                "name": name,
                "condition": _only([*held]),
                "leave_out": "",
                "held": [*held][:_MOST_HELD],
            }
            for name, held in conditions_by_file(data).items()
        ]
        return described | {"files": files, "labels": roles.labels_of_study(data)}

    def _actions(self) -> dict[str, Callable[..., object]]:
        workflow = self.workflow
        return super()._actions() | {
            "example": lambda: self._read(lambda _: Reading().with_files(*example.first_files())),
            "accept": lambda: self._read(
                lambda reading: replace(reading, roles={**reading.roles, **self._preview.proposed})
            ),
            "decline": lambda: self._read(lambda reading: replace(reading, declines_roles=True)),
            "start_over": workflow.start_over,
            "return": workflow.drop_changes,
            "go_on": workflow.go_on,
        }

    def _set(self, name: str, value: Any, header: str | None = None) -> None:
        if self._content["mode"] == "new":
            super()._set(name, value, header)
        elif value:
            bins = parse_bins(value)
            self.workflow.rebin(bins if header is None else {header: bins})


class BatchTables(_Tables):
    """The files of the next round, and the rounds so far."""

    _later = True
    _watches = ("batch",)
    _follows = ("plan",)

    def _describe(self, snapshot: Snapshot) -> Content:
        if self.workflow.current is None:
            return {}
        study = self.workflow.study
        starts = [0, *(each.rows for each in study.rounds)]
        advised = self.state.plan or [*filter(None, [study.recommend().experiment])]
        proposals = [*dict.fromkeys(filter(None, map(condition_text, advised)))][:_MOST_PROPOSALS]
        return _described(self.workflow.batch, study.data) | {
            "mode": "batch",
            "recommended": ", ".join(proposals) or None,
            "proposals": proposals,
            "could_stop": not self.state.plan and study.recommend().can_stop,
            "unsaid": self.workflow.batch.unsaid,
            "has_example": study.data.variables == example.VARIABLES,
            "rounds": [[each.do, each.rows - starts[each.number]] for each in study.rounds],
            "can_redo": bool(self.workflow.opened.undone),
            "levels": _levels(study.data),
        }

    def _actions(self) -> dict[str, Callable[..., object]]:
        workflow = self.workflow
        return super()._actions() | {
            "example": self._example,
            "go_on": workflow.add_batch,
            "undo": workflow.undo,
            "redo": workflow.redo,
        }

    def _example(self) -> None:
        study = self.workflow.study
        files = example.next_files(advised_variable(study.rounds[-1]), len(study.rounds))
        self._read(lambda _: Reading().with_files(*files))


def _described(preview: Preview, earlier: cl.Dataset | None = None) -> Content:
    reading, data = preview.reading, preview.data
    notes = [] if data is None else content.notes(data, earlier)
    columns = content.columns(preview, earlier)
    return {
        "files": [
            {
                "name": file.name,
                "size": len(file.content),
                "condition": condition,
                "leave_out": reading.leave_out.get(file.name, ""),
            }
            for file, condition in zip(reading.files, reading.conditions, strict=True)
        ],
        "choices": {name: getattr(reading, name) for name in _CHOICES},
        "sheets": list(preview.sheets),
        "layers": preview.layers,
        "columns": columns,
        "labels": roles.labels(preview),
        "targets": [CONTROL, UNKNOWN, *[c["name"] for c in columns if c["role"] == VARIABLE][:500]],
        "bad_row": preview.bad_row,
        "problem": preview.problem,
        "doubt": preview.doubt,
        "size": None if data is None else content.size_of(data),
        "conditions": [] if data is None else content.conditions(data),
        "notes": [note for note in notes if not _QUESTION.search(note)],
        "questions": [note for note in notes if _QUESTION.search(note)],
        "levels": [] if data is None else _levels(data),
    }


def _only(conditions: list[str]) -> str:
    return conditions[0] if len(conditions) == 1 and conditions != ["observed"] else ""


def _levels(data: cl.Dataset) -> list[str]:
    """Conditions to suggest while one is typed."""
    first = list(data.states.items())[:200]
    return [f"{name}={state}" for name, states in first for state in states[: content.MOST_STATES]]
