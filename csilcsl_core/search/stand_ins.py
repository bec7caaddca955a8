"""Hidden common causes, as parents that only stand in for them.

If something unmeasured drives X and Y, then X tells about Y, and serves as its parent: but only in
the rows where X was left alone. So each parent has one of four roles.

    cause       Y follows it, forced or not.
    stand-in    Where it was forced it tells nothing, and Y is predicted from the other parents.
    escorted    The same, and its own causes drop out of those rows too. They are in the family
                only because, with X, they tell more about the hidden cause.
    both        A cause that also shares a hidden one. Its forced rows get a table of their own.

A family has the same place in an order whatever the roles. So its weight is summed over them here,
the chains and the exact sum go on as before, and its probability is split up again afterwards.
Until a parent has been forced only the prior tells its roles apart, or an instrument does.
"""

import copy
import math
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.posterior.knowledge import Knowledge
from csilcsl_core.scores.components import Floats, mixed
from csilcsl_core.scores.keys import (
    PARENTS,
    Keys,
    child_of,
    distinct,
    mask_of,
    one_parent_fewer,
    unpack_masks,
)
from csilcsl_core.scores.score import Predictive, Scorer

CAUSE, STAND_IN, ESCORTED, BOTH = range(4)
PRIOR = np.array([0.84, 0.065, 0.065, 0.03])
# Forcing a stand-in can change what another parent tells, if that one lies on a path from it.
_OWN_TABLE = 0.1
_WORTH_ADOPTING, _MOST_ADOPTED = 3.0, 3
_HOPELESS_NATS, _RULED_OUT = 8.0, 1e4
_MOST_PARTS = 128  # sets of conditions whose scores are kept
_MOST_FOR_SILENCE = 3.0  # nats: a weak effect is silent too


class Roles(NamedTuple):
    """Each parent of some families, in order of the families."""

    families: Keys  # places among the keys
    parents: Keys
    probabilities: Floats  # [parent, role]
    escorts: Keys  # the mask of the parents that go with it, where it is escorted

    def as_escort(self, count: int, n: int) -> Floats:
        """The probability that each parent is there only as another's escort."""
        free = np.ones((count, n))
        taken = unpack_masks(self.escorts, n) * self.probabilities[:, ESCORTED, None]
        np.multiply.at(free, self.families, 1 - taken)
        return 1 - free[self.families, self.parents]


