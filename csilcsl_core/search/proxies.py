"""Hidden common causes, as parents that are only proxies for them.

If something unmeasured drives X and Y, then X tells about Y, and serves as its parent: but only in
the rows where X was left alone. So each parent has one of four roles.

    cause       Y follows it, forced or not.
    proxy       Where it was forced it tells nothing, and Y is predicted from the other parents.
    collider    A proxy whose own causes drop out of those rows too. They are the hidden cause's
                spouses, and tell about it only while X is held fixed.
    both        A cause that also shares a hidden one. Its forced rows get a table of their own.

A family has the same place in an order whatever the roles. So its weight is summed over them here,
the chains and the exact sum go on as before, and its probability is split up again afterwards.
Until a parent has been forced only the prior tells its roles apart, or an instrument does.
"""

import copy
import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.model.priors import HIDDEN_CAUSE, OWN_TABLE, SECOND_LINK, UNSEEN
from csilcsl_core.posterior.knowledge import Knowledge
from csilcsl_core.scores.components import Floats, mixed
from csilcsl_core.scores.keys import (
    Keys,
    child_of,
    distinct,
    key_of,
    one_parent_fewer,
    unpack_masks,
)
from csilcsl_core.scores.score import Predictive, Scorer

from .pool import Scored
from .thresholds import WINDOW

CAUSE, PROXY, COLLIDER, BOTH = range(4)
_NO_CAUSE = HIDDEN_CAUSE / (1 + HIDDEN_CAUSE)
PRIOR = np.array([1 - _NO_CAUSE - SECOND_LINK, *[_NO_CAUSE / 2] * 2, SECOND_LINK])
_MOST_PARTS = 128  # sets of conditions whose scores are kept


class Roles(NamedTuple):
    """Each parent of some families, in order of the families."""

    families: Keys  # places among the keys
    parents: Keys
    probabilities: Floats  # [parent, role]
    spouses: Keys  # the mask of the parents that go with it, where it is a collider

    def in_own_right(self, count: int, n: int) -> Floats:
        """The probability that each parent is not there only as a hidden cause's spouse."""
        free, (slots, spouses) = np.ones((count, n)), np.nonzero(unpack_masks(self.spouses, n))
        stays = 1 - self.probabilities[slots, COLLIDER]
        np.multiply.at(free, (self.families[slots], spouses), stays)
        return free[self.families, self.parents]


