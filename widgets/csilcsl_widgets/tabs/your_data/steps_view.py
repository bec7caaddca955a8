"""The strip of steps above "Your data", and what the tab's views share."""

import io
from collections.abc import Callable
from typing import ClassVar

from csilcsl_widgets.assets import script, stylesheet
from csilcsl_widgets.model.history import OpenedStudy
from csilcsl_widgets.model.snapshot import Snapshot
from csilcsl_widgets.output.exports import export_bytes
from csilcsl_widgets.views.transfer import Transfer
from csilcsl_widgets.views.view import Content

from .workflow import Workflow


class WorkflowView(Transfer):
    """A view that follows the workflow as well as the study."""

    _watches: ClassVar[tuple[str, ...]] = ()

    def __init__(self, workflow: Workflow) -> None:
        self.workflow = workflow
        super().__init__(workflow.state)
        workflow.observe(self._update, ["current", "learned_from", *self._watches])

    def _update(self, change: object = None) -> None:
        if self.comm is not None:
            super()._update()


class DataSteps(WorkflowView):
    """Where the visit stands, the downloads, and the studies that were set aside."""

    _esm = script("data_steps.js")
    _css = stylesheet("transfer.css", "data_steps.css")
    _watches = ("step", "draft", "answers_changed")

    def _describe(self, snapshot: Snapshot) -> Content:
        workflow = self.workflow
        has_study, draft = workflow.current is not None, workflow.unlearned
        return {
            "step": workflow.step,
            "open": {
                "data": True,
                "question": has_study if draft is None else draft.data is not None,
                "findings": has_study,
                "batch": has_study,
            },
            "stale": self._pending(),
            "shelf": [
                {
                    "key": each.key,
                    "target": each.study.target,
                    "rows": len(each.study.data),
                    "round": len(each.study.rounds) - 1,
                    "unsaved": each.unsaved,
                }
                for each in self.state.current.history.set_aside
            ],
        }

    def _pending(self) -> str | None:
        """What learning from the files under Data would make: a "revision", or a "new" study.

        With no such files, the "answers" to the question may have changed.
        """
        workflow, draft = self.workflow, self.workflow.unlearned
        if workflow.current is None or draft is None or not draft.reading.files:
            return "answers" if workflow.current and workflow.answers_changed else None
        return "revision" if workflow.learned_from else "new"

    def _actions(self) -> dict[str, Callable[..., object]]:
        return {
            "step": self._turn,
            "resume": self._resume,
            "discard": self._discard,
            "save": self._save,
            "export": self._export,
        }

    def _resume(self, key: str) -> None:
        if found := self.state.current.history.find(key):
            self.workflow.resume(lambda: found)

    def _discard(self, key: str) -> None:
        if found := self.state.current.history.find(key):
            self.state.current.discard(found)
            self.state.error = None
            self.state.refresh()

    def _turn(self, name: str) -> None:
        self.state.error = None
        self.workflow.step = name

    def _save(self, key: str | None = None) -> None:
        """Download the study on show, or one that is set aside."""
        file, current = io.BytesIO(), self.state.current

        def write() -> OpenedStudy:
            opened = current.history.find(key or "") or self.workflow.opened
            opened.study.reference = opened.reference
            opened.study.save(file)
            return opened

        def offer(opened: OpenedStudy) -> None:
            self._offer(opened.study.target, ".csilcsl", file.getvalue())
            current.mark_saved(opened)
            self._update()

        self.workflow.run("Saving the study", write, offer)

    def _export(self, suffix: str) -> None:
        workflow = self.workflow

        def write() -> bytes:
            trust = workflow.checks.now("trust", workflow.study)
            reference = workflow.current.reference if workflow.current else None
            return export_bytes(
                workflow.study,
                f"edges{suffix}",
                trust=trust,
                reference=reference,
                plan=self.state.plan,
            )

        # It waits its turn behind the checks, whose verdicts it holds.
        self.state.run(
            "Writing the file", write, lambda made: self._offer(workflow.study.target, suffix, made)
        )
