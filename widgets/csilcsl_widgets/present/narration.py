"""A study's numbers as sentences."""

from collections.abc import Callable, Sequence

import networkx as nx

import csilcsl_core as cl
from csilcsl_core.findings import Pair, pairs_of
from csilcsl_core.networks import visible_graph
from csilcsl_core.planning import find_strategy

from .relations import longer_loops

SETTLED = 0.9
NOTICEABLE = 0.05


def nats(entropy: float) -> str:
    """Two decimals, except that a little doubt never reads as none."""
    return "under 0.01" if 0 < entropy < 0.005 else f"{entropy:.2f}"


def watched_entropy(round_: cl.Round, settings: cl.Settings) -> float:
    """The entropy that the stop rule looks at."""
    return round_.target_entropy if settings.stop_on == "target" else round_.entropy


def round_sentence(
    rounds: Sequence[cl.Round], number: int, settings: cl.Settings | None = None
) -> str:
    """What round `number` forces, which edges move, and what stays open. `settings` adds why."""
    now = rounds[number]
    if number == 0:
        return f"Round 0 starts from {now.rows:,} rows. {_still_open(now.posterior)}"
    before = rounds[number - 1]
    parts = [
        f"Round {number} {_action(before, now, settings)}.",
        set_change(now),
        _moves(before.posterior, now.posterior),
        _still_open(now.posterior),
    ]
    return " ".join(filter(None, parts))


def set_change(round_: cl.Round) -> str:
    """Who joins and leaves the local set in this round, if any do."""
    joins, leaves = (
        names and f"{_some(names, 3)} {verb}{'s' * (len(names) == 1)}"
        for names, verb in ((round_.entered, "join"), (round_.left, "leave"))
    )
    if joins and leaves:
        return f"{joins} the local set; {leaves}."
    return f"{joins or leaves} the local set." if joins or leaves else ""


def _action(before: cl.Round, now: cl.Round, settings: cl.Settings | None) -> str:
    advised = before.recommendation.do
    if now.do is None:
        return f"only observes {now.rows - before.rows:,} more rows"
    action = f"forces {' and '.join(now.forced)}"
    if settings and settings.experiments is not None:
        return action if now.do != advised else f"{action}, as the best on the menu"
    if now.do != advised:
        return f"{action}, your pick" + (f" over {advised}" if advised else "")
    if settings is None:
        return action
    if settings.costs:
        return f"{action}, as it scores best for its cost"
    if settings.forceable is not None:
        return f"{action}, as it scores best of those that can be forced"
    return f"{action}, as {find_strategy(settings.strategy).because}"


def _moves(before: cl.Posterior, now: cl.Posterior) -> str:
    """The two largest changes, the target's edges first.

    A pair outside the local set has no probability, which is not a probability of 0. So the edges
    of one who leaves do not fall, and those of one who joins do not rise: they come in.
    """
    moves = []
    for pair in pairs_of(now):
        arc, back = (pair.cause, pair.effect), (pair.effect, pair.cause)
        weight = 2 if now.nodes[0] in arc else 1
        if set(arc) <= set(before.nodes):
            ways = [(a, before.probability(*a), now.probability(*a)) for a in sorted([arc, back])]
            # Where a pair turns round, the direction that gains is the news.
            arc, old, new = max(ways, key=lambda way: max(1.5 * (way[2] - way[1]), way[1] - way[2]))
            size = abs(new - old)
            change = f"{'rises' if new > old else 'falls'} from {old:.2f} to {new:.2f}"
        else:
            size, change = pair.forward, f"comes in at {pair.forward:.2f}"
        if (loop := _loop_move(before, pair))[0] >= NOTICEABLE:
            # It takes the place of its arrows, which say the same.
            moves.append((max(loop[0], size) * weight, arc, loop[1]))
        elif size >= NOTICEABLE:
            moves.append((size * weight, arc, f"{arc[0]} → {arc[1]} {change}"))
        if (shared := _shared_move(before, pair))[0] >= NOTICEABLE:
            moves.append((shared[0] * weight, arc, shared[1]))
    told = [words for *_, words in sorted(moves)[::-1]]
    if set(before.nodes) == set(now.nodes):
        most = 2 if now.sharing is None else 1  # Hidden causes take more words.
        return f"{', and '.join(told[:most]) or f'No edge moves by as much as {NOTICEABLE}'}."
    # One line less, since the local set's change needs the room.
    return f"{told[0] if told else f'No edge inside it moves by as much as {NOTICEABLE}'}."


def _loop_move(before: cl.Posterior, pair: Pair) -> tuple[float, str]:
    """How far the pair's feedback has moved, if it is or was likely, and that in words."""
    name, new = f"{pair.cause} ⇄ {pair.effect} (feedback)", pair.feedback
    if not {pair.cause, pair.effect} <= set(before.nodes):
        return new * pair.is_loop, f"{name} comes in at {new:.2f}"
    was = Pair.of(before, pair.cause, pair.effect)
    size, old = abs(new - was.feedback) * (pair.is_loop or was.is_loop), was.feedback
    return size, f"{name} {'rises' if new > old else 'falls'} from {old:.2f} to {new:.2f}"