class Proxies(Scorer):
    """Any scorer, with each family's likelihood averaged over its parents' roles.

    `measured` says, as [variable, condition], where a column has values that were not filled in.
    """

    def __init__(
        self, plain: Scorer, knowledge: Knowledge, shares: Floats, measured: NDArray[np.bool_]
    ) -> None:
        super().__init__(plain.score, plain.data, plain.columns)
        self.plain, self.shares = plain, plain.shares
        names = [plain.data.variables[column] for column in plain.columns]
        self._needed, self._may_cause = knowledge.masks(names)
        self._bits = 1 << np.arange(len(names))
        self._by_lot = int(self._bits @ [name in knowledge.randomised for name in names])
        forced = np.array([[name in c.forced for c in self.data.conditions] for name in names])
        self._forcing = self._bits @ (forced & measured.any(axis=0))
        """For each condition, the mask of what it forces."""
        self._every = np.ones(len(self._forcing), np.bool_)
        self._tested = np.bitwise_or.reduce(self._forcing * (measured & ~forced), axis=1)
        """For each child, the mask of what was forced while it was free and measured."""
        self._causes = self._ancestors = np.zeros((len(names), len(names)), np.int64)
        """As [Y, X]: the mask of X's causes, and of its ancestors, if Y is not its parent."""
        self._within = lru_cache(_MOST_PARTS)(
            lambda chosen: Scored(plain.within(np.frombuffer(chosen, np.bool_)), shares)
        )
        self._whole = Scored(plain, shares)

    @property
    def allowed(self) -> Keys:
        """Each variable's possible parents. What may not cause it can still be a proxy."""
        anyone = (self._bits.sum() - self._bits) & ~self._by_lot
        return self._may_cause | np.where(self._bits & self._by_lot, 0, anyone)

    def knowing(self, causes: Keys) -> "Proxies":
        """The same with spouses and instruments, given X's `causes` without Y as [Y, X]."""
        other, n = copy.copy(self), len(causes)
        reach = unpack_masks(causes, n).reshape(n, n, n).astype(np.float32)
        for _ in range(2):
            reach = np.minimum(reach + reach @ reach, 1)
        other._causes, other._ancestors = causes, (reach > 0) @ self._bits
        return other

    def log_likelihoods(self, keys: Keys) -> Floats:
        places = self._whole.places(keys)
        components, as_causes = self._whole.components[places], self._whole.scores[places]
        roles, base = self._weighed(keys, as_causes)
        totals = mixed(roles.probabilities, np.ones(len(PRIOR)))
        gain = base - as_causes + np.bincount(roles.families, totals, len(keys))
        return components + gain[:, None]

    def predictive(self, keys: Keys, components: Keys) -> Predictive:
        return self.plain.predictive(keys, components)

    def roles(self, keys: Keys) -> Roles:
        """What each parent is, given that its family is the right one."""
        roles = self._weighed(keys, *self._on(self._every, keys))[0]
        logs, own = roles.probabilities, keys[roles.families]
        logs[:, [PROXY, COLLIDER]] -= self._instruments(own, roles.parents)[:, None]
        # A spouse tells nothing about the child until the proxy is held fixed. That divides a
        # proxy's prior between its two kinds, and is no evidence that the parent is a cause.
        some = np.flatnonzero(roles.spouses)
        others = own[some] ^ 1 << roles.parents[some]
        tells = np.subtract(*self._on(self._every, others, others ^ roles.spouses[some]))
        tells = tells.clip(math.log(UNSEEN))
        logs[some, PROXY] += math.log(2) - np.logaddexp(0, -tells)
        logs[some, COLLIDER] += math.log(2) - np.logaddexp(0, tells)
        logs[:, [PROXY, COLLIDER]] -= self._masked_effects(keys, roles)[:, None]
        totals = mixed(logs, np.ones(len(PRIOR)))
        return roles._replace(probabilities=np.exp(logs - totals[:, None]))

    def as_effects(self, keys: Keys, parents: Keys) -> Floats:
        """The probability that each of these parents, if a proxy, is an effect of its child.

        Forcing X parts it from Y whether X ↔ Y or Y → X. Until Y is forced, the sum tells these
        apart by the shapes of tables, which count for nothing here: the pair lies either way round
        at even odds. But under Y → X, Y's other parents tell about X, so their silence counts.
        """
        children, n = child_of(keys), len(self.columns)
        own, others = key_of(parents, self._causes[children, parents]), keys ^ 1 << parents
        origins, other = np.nonzero(unpack_masks(others & ~own, n))
        tells = np.subtract(*self._on(self._every, own[origins] | 1 << other, own[origins]))
        tells = np.bincount(origins, tells.clip(math.log(UNSEEN), 0), len(keys))
        through = self._ancestors[children[origins], other] >> parents[origins] & 1
        possible = (self._may_cause & ~self._tested)[parents] >> children
        possible &= self._tested[children] >> parents & (
            np.bincount(origins, through, len(keys)) == 0
        )
        reverse = np.exp(-np.logaddexp(0, -tells.clip(math.log(UNSEEN))))
        return possible * reverse * (1 - _NO_CAUSE)

    def _weighed(self, keys: Keys, as_causes: Floats) -> tuple[Roles, Floats]:
        """Each role's log weight, relative to a likely casting of its family, and that one's own.

        With one forced parent this is exact. With several, each is varied while the others keep
        their likeliest roles.
        """
        families, parents = np.nonzero(unpack_masks(keys, len(self.columns)))
        own, bits = keys[families], 1 << parents
        spouses = self._spouses(own, parents)
        log_priors = self._log_priors(child_of(own), bits, spouses)
        base, gains = as_causes.copy(), np.zeros(log_priors.shape)
        casting = np.zeros((len(keys), len(PRIOR)), np.int64)  # a mask for each role
        forced = keys & self._tested[child_of(keys)]
        hopeless = forced != 0
        for conditions in self._every, self._forcing == 0:
            if hopeless.any():
                hopeless[hopeless] = self._has_useless_parent(conditions, keys[hopeless])
        tested = np.flatnonzero((bits & forced[families] != 0) & ~hopeless[families])
        while len(tested):
            slot, role = np.nonzero(log_priors[tested] > -np.inf)
            slot = tested[slot]
            trial = casting[families[slot]] & ~bits[slot, None]
            trial[np.arange(len(slot)), role] |= bits[slot]
            trial[:, CAUSE] = 0
            new = (trial != casting[families[slot]]).any(axis=1)
            gains[tested] = 0
            slot, role, trial = slot[new], role[new], trial[new]
            gain = gains[slot, role] = self._cast(own[slot], trial) - base[families[slot]]
            several = np.bitwise_count(forced[families[slot]]) > 1
            better = np.flatnonzero((gain > WINDOW) & several)
            better = better[np.argsort(-gain[better], kind="stable")]
            changed, first = np.unique(families[slot[better]], return_index=True)
            casting[changed] = trial[better[first]]
            base[changed] += gain[better[first]]
            tested = tested[np.isin(families[tested], changed)]
        return Roles(families, parents, log_priors + gains, spouses), base

    def _spouses(self, keys: Keys, parents: Keys | np.integer) -> Keys:
        children = child_of(keys)
        return keys & self._causes[children, parents] & ~self._needed[children]

    def _log_priors(self, children: Keys, bits: Keys, spouses: Keys) -> Floats:
        acts = bits & self._may_cause[children] != 0
        shares = bits & self._by_lot == 0
        idle = shares & (bits & self._needed[children] == 0)
        weights = [acts, idle * (1 + (spouses == 0)), idle & (spouses != 0), acts & shares]
        chances = np.where(shares, np.array(weights) * PRIOR[:, None], weights).T
        return np.log(chances, out=np.full(chances.shape, -np.inf), where=chances > 0)

    def _cast(self, keys: Keys, casting: Keys) -> Floats:
        """The log likelihood of families whose forced parents have these roles."""
        special = np.bitwise_or.reduce(casting, axis=1)
        found = np.empty(len(keys))
        for mask in distinct(special):
            alike = special == mask
            own, (_, plain, collider, both) = keys[alike], casting[alike].T
            patterns = self._forcing & mask
            rest = patterns == 0
            total = 0.0 if mask else self._on(rest, own)[0]
            for turn, pattern in enumerate(distinct(patterns[~rest])):
                group = patterns == pattern
                blind = (plain | collider) & pattern
                for v in (self._bits & pattern).nonzero()[0]:
                    blind |= (collider >> v & 1) * self._spouses(own, v)
                known, without = own & ~blind, own & ~blind & ~(both & pattern)
                full, alone = self._on(rest, own, without)
                apart, apart_without = self._on(group, known, without)
                (pooled,) = self._on(rest | group, without)
                # A child that is only noisier in a batch gains from a table of its own there. So
                # the split may earn no more than the forced parents tell where they are left alone.
                earned, told = alone + apart_without - pooled, np.maximum(full - alone, 0)
                term = apart - np.maximum(earned - told, 0)
                either = np.logaddexp(
                    term + math.log(OWN_TABLE), pooled - alone + math.log(1 - OWN_TABLE)
                )
                total += np.where(both & pattern, term, either) + full * (turn == 0)
            found[alike] = total
        return found

    def _instruments(self, keys: Keys, parents: Keys) -> Floats:
        """The nats against each parent's being a proxy in its family.

        If forcing a cause of X moves Y, and only by way of X, then X does act on Y.
        """
        against, children = np.zeros(len(keys)), child_of(keys)
        possible = self._ancestors[children, parents] & (self._tested[children] | self._by_lot)
        possible &= ~keys & ~(1 << children)
        for w in np.flatnonzero(self._bits & np.bitwise_or.reduce(possible)).tolist():
            some = np.flatnonzero(possible >> w & 1)
            asked = np.concatenate([keys[some], keys[some] ^ 1 << parents[some]])
            with_it, without = self._response(asked, w).reshape(2, -1)
            against[some] += without.clip(0) * (with_it < 0)
        return against

    def _masked_effects(self, keys: Keys, roles: Roles) -> Floats:
        """The nats against each parent's being a proxy, where another proxy masks its effect.

        If X moves a hidden cause of Y and Z, then Z tells all that X does, and X seems idle when
        forced. But Z is no cause, so what counts is whether Y follows X given its true causes.
        """
        logs, own, bits = roles.probabilities, keys[roles.families], 1 << roles.parents
        idle = np.logaddexp(*logs.T[[PROXY, COLLIDER]]) > np.logaddexp(*logs.T[[CAUSE, BOTH]])
        proxies = np.zeros(len(keys), np.int64)
        np.bitwise_or.at(proxies, roles.families, bits * idle)
        others = proxies[roles.families] & ~bits
        masked = (others != 0) & (bits & self._tested[child_of(own)] != 0)
        against = np.zeros(len(own))
        for x in distinct(roles.parents[masked]).tolist():
            some = np.flatnonzero(masked & (roles.parents == x))
            causes, forced = own[some] & ~others[some], self._forcing >> x & 1 == 1
            asked = np.concatenate([causes, own[some]])
            shown, counted = np.subtract(*self._on(forced, asked, asked ^ 1 << x)).reshape(2, -1)
            against[some] = shown - counted.clip(0)
        return against.clip(0)

    def _response(self, keys: Keys, w: int) -> Floats:
        """The log Bayes factor that setting w moves each child, given these parents."""
        forced = (self._forcing | self._by_lot) >> w & 1 == 1
        there, by_level = self._on(forced, keys, keys | 1 << w)
        if forced.all():
            return by_level - there
        shift = there + self._on(~forced, keys)[0] - self._on(self._every, keys)[0]
        return np.logaddexp(by_level - there, shift) - math.log(2)

    def _on(self, conditions: NDArray[np.bool_], *keys: Keys) -> Floats:
        """The log likelihoods on the rows of some conditions, with a row for each of `keys`."""
        scorer = self._whole if conditions.all() else self._within(conditions.tobytes())
        places = scorer.places(np.concatenate(keys))
        return scorer.scores[places].reshape(len(keys), -1)

    def _has_useless_parent(self, conditions: NDArray[np.bool_], keys: Keys) -> NDArray[np.bool_]:
        """Whether each family has a parent that costs more than any role could make up for."""
        origins, fewer = one_parent_fewer(keys)
        optional = (keys[origins] ^ fewer) & self._needed[child_of(fewer)] == 0
        origins, fewer = origins[optional], fewer[optional]
        losses = np.subtract(*self._on(conditions, fewer, keys[origins]))
        return np.bincount(origins, losses > WINDOW, len(keys)) > 0
