"""A lesson's few lines above the first screen."""

from collections.abc import Callable
from dataclasses import asdict

from csilcsl_widgets.assets import script, stylesheet
from csilcsl_widgets.model.snapshot import Snapshot

from .view import Content, View


class LessonNote(View):
    """The state's `note`, until it is closed."""

    _esm = script("lesson_note.js")
    _css = stylesheet()
    _follows = ("note",)

    def _describe(self, snapshot: Snapshot) -> Content:
        return {"note": self.state.note and asdict(self.state.note)}

    def _actions(self) -> dict[str, Callable[..., object]]:
        return {"close": lambda: self.state.set_trait("note", None), "back": self._back}

    def _back(self, lesson: str) -> None:
        self.state.lesson, self.state.tab = lesson, "lessons"
