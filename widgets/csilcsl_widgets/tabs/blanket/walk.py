"""The trace of HITON-MB as scenes to walk through, with where each variable stands in each."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import groupby
from typing import Literal, Self

import csilcsl_core as cl
from csilcsl_core.blanket import Blanket, Event, Step

# A kind of step that only repeats a lesson counts as a key step this many times.
_EXAMPLES = {Event.DROPPED: 1, Event.UNTESTABLE: 1, Event.REMOVED: 3, Event.NOT_SPOUSE: 2}
_SEARCHING = (Event.DROPPED, Event.UNTESTABLE, Event.ADMITTED, Event.REMOVED)


class Chapter(IntEnum):
    SCREEN = 0
    ADMIT = 1
    SYMMETRY = 2
    SPOUSES = 3
    RESULT = 4


@dataclass(frozen=True)
class Scene:
    """One test, or a pause to sum up. "searched" ends the search for the neighbours of `owner`."""

    kind: Literal["opening", "test", "screened", "searched", "result"]
    chapter: Chapter
    owner: str
    step: Step | None = None
    names: tuple[str, ...] = ()
    key: bool = True


@dataclass(frozen=True)
class Standing:
    """Where a variable stands with the target, and the number of the scene that decided it."""

    mark: str
    scene: int | None = None


@dataclass(frozen=True, eq=False)
class Walk:
    blanket: Blanket
    variables: tuple[str, ...]
    rows: int
    alpha: float
    symmetric: bool
    scenes: tuple[Scene, ...]

    @classmethod
    def of(cls, data: cl.Dataset, target: str, alpha: float, symmetric: bool) -> Self:
        blanket = cl.markov_blanket(data, target, alpha, symmetric)
        scenes = tuple(_scenes(blanket, symmetric))
        return cls(blanket, data.variables, len(data), alpha, symmetric, scenes)

    def standings(self, number: int) -> dict[str, Standing]:
        """Every variable but the target, once scene `number` is over."""
        target = self.blanket.target
        found = {name: Standing("untested") for name in self.variables if name != target}
        for i, scene in enumerate(self.scenes[: number + 1]):
            if scene.kind == "screened":
                found |= dict.fromkeys(scene.names, Standing("waiting"))
            elif scene.step and scene.owner == target and scene.step.event != Event.NOT_SPOUSE:
                name = scene.step.candidate
                if found[name].mark != Event.SPOUSE:
                    found[name] = Standing(scene.step.event.value, i)
        return found


def _scenes(blanket: Blanket, symmetric: bool) -> Iterator[Scene]:
    target = blanket.target
    told: Counter[Event] = Counter()

    def test(step: Step, chapter: Chapter, routine: bool = True) -> Scene:
        if not routine or step.event not in _EXAMPLES:
            return Scene("test", chapter, step.owner, step)
        told[step.event] += 1
        return Scene(
            "test", chapter, step.owner, step, key=told[step.event] <= _EXAMPLES[step.event]
        )

    yield Scene("opening", Chapter.SCREEN, target)
    own = [step for step in blanket.trace if step.owner == target and step.event in _SEARCHING]
    admitted = tuple(step.candidate for step in own if step.event == Event.ADMITTED)
    screened = [step for step in own if step.event in (Event.DROPPED, Event.UNTESTABLE)]
    yield from (test(step, Chapter.SCREEN) for step in screened)
    yield Scene("screened", Chapter.SCREEN, target, names=admitted)

    rest = own[len(screened) :]
    for i, step in enumerate(rest):
        if step.event == Event.REMOVED:
            yield test(step, Chapter.ADMIT, routine=rest[i - 1].candidate == step.candidate)
        else:
            leaves_at_once = i + 1 < len(rest) and rest[i + 1].candidate == step.candidate
            yield Scene("test", Chapter.ADMIT, target, step, key=not leaves_at_once)
    members = _members(own)
    if admitted:
        yield Scene("searched", Chapter.ADMIT, target, names=members)

    runs = groupby(blanket.trace[len(own) :], lambda step: (step.owner, step.event in _SEARCHING))
    for (owner, searching), run in runs:
        steps = list(run)
        if searching:
            chapter = Chapter.SYMMETRY if symmetric and owner in members else Chapter.SPOUSES
            yield from (Scene("test", chapter, owner, step, key=False) for step in steps)
            yield Scene("searched", chapter, owner, names=_members(steps), key=owner in members)
        else:
            for step in steps:
                checking = step.event == Event.ASYMMETRIC and owner == target
                yield test(step, Chapter.SYMMETRY if checking else Chapter.SPOUSES)
    yield Scene("result", Chapter.RESULT, target, names=blanket.members)


def _members(search: list[Step]) -> tuple[str, ...]:
    last = {step.candidate: step.event for step in search}
    return tuple(name for name, event in last.items() if event == Event.ADMITTED)
