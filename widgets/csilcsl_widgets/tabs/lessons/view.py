"""The lessons: a question, a prediction, studies to try, and the explanation."""

from collections.abc import Callable
from dataclasses import asdict
from functools import cache

import csilcsl_core as cl
from csilcsl_widgets.assets import script, stylesheet
from csilcsl_widgets.model import links
from csilcsl_widgets.model.lessons import Preset, all_lessons
from csilcsl_widgets.model.lessons.measures import MEASURES
from csilcsl_widgets.model.presets import bundled
from csilcsl_widgets.model.snapshot import Snapshot
from csilcsl_widgets.model.state import StudyState
from csilcsl_widgets.present.picture import draw_true_graph
from csilcsl_widgets.views.view import Content, View


class Lessons(View):
    """The state's `lesson`. The page keeps the student's predictions, so none is ever sent.

    One seed can end far from a quoted mean, so the end of each preset that the student has played
    is kept, and shown beside it.
    """

    _esm = script("lessons.js")
    _css = stylesheet("lessons.css")
    _follows = ("lesson",)

    def __init__(self, state: StudyState) -> None:
        self._results: dict[Preset, Content] = {}
        super().__init__(state)

    def _describe(self, snapshot: Snapshot) -> Content:
        lesson = all_lessons()[self.state.lesson]
        for preset in lesson.presets:
            if snapshot.stop_reason and _is_run_of(preset, snapshot):
                value = MEASURES[lesson.name](snapshot.rounds[-1])
                self._results[preset] = {"value": value, "seed": snapshot.settings.seed}
        return self._describe_waiting()

    def _describe_waiting(self) -> Content:
        name = self.state.lesson
        return {
            "titles": [[each.name, each.title] for each in all_lessons().values()],
            "lesson": asdict(all_lessons()[name]),
            "results": [self._results.get(preset) for preset in all_lessons()[name].presets],
            "picture": _picture(name),
        }

    def _actions(self) -> dict[str, Callable[..., object]]:
        return {"lesson": lambda name: self.state.set_trait("lesson", name), "open": self._open}

    def _open(self, name: str, preset: int) -> None:
        # A student's own seed goes with them from one preset to the next.
        seed = self.state.study.settings.seed
        visit = links.read(f"lesson={name}&preset={preset}" + (f"&seed={seed}" if seed else ""))
        assert visit is not None
        self.state.open(visit.study, note=visit.place.note, truth=visit.truth)


def _is_run_of(preset: Preset, snapshot: Snapshot) -> bool:
    """Whether the study is this preset's, on any seed."""
    try:
        visit = links.read(preset.query)
    except cl.InputError:  # It is past this server's caps.
        return False
    assert visit is not None
    ours = (visit.network, visit.target, visit.settings.replace(seed=snapshot.settings.seed))
    return ours == (snapshot.network, snapshot.target, snapshot.settings)


@cache
def _picture(name: str) -> str:
    lesson = all_lessons()[name]
    graph = bundled(lesson.network)[0].graph.copy()
    graph.remove_nodes_from([each for each in graph if each not in (lesson.drawn or graph)])
    arcs = ", ".join(f"{cause} → {effect}" for cause, effect in graph.edges)
    return draw_true_graph(graph, arcs, lesson.target)
