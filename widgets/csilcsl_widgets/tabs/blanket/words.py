"""Each scene of a walk through HITON-MB, as a headline and a few plain sentences."""

import networkx as nx

from csilcsl_core.blanket import Event, Step
from csilcsl_core.networks import visible_blanket, visible_graph

from .walk import Chapter, Scene, Walk

_MOST_NAMED = 6


def p_text(p_value: float) -> str:
    return "< 0.0001" if p_value < 0.0001 else f"{p_value:.2g}" if p_value < 0.995 else "1.0"


def listed(names: tuple[str, ...] | list[str]) -> str:
    if len(names) > _MOST_NAMED:
        names = [*names[: _MOST_NAMED - 1], f"{len(names) - _MOST_NAMED + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def scene_words(walk: Walk, scene: Scene) -> tuple[str, str]:
    if scene.step:
        return _test_words(walk, scene.step)
    tell = {"opening": _opening, "screened": _screened, "searched": _searched, "result": _result}
    return tell[scene.kind](walk, scene)


def true_roles(truth: nx.DiGraph, target: str) -> dict[str, str]:
    """The members of the true blanket, each with the reason that it is one."""
    graph = visible_graph(truth)
    roles = dict.fromkeys(visible_blanket(truth, target), "via a hidden cause")
    for child in graph.successors(target):
        roles |= {name: "spouse" for name in graph.predecessors(child) if name != target}
    roles |= dict.fromkeys(graph.predecessors(target), "cause")
    for child in graph.successors(target):
        roles[child] = "cause and effect" if graph.has_edge(child, target) else "effect"
    return roles


def grade(members: tuple[str, ...], roles: dict[str, str], graded_by: str) -> str:
    missed = sorted(roles.keys() - set(members))
    extra = [name for name in members if name not in roles]
    kind = "true" if graded_by == "truth" else "reference's"
    if not missed and not extra:
        return f"That is exactly the {kind} blanket."
    found = f"It holds {len(roles) - len(missed)} of the {len(roles)} in the {kind} blanket."
    parts = [
        found if roles else f"The {kind} blanket is empty.",
        missed and f"Missed: {listed(missed)}.",
        extra and f"Wrongly in: {listed(extra)}.",
    ]
    return " ".join(part for part in parts if part)


def _opening(walk: Walk, scene: Scene) -> tuple[str, str]:
    return (
        f"Which variables shield {scene.owner}?",
        f"Its Markov blanket is its direct causes, its direct effects, and their other causes. "
        f"HITON-MB looks for it in {walk.rows:,} rows by asking one question again and again: are "
        f"these two variables independent? First it tests each variable alone against "
        f"{scene.owner}.",
    )


def _screened(walk: Walk, scene: Scene) -> tuple[str, str]:
    count, others = len(scene.names), len(walk.variables) - 1
    if not count:
        return "No candidate is left", f"No test showed a variable to depend on {scene.owner}."
    return (
        f"{count} of {others} go with {scene.owner}",
        "Going together is not yet a direct link: it may run through other variables. So the "
        "candidates are admitted one by one, strongest first, and each must survive a search for a "
        "separating set.",
    )


def _searched(walk: Walk, scene: Scene) -> tuple[str, str]:
    target, owner = walk.blanket.target, scene.owner
    found = f"{owner}'s own search finds {listed(scene.names) or 'no neighbour'}."
    if owner == target:
        after = (
            "Next, the symmetry check asks each of them in turn."
            if walk.symmetric
            else "The symmetry check is off, so all of them stay."
        )
        return (
            f"{owner} has {len(scene.names)} neighbour{'s' * (len(scene.names) != 1)}",
            f"Nothing separates {listed(scene.names)} from {owner}. The tests cannot say which is "
            f"a cause and which an effect. {after}",
        )
    if scene.chapter == Chapter.SYMMETRY:
        if target in scene.names:
            return f"{owner} passes the check", f"{found} Each finds the other, so {owner} stays."
        return f"{owner} does not find {target}", f"{found} Real links show from both ends."
    if owner not in walk.blanket.neighbours:
        return (
            f"The symmetry check on {owner}",
            f"{found} To be a spouse it must find the shared effect.",
        )
    new = [name for name in scene.names if name not in (target, *walk.blanket.neighbours)]
    after = (
        f"If {owner} is an effect of {target}, {listed(new)} could be a spouse."
        if new
        else "There is nobody new, so it brings no spouse."
    )
    return f"Who else touches {owner}?", f"{found} {after}"


def _result(walk: Walk, scene: Scene) -> tuple[str, str]:
    blanket, count = walk.blanket, len(scene.names)
    if not count:
        return (
            "The blanket is empty",
            f"No variable was kept. Either {scene.owner} stands alone, or {walk.rows:,} rows are "
            "too few to show its links.",
        )
    return (
        f"The blanket has {count} variable{'s' * (count > 1)}",
        f"Neighbours: {listed(blanket.neighbours)}. Spouses: {listed(blanket.spouses) or 'none'}. "
        f"By these tests, once they are known nothing else tells more about {scene.owner}.",
    )


def _test_words(walk: Walk, step: Step) -> tuple[str, str]:
    owner, name, child, test = step.owner, step.candidate, step.through, step.test
    known = f"{listed(step.given)} {'is' if len(step.given) == 1 else 'are'} known"
    silent = (
        f"{test.rows:,} rows are too few for {test.df:,} degrees of freedom"
        if test.df
        else "these rows never let both variables vary"
    )
    match step.event:
        case Event.DROPPED:
            return (
                f"{name} is dropped",
                f"Alone, {name} shows no link with {owner}: its p-value is above {walk.alpha:g}, "
                "so chance explains what there is. It is no neighbour, but may yet be a spouse.",
            )
        case Event.UNTESTABLE:
            return f"{name} cannot be tested", f"The test says nothing, as {silent}. It stays out."
        case Event.ADMITTED:
            return (
                f"{name} is admitted",
                f"Of those waiting, {name} goes most strongly with {owner}. It is a neighbour "
                "until some of the others, up to three at a time, explain the link away.",
            )
        case Event.REMOVED:
            return (
                f"{name} is removed",
                f"Once {known}, {name} tells nothing more about {owner}. That is a separating "
                "set: the link was only indirect.",
            )
        case Event.ASYMMETRIC:
            why = f"once {known}" if step.given else "in the first test"
            fate = "leaves" if owner == walk.blanket.target else "is no spouse by this way"
            return (
                f"{name} fails the symmetry check",
                f"{owner} found {name}, but {name}'s own search let go of {owner} {why}. Real "
                f"links show from both ends, so {name} {fate}.",
            )
        case Event.SPOUSE:
            apart = listed([other for other in step.given if other != child])
            before = f"given {apart}" if apart else "at first"
            return (
                f"{name} comes in as a spouse",
                f"{name} showed no link with {owner} {before}, but does once {child} is known too. "
                f"That marks a collider, {owner} → {child} ← {name}: when an effect is known, "
                "news of one cause is news of the other.",
            )
    reason = (
        f"it is still independent of {owner} once {known}. So {child} is not their shared effect"
        if test.informative
        else f"the test says nothing, as {silent}"
    )
    return f"{child} does not bring in {name}", f"{name} is a neighbour of {child}, but {reason}."