def _shared_move(before: cl.Posterior, pair: Pair) -> tuple[float, str]:
    """How far the probability of the pair's hidden cause has moved, and that in words."""
    name, new = f"{pair.cause} ↔ {pair.effect} (a hidden cause)", pair.confounded
    if not {pair.cause, pair.effect} <= set(before.nodes):
        return new, f"{name} comes in at {new:.2f}"
    old = before.confounding(pair.cause, pair.effect)
    # Where it takes an edge's place, the hidden cause is the news.
    size = 1.5 * (new - old) if pair.shares_cause and new > old else abs(new - old)
    return size, f"{name} {'rises' if new > old else 'falls'} from {old:.2f} to {new:.2f}"


def _still_open(posterior: cl.Posterior) -> str:
    def sureness(pair: Pair) -> float:
        likeliest = max(pair.forward - pair.feedback, pair.feedback, 1 - pair.linked)
        return min(likeliest, max(pair.confounded, 1 - pair.confounded))

    pairs = pairs_of(posterior)
    doubtful = [pair for pair in pairs if sureness(pair) < SETTLED]
    if not doubtful:
        return (
            f"Every pair is at least {SETTLED:.0%} sure." if pairs else "No pair is left to weigh."
        )
    target = posterior.nodes[0]
    pair = min(doubtful, key=lambda p: (target not in (p.cause, p.effect), sureness(p)))
    hidden_doubt = min(pair.confounded, 1 - pair.confounded)
    loop_doubt = min(pair.feedback, pair.linked - pair.feedback)
    only_back = pair.backward - pair.feedback
    if hidden_doubt > max(only_back, loop_doubt, min(pair.related, 1 - pair.related)):
        question = f"whether something unmeasured drives both {pair.cause} and {pair.effect}"
    elif pair.feedback > only_back and loop_doubt > 1 - pair.linked:
        question = f"whether {pair.effect} also acts back on {pair.cause}"
    elif only_back > 1 - pair.linked:
        question = f"which of {pair.cause} and {pair.effect} is the cause"
    else:
        question = f"whether {pair.cause} and {pair.effect} are linked"
    others = len(doubtful) - 1
    more = f", and {others} more pair{'s' * (others > 1)}" if others else ""
    return f"Still open: {question}{more}."


def advice_in_words(advice: cl.Recommendation) -> tuple[str, list[str]]:
    """The reason and the cautions. To stop is said once, by the caution that says why."""
    reason, cautions = advice.reason, [*advice.cautions]
    if advice.can_stop and advice.scores:
        reason = f"{cautions.pop()} {reason.partition('. ')[2]}"
    return reason, cautions


def budget(settings: cl.Settings, simulated: bool) -> str:
    """What the method does with how many rows: the two methods do not start from the same."""
    observed = f"{settings.observed_rows:,} observed rows"
    if settings.neighbourhood == "adaptive":
        if not simulated:
            return "Revises the local set each round, from all rows."
        papers = cl.Settings.paper().observed_rows
        if settings.observed_rows == papers:
            return f"Revises the local set each round. Starts from {observed}."
        return f"Revises the local set each round. Another budget: {observed}, not {papers}."
    if not simulated:
        return "Picks the blanket once, from the rows of round 0."
    if settings.blanket_rows is None:
        return f"Picks the blanket once, from its {observed}."
    return (
        f"Picks the blanket once, on {settings.blanket_rows:,} extra rows. Starts from {observed}."
    )


def finding(posterior: cl.Posterior, outside: Sequence[Pair] = ()) -> str:
    """The target's likely causes and effects, those `outside` the local set too, and any loop."""
    target, *others = posterior.nodes
    if not others and not outside:
        return f"No variable was found to depend on {target}: its blanket is empty."
    others_of = {
        pair: pair.effect if pair.cause == target else pair.cause
        for pair in (*pairs_of(posterior), *outside)
        if target in (pair.cause, pair.effect)
    }
    tests: dict[str, Callable[[Pair], bool]] = {
        "Likely causes": lambda p: p.is_edge and p.oriented and p.effect == target,
        "Likely effects": lambda p: p.is_edge and p.oriented and p.cause == target,
        "In feedback with": lambda p: p.is_loop,
        "Linked, direction open": lambda p: p.sign == "—",
        "Shares a hidden cause with": lambda p: p.shares_cause,
        "Linked by an edge or a hidden cause": lambda p: p.relation == "either",
    }
    groups = {
        title: [name for pair, name in others_of.items() if fits(pair)]
        for title, fits in tests.items()
    }
    parts = [f"{title}: {_some(names)}." for title, names in groups.items() if names]
    loops = longer_loops(posterior)
    more = f", and {len(loops) - 1} more" if loops[1:] else ""
    found = " ".join(parts) or f"No edge at {target} is more likely than not."
    return f"{found} Feedback loop: {loops[0]}{more}." if loops else found


def missed_outside(
    posterior: cl.Posterior, truth: nx.DiGraph, graded_by: str = "truth"
) -> str | None:
    """The target's true neighbours that the graph cannot show, if there are any."""
    target = posterior.nodes[0]
    # One in a loop with the target is both its cause and its effect, and is named once.
    neighbours = dict.fromkeys(nx.all_neighbors(visible_graph(truth), target))
    names = [name for name in neighbours if name not in posterior.nodes]
    if not names:
        return None
    kind = "True" if graded_by == "truth" else "Reference"
    return f"{kind} neighbours of {target} missed outside the local set: {_some(names)}."


def _some(names: Sequence[str], most: int = 5) -> str:
    if len(names) <= most:
        return ", ".join(names)
    return f"{', '.join(names[: most - 1])} and {len(names) - most + 1} more"