class StandIns(Scorer):
    """Any scorer, with each family's likelihood averaged over its parents' roles."""

    def __init__(self, plain: Scorer, knowledge: Knowledge, shares: Floats) -> None:
        super().__init__(plain.score, plain.data, plain.columns)
        self.plain, self.shares, self._mix = plain, plain.shares, shares
        names = [plain.data.variables[column] for column in plain.columns]
        self._needed, self._may_cause = knowledge.masks(names)
        self._by_lot = mask_of([v for v, name in enumerate(names) if name in knowledge.randomised])
        with_rows = np.bincount(self.data.condition_of_row, minlength=len(self.data.conditions)) > 0
        self._forcing = with_rows * np.array(
            [
                mask_of([v for v, name in enumerate(names) if name in condition.forced])
                for condition in self.data.conditions
            ]
        )
        """For each condition, the mask of what it forces."""
        self._every = np.ones(len(self._forcing), np.bool_)
        self._forced = int(np.bitwise_or.reduce(self._forcing))
        self._causes = self._ancestors = np.zeros((len(names), len(names)), np.int64)
        """As [Y, X]: the mask of X's causes, and of its ancestors, if Y is not its parent."""
        self._within = lru_cache(_MOST_PARTS)(
            lambda chosen: _Remembered(plain.within(np.frombuffer(chosen, np.bool_)))
        )
        self._whole = _Remembered(plain)

    @property
    def allowed(self) -> Keys:
        """Each variable's possible parents. What may not cause it can still stand in."""
        own = 1 << np.arange(len(self.columns))
        anyone = (own.sum() - own) & ~self._by_lot
        return self._may_cause | np.where(own & self._by_lot, 0, anyone)

    def knowing(self, causes: Keys, shares: Floats) -> "StandIns":
        """The same with escorts and instruments, given X's `causes` without Y as [Y, X]."""
        other, n = copy.copy(self), len(causes)
        reach = direct = unpack_masks(causes, n).reshape(n, n, n).astype(np.float32)
        for _ in range(3):
            reach = np.minimum(reach + reach @ direct, 1)
        other._causes, other._mix = causes, shares
        other._ancestors = (reach > 0) @ (1 << np.arange(n))
        return other

    def log_likelihoods(self, keys: Keys) -> Floats:
        components = self._whole.log_likelihoods(keys)
        as_causes = mixed(components, self._mix)
        roles, base = self._weighed(keys, as_causes)
        totals = np.logaddexp.reduce(roles.probabilities, axis=1)
        gain = base - as_causes + np.bincount(roles.families, totals, len(keys))
        return components + gain[:, None]

    def predictive(self, keys: Keys, components: Keys) -> Predictive:
        return self.plain.predictive(keys, components)

    def second_opinion(self, keys: Keys) -> Floats | None:
        """Without the stand-ins for a child that was never forced, and so may be their cause.

        Only the shapes of tables can tell those two readings apart.
        """
        amends = self.plain.second_opinion(keys)
        open_to_doubt = np.flatnonzero(
            (keys & self._forced != 0) & (self._forced >> child_of(keys) & 1 == 0)
        )
        if not len(open_to_doubt):
            return amends
        some = keys[open_to_doubt]
        families, parents, logs, _ = self._weighed(some, self._on(self._every, some))[0]
        # "Both" fits nearly as well as a stand-in even where the parent does nothing.
        both = np.where(logs[:, BOTH] > logs[:, STAND_IN], logs[:, BOTH], -np.inf)
        acts = np.logaddexp(logs[:, CAUSE], both) - np.logaddexp.reduce(logs, axis=1)
        reversible = (
            self._may_cause[parents] >> child_of(some)[families] & self._forced >> parents & 1
        )
        found = np.zeros(len(keys)) if amends is None else amends.copy()
        found[open_to_doubt] += np.bincount(
            families, acts.clip(-_RULED_OUT) * reversible, len(some)
        )
        return found

    def remarks(self, graph: Keys) -> Iterable[str]:
        return self.plain.remarks(graph)

    def roles(self, keys: Keys) -> Roles:
        """What each parent is, given that its family is the right one."""
        roles = self._weighed(keys, self._on(self._every, keys))[0]
        logs = roles.probabilities
        own = keys[roles.families]
        logs[:, [STAND_IN, ESCORTED]] -= self._instruments(own, roles.parents)[:, None]
        # An escort has nothing to do with the child until the stand-in is held fixed.
        some = np.flatnonzero(roles.escorts)
        others = own[some] ^ 1 << roles.parents[some]
        alone = self._on(self._every, others) - self._on(self._every, others ^ roles.escorts[some])
        logs[some, ESCORTED] -= alone.clip(-_MOST_FOR_SILENCE)
        chances = np.exp(logs - np.logaddexp.reduce(logs, 1)[:, None])
        doubted = (chances[:, BOTH] - self.plain.trust_in_changes).clip(0)
        chances[:, [CAUSE, BOTH]] += np.outer(doubted, [1, -1])
        return roles._replace(probabilities=chances)

    def _weighed(self, keys: Keys, as_causes: Floats) -> tuple[Roles, Floats]:
        """Each role's log weight, relative to a likely casting of its family, and that one's own.

        With one forced parent this is exact. With several, each is varied while the others keep
        their likeliest roles.
        """
        families, parents = np.nonzero(unpack_masks(keys & PARENTS, len(self.columns)))
        own, bits = keys[families], 1 << parents
        escorts = self._escorts(own, parents)
        priors = self._log_priors(child_of(own), bits, escorts)
        base, gains = as_causes.copy(), np.zeros(priors.shape)
        casting = np.zeros((len(keys), len(PRIOR)), np.int64)  # a mask for each role
        doubtful = self._forced & ~self.plain.settings  # what never varies stands in for nothing
        hopeless = keys & doubtful != 0
        for conditions in self._every, self._forcing == 0:
            hopeless[hopeless] = self._has_useless_parent(conditions, keys[hopeless])
        tested = np.flatnonzero((bits & doubtful != 0) & ~hopeless[families])
        for adopted in range(_MOST_ADOPTED + 1):
            if not len(tested):
                break
            slot, role = np.nonzero(priors[tested] > -np.inf)
            slot = tested[slot]
            trial = casting[families[slot]] & ~bits[slot, None]
            trial[np.arange(len(slot)), role] |= bits[slot]
            trial[:, CAUSE] = 0
            new = (trial != casting[families[slot]]).any(axis=1)
            gains[tested] = 0
            slot, role, trial = slot[new], role[new], trial[new]
            gain = gains[slot, role] = self._cast(own[slot], trial) - base[families[slot]]
            several = np.bitwise_count(own[slot] & doubtful) > 1
            better = np.flatnonzero((gain > _WORTH_ADOPTING) & several & (adopted < _MOST_ADOPTED))
            better = better[np.argsort(-gain[better], kind="stable")]
            changed, first = np.unique(families[slot[better]], return_index=True)
            casting[changed] = trial[better[first]]
            base[changed] += gain[better[first]]
            tested = tested[np.isin(families[tested], changed)]
        return Roles(families, parents, priors + gains, escorts), base

    def _escorts(self, keys: Keys, parents: Keys | np.integer) -> Keys:
        children = child_of(keys)
        return keys & self._causes[children, parents] & ~self._needed[children]

    def _log_priors(self, children: Keys, bits: Keys, escorts: Keys) -> Floats:
        priors = np.tile(PRIOR, (len(bits), 1))
        priors[escorts == 0, STAND_IN] += PRIOR[ESCORTED]
        priors[escorts == 0, ESCORTED] = 0
        priors[np.ix_(bits & self._may_cause[children] == 0, [CAUSE, BOTH])] = 0
        priors[np.ix_(bits & self._needed[children] != 0, [STAND_IN, ESCORTED])] = 0
        priors[bits & (self._by_lot | self.plain.settings) != 0] = np.eye(len(PRIOR))[CAUSE]
        return np.log(priors, out=np.full(priors.shape, -np.inf), where=priors > 0)

    def _cast(self, keys: Keys, casting: Keys) -> Floats:
        """The log likelihood of families whose forced parents have these roles."""
        special = np.bitwise_or.reduce(casting, axis=1)
        found = np.empty(len(keys))
        for mask in np.unique(special):
            alike = special == mask
            own, (_, plain, escorted, both) = keys[alike], casting[alike].T
            patterns = self._forcing & mask
            rest = patterns == 0
            total = self._on(rest, own)
            for pattern in np.unique(patterns[~rest]):
                group = patterns == pattern
                blind = (plain | escorted) & pattern
                for v in np.flatnonzero(unpack_masks(pattern, len(self.columns))):
                    blind |= (escorted >> v & 1) * self._escorts(own, v)
                known, shared = own & ~blind, both & pattern == 0
                unearned = self._unearned(rest, group, own, known & ~(both & pattern))
                term = self._on(group, known) - unearned
                foretold = self._on(rest | group, known[shared]) - self._on(rest, known[shared])
                term[shared] = np.logaddexp(
                    term[shared] + math.log(_OWN_TABLE), foretold + math.log(1 - _OWN_TABLE)
                )
                total += term
            found[alike] = total
        return found

    def _unearned(
        self, rest: NDArray[np.bool_], group: NDArray[np.bool_], keys: Keys, without: Keys
    ) -> Floats:
        """The part of what a table of the `group`'s own gains that is no sign of a hidden cause.

        A child that is only noisier in those conditions gains from one, whatever its parents. So
        the split may earn no more than the forced parents tell where they were left alone.
        """
        alone = self._on(rest, without)
        split = alone + self._on(group, without) - self._on(rest | group, without)
        return (split - (self._on(rest, keys) - alone).clip(0)).clip(0)

    def _instruments(self, keys: Keys, parents: Keys) -> Floats:
        """The nats against each parent's being a stand-in in its family.

        If forcing a cause of X moves Y, and only by way of X, then X does act on Y.
        """
        against, children = np.zeros(len(keys)), child_of(keys)
        possible = self._ancestors[children, parents] & (self._forced | self._by_lot)
        possible &= ~keys & ~(1 << children)
        for w in np.flatnonzero(unpack_masks(possible, len(self.columns)).any(axis=0)).tolist():
            some = np.flatnonzero(possible >> w & 1)
            some = some[self._response(keys[some], w) < 0]
            against[some] += self._response(keys[some] ^ 1 << parents[some], w).clip(0)
        return against

    def _response(self, keys: Keys, w: int) -> Floats:
        """The log Bayes factor that setting w moves each child, given these parents."""
        forced = (self._forcing | self._by_lot) >> w & 1 == 1
        there = self._on(forced, keys)
        by_level = self._on(forced, keys | 1 << w) - there
        if forced.all():
            return by_level
        shift = there + self._on(~forced, keys) - self._on(self._every, keys)
        return np.logaddexp(by_level, shift) - math.log(2)

    def _on(self, conditions: NDArray[np.bool_], keys: Keys) -> Floats:
        """The log likelihoods on the rows of some conditions."""
        if not len(keys):
            return np.zeros(0)
        scorer = self._whole if conditions.all() else self._within(conditions.tobytes())
        return mixed(scorer.log_likelihoods(keys), self._mix)

    def _has_useless_parent(self, conditions: NDArray[np.bool_], keys: Keys) -> NDArray[np.bool_]:
        """Whether each family has a parent that costs more than any role could make up for."""
        origins, fewer = one_parent_fewer(keys)
        optional = (keys[origins] ^ fewer) & self._needed[child_of(fewer)] == 0
        origins, fewer = origins[optional], fewer[optional]
        losses = self._on(conditions, fewer) - self._on(conditions, keys)[origins]
        return np.bincount(origins, losses > _HOPELESS_NATS, len(keys)) > 0


class _Remembered:
    """A scorer that scores no family twice."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._keys, self._found = np.empty(0, np.int64), np.empty((0, len(scorer.shares)))

    def log_likelihoods(self, keys: Keys) -> Floats:
        known = np.append(self._keys, -1)[np.searchsorted(self._keys, keys)] == keys
        if not known.all():
            new = distinct(keys[~known])
            places = np.searchsorted(self._keys, new)
            self._found = np.insert(self._found, places, self._scorer.log_likelihoods(new), axis=0)
            self._keys = np.insert(self._keys, places, new)
        return self._found[np.searchsorted(self._keys, keys)]
