"""Progress and errors, for the tabs that lack the first screen's controls."""

from collections.abc import Callable
from dataclasses import asdict

from csilcsl_widgets.assets import script, stylesheet
from csilcsl_widgets.model.snapshot import Snapshot

from .view import Content, View


class Activity(View):
    """A view that shows what is running, with a way to stop it, and what went wrong."""

    def _describe_waiting(self) -> Content:
        progress = self.state.progress
        return {
            "progress": None if progress is None else asdict(progress),
            "error": self.state.error,
        }

    def _actions(self) -> dict[str, Callable[..., object]]:
        return {"stop": self._stop, "dismiss": lambda: self.state.set_trait("error", None)}

    def _stop(self) -> None:
        self.state.jobs.stop_running()
        self.state.playback.pause()


class Status(Activity):
    """The bar under every tab but the first, there only while it has something to say."""

    _esm = script("status.js")
    _css = stylesheet()
    _follows = ("tab", "error", "progress", "visiting")

    def _describe(self, snapshot: Snapshot) -> Content:
        return self._describe_waiting()

    def _describe_waiting(self) -> Content:
        if self.state.tab == "study" and not self.state.visiting:
            return {"progress": None, "error": None}
        return super()._describe_waiting()
