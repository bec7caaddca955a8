"""The strip of steps above "Your data", and what the tab's views share."""

import io
from collections.abc import Callable
from typing import ClassVar

from csilcsl_widgets.assets import script, stylesheet
from csilcsl_widgets.exports import export_bytes
from csilcsl_widgets.state import Snapshot
from csilcsl_widgets.your_data.desk import Desk

from .transfer import Transfer
from .view import Content


class DeskView(Transfer):
    """A view of the desk, whose `current` changes with every change of the user's study."""

    _watches: ClassVar[tuple[str, ...]] = ()

    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        super().__init__(desk.state)
        desk.observe(self._update, ["current", *self._watches])

    def _update(self, change: object = None) -> None:
        if self.comm is not None:
            super()._update()


class DataSteps(DeskView):
    """Where the visit stands, the downloads, and the studies that were set aside."""

    _esm = script("data_steps.js")
    _css = stylesheet("transfer.css", "data_steps.css")
    _watches = ("step", "draft", "shelf")

    def _describe(self, snapshot: Snapshot) -> Content:
        desk = self.desk
        has_study, draft = desk.current is not None, desk.unlearned
        return {
            "step": desk.step,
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
                for kept in desk.shelf
            ],
        }

    def _actions(self) -> dict[str, Callable[..., object]]:
        return {
            "step": self._turn,
            "resume": self.desk.resume,
            "save": self._save,
            "export": self._export,
        }

    def _turn(self, name: str) -> None:
        self.state.error = None
        self.desk.step = name

    def _save(self) -> None:
        file, desk = io.BytesIO(), self.desk
        desk.run(
            "Saving the study",
            lambda: desk.study.save(file),
            lambda _: self._offer(desk.study.target, ".csilcsl", file.getvalue()),
        )

    def _export(self, suffix: str) -> None:
        desk = self.desk

        def write() -> bytes:
            trust = desk.checks.now("trust", desk.study)
            reference = desk.current.reference if desk.current else None
            return export_bytes(desk.study, f"edges{suffix}", trust=trust, reference=reference)

        # It waits its turn behind the checks, whose verdicts it holds.
        self.state.run(
            "Writing the file", write, lambda made: self._offer(desk.study.target, suffix, made)
        )
