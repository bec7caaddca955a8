"""HITON-MB: the Markov blanket of a target T, from tests of conditional independence.

The blanket is T's parents, its children and its spouses (the children's other parents). Given
them, nothing else tells us anything about T. Two facts find them:

1. No set makes a parent or child independent of T. So admit the variables associated with T,
   strongest first, and remove each that some subset of the others separates from T. What stays
   is PC(T). A descendant can stay by mistake, but then T is missing from its own PC, which the
   symmetry check looks for.
2. In T → Y ← X, giving the child Y makes X depend on T again. So X in PC(Y) is a spouse if it
   depends on T given its separating set and Y.

A test that says nothing admits no candidate, removes no member and makes no spouse.

Source: the HITON-MB that Zhou, Wang, Yao, Li and Zhang use in "Local Causal Structural Active
Learning Method Based on Causal Power" (2012), with their spouse steps corrected.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, combinations
from typing import NamedTuple, Protocol

from csilcsl_core import progress

from .g2 import G2Result
from .trace import Blanket, Event, Step

MAX_SUBSET = 3


class Tests(Protocol):
    """All that the search knows of the data. An oracle can stand in for it."""

    variables: tuple[str, ...]

    def test(self, x: str, y: str, given: Sequence[str] = ()) -> G2Result: ...

    def first_independent(
        self, x: str, y: str, subsets: Iterable[tuple[str, ...]], alpha: float
    ) -> tuple[tuple[str, ...], G2Result] | None: ...


class Search(NamedTuple):
    """One variable's parents and children, and the step that ruled out each other variable."""

    members: tuple[str, ...]
    ruled_out: dict[str, Step]
    steps: tuple[Step, ...]


def parents_and_children(
    tests: Tests, owner: str, alpha: float, max_subset: int = MAX_SUBSET
) -> Search:
    """PC(owner), before any symmetry check."""
    steps, admissions = [], []
    for candidate in tests.variables:
        if candidate != owner:
            test = tests.test(owner, candidate)
            if test.dependent(alpha):
                admissions.append(Step(Event.ADMITTED, owner, candidate, test))
            else:
                event = Event.DROPPED if test.informative else Event.UNTESTABLE
                steps.append(Step(event, owner, candidate, test))
    admissions.sort(key=lambda step: _weakness(step.test))

    task = f"Finding the neighbours of {owner}"
    members: list[str] = []
    for done, admission in enumerate(admissions):
        progress.report(task, done / len(admissions))
        steps.append(admission)
        newcomer = admission.candidate
        members.append(newcomer)
        # The newcomer is tried first: if it goes, it has no say about the stronger members.
        for member in (newcomer, *members[:-1]):
            others = [other for other in members if other != member]
            subsets = _untried_subsets(others, newcomer, max_subset)
            if found := tests.first_independent(owner, member, subsets, alpha):
                members.remove(member)
                steps.append(Step(Event.REMOVED, owner, member, found[1], found[0]))
                if member == newcomer:
                    break
    ruled_out = {step.candidate: step for step in steps if step.event != Event.ADMITTED}
    return Search(tuple(members), ruled_out, tuple(steps))


def _weakness(test: G2Result) -> tuple[float, float]:
    """Sorts the strongest association first. G² breaks the ties where p has underflowed to 0."""
    return test.p_value, -test.statistic


def _untried_subsets(others: list[str], newcomer: str, largest: int) -> Iterator[tuple[str, ...]]:
    """Subsets of `others`, smallest first. An older member has passed all without the newcomer."""
    if newcomer not in others:
        return chain.from_iterable(combinations(others, n) for n in range(1, largest + 1))
    older = [other for other in others if other != newcomer]
    return ((*rest, newcomer) for n in range(largest) for rest in combinations(older, n))


def hiton_mb(
    tests: Tests, search: Callable[[str], Search], target: str, alpha: float, symmetric: bool
) -> Blanket:
    """The blanket of `target`. `search` gives a variable's parents and children."""
    trace: list[Step] = []
    searches: dict[str, Search] = {}

    def pc(owner: str) -> Search:
        if owner not in searches:
            searches[owner] = search(owner)
            trace.extend(searches[owner].steps)
        return searches[owner]

    def stays(owner: str, member: str) -> bool:
        """The symmetry check."""
        removal = pc(member).ruled_out.get(owner) if symmetric else None
        if removal:
            trace.append(Step(Event.ASYMMETRIC, owner, member, removal.test, removal.given))
        return removal is None

    def separating_set(other: str) -> tuple[str, ...]:
        return (pc(target).ruled_out.get(other) or pc(other).ruled_out[target]).given

    neighbours = [member for member in pc(target).members if stays(target, member)]
    spouses = set()
    for child in neighbours:
        for other in pc(child).members:
            if other == target or other in neighbours:
                continue
            given = tuple(dict.fromkeys((*separating_set(other), child)))
            test = tests.test(target, other, given)
            if not test.dependent(alpha):
                trace.append(Step(Event.NOT_SPOUSE, target, other, test, given, child))
            # Symmetry is checked last, since it costs a whole search.
            elif stays(child, other):
                trace.append(Step(Event.SPOUSE, target, other, test, given, child))
                spouses.add(other)

    def in_order(names: set[str]) -> tuple[str, ...]:
        return tuple(name for name in tests.variables if name in names)

    members = in_order({*neighbours, *spouses})
    ranked = tuple(sorted(members, key=lambda member: _weakness(tests.test(target, member))))
    return Blanket(
        target, members, in_order({*neighbours}), in_order(spouses), ranked, tuple(trace)
    )
