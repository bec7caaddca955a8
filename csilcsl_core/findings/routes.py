"""What to adjust for, to learn what forcing X does to Y.

Each draw takes from the posterior how X and Y are related, and then a parent set for each.

- If Y is a parent of X, forcing X does nothing.
- If X moves none of Y's other parents, adjust for those. How Y answers its parents is the same
  under every experiment that leaves Y alone, so nearly all rows count.
- Otherwise adjust for X's parents, in rows where no experiment can have shifted Y except on X.
- If X shares a hidden cause with Y, no adjustment helps: only rows that force X count. So too where
  X's parents are called for, and a hidden one is among them.
- A loop through X makes it answer to its own effects. With Y on that loop, or where X's parents are
  called for, again only rows that force X count.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import cached_property

import networkx as nx
import numpy as np

from csilcsl_core import progress
from csilcsl_core.blanket import markov_blanket
from csilcsl_core.blanket.g2 import g2_of_rows
from csilcsl_core.data.dataset import Dataset
from csilcsl_core.posterior import Posterior, edge_posterior
from csilcsl_core.study.study import Study

from .latest import latest_posterior
from .pairs import LIKELY, Pair, likely_loops, likely_pairs

SURE = 0.95
MOVED_ALPHA = 0.01
MOST_WIDENED = 14
# Each distinct set costs a pass over the rows. Where these are many, rare parents are passed over.
MANY_ROWS, RARE = 20_000, 0.1
TRIAL_DRAWS = 400

Names = tuple[str, ...]


def routes_at_target(
    study: Study, data: Dataset, task: str, effects: Collection[str]
) -> Iterator["Routes"]:
    """For each likely edge at the target into one of `effects`. An open one, or a loop, twice."""
    pairs = likely_pairs(latest_posterior(study))
    ways = (way for pair in pairs for way in (pair, pair.turned())[: 1 if pair.oriented else 2])
    edges = [(way.cause, way.effect) for way in ways if way.effect in effects]
    edges = [edge for edge in edges if study.target in edge]
    for done, (cause, effect) in enumerate(sorted(edges, key=lambda e: e[0] == study.target)):
        progress.report(task, done / len(edges))
        rng = np.random.default_rng([study.settings.seed, data.index(cause), data.index(effect)])
        yield Routes(data, _with_parents_of(cause, study), cause, effect, rng)


def _with_parents_of(cause: str, study: Study) -> Posterior:
    """A posterior in which `cause` can have parents among all columns.

    The adaptive method's allows that already. A fixed blanket holds only the target's parents.
    The wider sum knows no loops or hidden causes, so a posterior that has them stays as it is.
    """
    posterior, settings = latest_posterior(study), study.settings
    is_richer = settings.hidden_causes or settings._knowledge.cycle or likely_loops(posterior)
    if settings.neighbourhood != "fixed" or cause == study.target or is_richer:
        return posterior
    rows = max(study.data, study.blanket_data, key=len)
    blanket = markov_blanket(rows, cause, settings.alpha, symmetric=False)
    neighbours = [name for name in blanket.ranked if name in blanket.neighbours]
    known = [*settings._knowledge.partners(cause), *neighbours]
    if set(known) <= set(posterior.nodes):
        return posterior
    nearest = sorted(posterior.nodes, key=lambda v: -Pair.of(posterior, study.target, v).linked)
    parents = next(iter(posterior.parent_sets(study.target)))
    nodes = dict.fromkeys([study.target, cause, *parents, *known, *nearest])
    names = "prior", "ess", "max_parents", "score", "required", "forbidden", "tiers", "randomised"
    options = {name: getattr(settings, name) for name in names}
    return edge_posterior(study.data, list(nodes)[:MOST_WIDENED], **options)


class Routes:
    """The ways from `cause` to `effect`, whose places in the data are `x` and `y`."""

    def __init__(
        self, data: Dataset, posterior: Posterior, cause: str, effect: str, rng: np.random.Generator
    ) -> None:
        self.data, self.posterior, self.rng = data, posterior, rng
        self.cause, self.effect = cause, effect
        self.x, self.y = data.index(cause), data.index(effect)
        # Forcing what lies below the effect cannot shift it, unless a loop leads back.
        below = _below(posterior, effect, SURE)
        harmless = {cause} | {v for v in below if effect not in _below(posterior, v, LIKELY)}
        quiet = np.array([harmless.issuperset(each.forced) for each in data.conditions])
        self.undisturbed = quiet[data.condition_of_row]
        self.downstream = _below(posterior, cause, LIKELY)
        self._pair = Pair.of(posterior, cause, effect)
        self._looped = {name for loop in likely_loops(posterior) if cause in loop for name in loop}
        self._sharing_with_effect = _sharing(posterior, effect)
        self._parents_suffice = not (self._looped or _sharing(posterior, cause))
        self._moved: dict[tuple[str, Names], bool] = {}

    @cached_property
    def is_confounded(self) -> bool:
        """Whether the effect's size can most likely be told from forced rows alone."""
        if self.posterior.sharing is None and not self._looped:
            return False
        acting = [route for route, _ in self.drawn(TRIAL_DRAWS).elements() if route != "none"]
        return acting.count("forced") > LIKELY * len(acting)

    def drawn(self, draws: int) -> Counter[tuple[str, Names]]:
        """How often to adjust for which parents: those of the "cause", the "effect", or "none".

        On the route "forced", only rows that force the cause can tell.
        """
        return Counter(self._route(*parents) for parents in self._parent_sets(draws))

    def _parent_sets(self, draws: int) -> Iterator[tuple[Names, Names]]:
        """Parents of the cause and of the effect, drawn so that they agree on the pair itself."""
        pair, loop = self._pair, self._pair.feedback
        chances = np.fmax([loop, pair.forward - loop, pair.backward - loop, 1 - pair.linked], 0)
        mutual, along, against, apart = self.rng.multinomial(draws, chances / chances.sum())
        yield from [((self.effect,), (self.cause,))] * mutual + [((self.effect,), ())] * against
        for count, linked in (along, True), (apart, False):
            yield from zip(
                self._some(self.cause, lambda names: self.effect not in names, count),
                self._some(self.effect, lambda names: (self.cause in names) == linked, count),  # noqa: B023
                strict=True,
            )

    def _some(self, name: str, fits: Callable[[Names], bool], count: int) -> list[Names]:
        if not count:
            return []
        sets = {names: p for names, p in self.posterior.parent_sets(name).items() if fits(names)}
        choices, weights = list(sets), np.array([*sets.values()])
        drawn = [choices[i] for i in self.rng.choice(len(sets), count, p=weights / weights.sum())]
        if len(self.data) <= MANY_ROWS:
            return drawn
        times = Counter(parent for names in drawn for parent in names)
        return [tuple(v for v in names if times[v] > RARE * count) for names in drawn]

    def _route(self, of_cause: Names, of_effect: Names) -> tuple[str, Names]:
        """Whose parents to adjust for, and which they are."""
        if self.effect in of_cause:
            return "forced" if self.cause in of_effect else "none", ()
        if self.effect in self._looped or (self.cause in of_effect and self._shares_a_cause()):
            return "forced", ()
        # What shares a hidden cause with the effect opens a back door, as its parents do.
        doors = dict.fromkeys((*of_effect, *self._sharing_with_effect))
        others = tuple(name for name in doors if name != self.cause)
        if any(self._moves(name, of_cause) for name in others):
            return ("cause", of_cause) if self._parents_suffice else ("forced", ())
        return ("effect", others) if self.cause in of_effect else ("none", ())

    def _shares_a_cause(self) -> bool:
        """A draw of whether the pair has a hidden cause beside the one edge cause → effect."""
        place = self.posterior.nodes.index
        both = self.posterior.confounded_edges[place(self.cause), place(self.effect)]
        return both > 0 and self.rng.random() * (self._pair.forward - self._pair.feedback) < both

    def _moves(self, name: str, of_cause: Names) -> bool:
        """Whether the cause may move `name`. The test sees paths that leave the local set."""
        if name in of_cause and name not in self._looped:
            return False
        if name in self.downstream:
            return True
        if (name, of_cause) not in self._moved:
            columns = [self.x, *map(self.data.index, (name, *of_cause))]
            free = ~self.data.forced_mask(columns[1:2])[0]
            test = g2_of_rows(self.data.codes[columns], self.data.cardinalities[columns], free)
            self._moved[name, of_cause] = test.dependent(MOVED_ALPHA)
        return self._moved[name, of_cause]


def _sharing(posterior: Posterior, name: str) -> list[str]:
    """The variables that likely share a hidden cause with `name`."""
    others = (*posterior.nodes, *posterior.outside)
    return [each for each in others if each != name and posterior.confounding(name, each) > LIKELY]


def _below(posterior: Posterior, name: str, probability: float) -> set[str]:
    """The variables that `name` reaches by edges more probable than this."""
    graph = nx.from_numpy_array(posterior.matrix > probability, create_using=nx.DiGraph)
    return {posterior.nodes[i] for i in nx.descendants(graph, posterior.nodes.index(name))}
