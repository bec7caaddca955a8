"""HITON-MB, step by step, on the map of the whole network."""

from collections.abc import Callable
from math import cos, sin, tau
from typing import Any

import csilcsl_core as cl
from csilcsl_core.blanket import Event, Step
from csilcsl_core.errors import whole_number
from csilcsl_widgets.assets import script, stylesheet
from csilcsl_widgets.model.presets import method_of
from csilcsl_widgets.model.snapshot import Snapshot
from csilcsl_widgets.views.network_map import NetworkMap
from csilcsl_widgets.views.view import Content

from .walk import Chapter, Walk
from .words import grade, listed, p_text, scene_words, true_roles

_FINDING = "Following the blanket search"
_MOST_ON_A_RING = 40


class BlanketSteps(NetworkMap):
    """The search for the target's blanket. It is run only while its tab is open."""

    _esm = script("blanket.js")
    _css = stylesheet("graph.css", "network_map.css", "board.css", "blanket.css")
    _follows = ("tab", "truth")

    _walk: Walk | None = None
    _walk_for: cl.Posterior | None = None
    """Round 0 stands for the study: steps and undo leave its blanket alone."""
    _symmetric = False
    _working = False
    _scene = 0
    _every_test = False

    def _update(self, change: object = None) -> None:
        snapshot = self.state.snapshot
        if snapshot is None or self.state.tab != "blanket":
            return
        if self._walk_for is not snapshot.rounds[0].posterior:
            self._walk_for = snapshot.rounds[0].posterior
            self._search(snapshot.settings.symmetric)
        super()._update()

    def _search(self, symmetric: bool) -> None:
        study, asked_for = self.state.study, self._walk_for

        def work() -> Walk:
            return Walk.of(study.blanket_data, study.target, study.settings.alpha, symmetric)

        def wanted() -> bool:
            return self._walk_for is asked_for and self._symmetric == symmetric

        def keep(walk: Walk) -> None:
            if wanted():
                self._walk, self._scene = walk, 0

        def ended() -> None:
            if wanted():
                self._working = False
                self._update()

        self._walk, self._symmetric, self._working = None, symmetric, True
        self.state.run(_FINDING, work, keep, ended=ended)

    def _describe(self, snapshot: Snapshot) -> Content:
        graded_by = (
            "truth" if snapshot.network else None if snapshot.reference is None else "reference"
        )
        content = super()._describe(snapshot) | {
            "variables": sorted(snapshot.variables, key=str.lower),
            "symmetric": self._symmetric,
            "every_test": self._every_test,
            "graded_by": graded_by,
            "working": self._working,
            "note": self._note(snapshot),
            "scene": None,
        }
        names = self._geography["names"]
        if not self._geography["arcs"] and len(names) <= _MOST_ON_A_RING:
            self._geography = self._geography | {"points": _ring_about(snapshot.target, names)}
        if self._walk is None:
            return content
        roles = None
        if self.state.truth and snapshot.truth is not None:
            roles = true_roles(snapshot.truth, snapshot.target)
        scene = self._describe_scene(self._walk)
        if roles is not None and scene["chapter"] == Chapter.RESULT:
            scene["grade"] = grade(self._walk.blanket.members, roles, str(graded_by))
        return content | {"scene": scene, "roles": None if roles is None else sorted(roles.items())}

    def _describe_scene(self, walk: Walk) -> Content:
        scene, stops = walk.scenes[self._scene], self._stops(walk)
        headline, story = scene_words(walk, scene)
        if scene.step and scene.owner != walk.blanket.target and not scene.key:
            headline = f"{scene.owner}'s search: {headline}"
        starts = {walk.scenes[number].chapter: number for number in reversed(stops)}
        return {
            "place": stops.index(self._scene),
            "last": len(stops) - 1,
            "chapter": scene.chapter.value,
            "chapter_starts": [starts.get(chapter) for chapter in Chapter],
            "headline": headline,
            "story": story,
            "named": [name for name in walk.variables if name in story],
            "owner": scene.owner,
            "elsewhere": scene.owner != walk.blanket.target,
            "found": list(scene.names) if scene.kind == "searched" else [],
            "test": scene.step and _test(scene.step, walk.alpha),
            "standings": [
                {"name": name, "mark": each.mark, "scene": each.scene} | _decision(walk, each.scene)
                for name, each in walk.standings(self._scene).items()
            ],
        }

    def _note(self, snapshot: Snapshot) -> str:
        if method_of(snapshot.settings) == "adaptive":
            return (
                "This study's adaptive method does not use this blanket: it revises its local set "
                "each round."
            )
        if self._symmetric != snapshot.settings.symmetric:
            used = "with" if snapshot.settings.symmetric else "without"
            return f"This is a what-if: the study's own blanket was found {used} the check."
        if left_out := snapshot.rounds[0].left_out:
            return f"The study's local set has no room for {listed(left_out)}."
        return (
            "These tests see each real value only by its bin." if snapshot.data.real.any() else ""
        )

    def _stops(self, walk: Walk) -> list[int]:
        """The scenes that Next and the slider reach, and the one on show."""
        return [
            number
            for number, scene in enumerate(walk.scenes)
            if self._every_test or scene.key or number == self._scene
        ]

    def _actions(self) -> dict[str, Callable[..., object]]:
        return super()._actions() | {
            "go": self._go,
            "move": self._move,
            "scrub": self._scrub,
            "every_test": self._show_every_test,
            "search": self._search_again,
            "truth": lambda on: self.state.set_trait("truth", on),
        }

    def _go(self, scene: int) -> None:
        if self._walk:
            self._scene = whole_number("The step", scene, 0, len(self._walk.scenes) - 1)
            self._update()

    def _move(self, by: int) -> None:
        if self._walk:
            self._scrub(self._stops(self._walk).index(self._scene) + by)

    def _scrub(self, place: int) -> None:
        if self._walk:
            stops = self._stops(self._walk)
            self._go(stops[max(0, min(place, len(stops) - 1))])

    def _show_every_test(self, on: bool) -> None:
        self._every_test = bool(on)
        self._update()

    def _search_again(self, symmetric: bool) -> None:
        self._search(bool(symmetric))
        self._update()


def _ring_about(target: str, names: list[str]) -> list[list[float]]:
    """Places for a map with no links. In a grid, the target's lines would cross variables."""
    others = [name for name in names if name != target]
    angles = {name: tau * i / len(others) for i, name in enumerate(others)}
    return [
        [0.5, 0.5]
        if name == target
        else [0.5 + 0.45 * sin(angles[name]), 0.5 - cos(angles[name]) / 2]
        for name in names
    ]


def _test(step: Step, alpha: float) -> Content:
    test = step.test
    verdict = "dependent" if test.dependent(alpha) else "independent"
    return {
        "candidate": step.candidate,
        "given": list(step.given),
        "p_value": test.p_value,
        "p_text": p_text(test.p_value),
        "alpha": alpha,
        "statistic": round(test.statistic, 1),
        "df": test.df,
        "rows": test.rows,
        "verdict": verdict if test.informative else "cannot tell",
    }


def _decision(walk: Walk, number: int | None) -> dict[str, Any]:
    step = None if number is None else walk.scenes[number].step
    if step is None or step.event == Event.UNTESTABLE:
        return {"p_text": "", "given": ""}
    return {
        "p_text": p_text(step.test.p_value),
        "given": ", ".join(step.given),
        "through": step.through,
    }
