"""The strip of steps above "Your data", and what the tab's views share."""

import io
from collections.abc import Callable
from typing import ClassVar

from csilcsl_widgets.assets import script, stylesheet
from csilcsl_widgets.model.snapshot import Snapshot
from csilcsl_widgets.output.exports import export_bytes
from csilcsl_widgets.views.transfer import Transfer
from csilcsl_widgets.views.view import Content

from .workflow import Workflow


class WorkflowView(Transfer):
    """A view of the workflow, whose `current` changes with every change of the user's study."""

    _watches: ClassVar[tuple[str, ...]] = ()

    def __init__(self, workflow: Workflow) -> None:
        self.workflow = workflow
        super().__init__(workflow.state)
        workflow.observe(self._update, ["current", *self._watches])

    def _update(self, change: object = None) -> None:
        if self.comm is not None:
            super()._update()


class DataSteps(WorkflowView):
    """Where the visit stands, the downloads, and the studies that were set aside."""

    _esm = script("data_steps.js")
    _css = stylesheet("transfer.css", "data_steps.css")
    _watches = ("step", "draft", "shelf")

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
            "stale": has_study and draft is not None and bool(draft.reading.files),
            "shelf": [
                {
                    "target": kept.study.target,
                    "rows": len(kept.study.data),
                    "round": len(kept.study.rounds) - 1,
                }
                for kept in workflow.shelf
            ],
        }

    def _actions(self) -> dict[str, Callable[..., object]]:
        return {
            "step": self._turn,
            "resume": self.workflow.resume,
            "save": self._save,
            "export": self._export,
        }

    def _turn(self, name: str) -> None:
        self.state.error = None
        self.workflow.step = name

    def _save(self) -> None:
        file, workflow = io.BytesIO(), self.workflow
        workflow.run(
            "Saving the study",
            lambda: workflow.study.save(file),
            lambda _: self._offer(workflow.study.target, ".csilcsl", file.getvalue()),
        )

    def _export(self, suffix: str) -> None:
        workflow = self.workflow

        def write() -> bytes:
            trust = workflow.checks.now("trust", workflow.study)
            reference = workflow.current.reference if workflow.current else None
            return export_bytes(workflow.study, f"edges{suffix}", trust=trust, reference=reference)

        # It waits its turn behind the checks, whose verdicts it holds.
        self.state.run(
            "Writing the file", write, lambda made: self._offer(workflow.study.target, suffix, made)
        )
