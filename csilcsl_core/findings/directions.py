"""Which arrows have a direction that something could have refuted. The shape of a fit could not.

It takes the user's knowledge, an experiment on an end, or a pattern that the reverse would break:

    z → effect ← cause      a collider: z and the cause go together once the effect is held fixed
    z → cause → effect      an instrument: z → cause was itself tested, and z goes with the effect

In both, no edge joins z to the far end (Meek, 1995).
"""

import networkx as nx

from csilcsl_core.planning.thresholds import LIKELY
from csilcsl_core.posterior.knowledge import Knowledge

from .dependence import LEVEL
from .following import SHIFTED
from .pairs import Pair
from .showing import Showing


def tested_arrows(rows: Showing, known: Knowledge) -> set[tuple[str, str]]:
    post, test = rows.posterior, rows.test
    pairs = {(a, b): Pair.of(post, a, b) for a in (*post.nodes, *post.outside) for b in post.nodes}
    arrows = [ends for ends, pair in pairs.items() if pair.forward > LIKELY]
    vouches = nx.DiGraph([("evidence", "evidence")])
    for cause, effect in arrows:
        # Where both directions hold, only the cause's side can speak for this one.
        one_way = not pairs[cause, effect].is_loop
        direct = (cause, effect) in known.required or known.rules_out(effect, cause)
        direct = direct or _took(cause, effect, rows) or (one_way and _took(effect, cause, rows))
        for z, end in (arrow for arrow in arrows if not direct and arrow[0] not in (cause, effect)):
            if end == effect and one_way and Pair.of(post, z, cause).related <= LIKELY:
                direct = test(z, cause, [effect]).p_value <= LEVEL
            is_instrument = end == cause and pairs[z, effect].related <= LIKELY
            if is_instrument and test(z, effect, pooled=True).p_value <= LEVEL:
                vouches.add_edge((z, cause), (cause, effect))
        vouches.add_edges_from([("evidence", (cause, effect))] * direct)
    return nx.descendants(vouches, "evidence")


def _took(name: str, other: str, rows: Showing) -> bool:
    """Whether `name` was forced with `other` free. A level must have moved one of the readings."""
    for number in set(rows.data.condition_of_row.tolist()):
        if name in (do := dict(rows.data.conditions[number].do)) and other not in do:
            if do[name] is None or not rows.data.real[rows.data.index(name)]:
                return True
            cells = rows.responses[rows.responses.number == number]
            moved = (cells["size"].abs() > SHIFTED) | (cells.p_value <= LEVEL)
            if (moved & cells.variable.isin([name, other])).any():
                return True
    return False
