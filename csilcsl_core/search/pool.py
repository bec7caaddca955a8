"""The families that a search has scored so far, with their weights."""

import math
from functools import cached_property

import numpy as np

from csilcsl_core.scores.components import Floats, learned_shares, mixed
from csilcsl_core.scores.keys import PARENTS, Keys, child_of, distinct, one_parent_fewer, size_of
from csilcsl_core.scores.score import Predictive, Scorer


class Scored:
    """Sorted keys, with their log likelihoods by component and mixed. None is scored twice."""

    def __init__(self, scorer: Scorer, shares: Floats) -> None:
        self.scorer = scorer
        self.shares = shares if shares.shape == scorer.shares.shape else scorer.shares
        self.keys, self.scores = np.empty(0, np.int64), np.empty(0)
        self.components = np.empty((0, len(self.shares)))

    def find(self, keys: Keys) -> Keys:
        """The place of each key, or -1."""
        if not len(self.keys):
            return np.full(len(keys), -1)
        places = self.keys[:-1].searchsorted(keys)
        return np.where(self.keys[places] == keys, places, -1)

    def places(self, keys: Keys) -> Keys:
        """The place of each key, once the new ones have been scored."""
        places = self.find(keys)
        if not len(new := keys[places < 0]):
            return places
        components = self.scorer.log_likelihoods(new := distinct(new))
        order = (every := np.concatenate([self.keys, new])).argsort(kind="stable")
        self.keys = every[order]
        self.scores = np.concatenate([self.scores, mixed(components, self.shares)])[order]
        self.components = np.concatenate([self.components, components]).take(order, axis=0)
        return self.keys.searchsorted(keys)


class Pool(Scored):
    """Families that obey the user's knowledge. A parent set of k costs ln C(N − 1, k)."""

    def __init__(
        self, scorer: Scorer, rules: tuple[Keys, Keys], variables: int, most: int, shares: Floats
    ) -> None:
        super().__init__(scorer, shares)
        self._variables = variables
        self.needed, self.allowed = rules
        self.most = max(most, int(np.bitwise_count(self.needed).max()))
        self.size_costs = np.array(
            [math.log(math.comb(variables - 1, k) or 1) for k in range(self.most + 1)]
        )

    @property
    def log_weights(self) -> Floats:
        return self.scores - self.size_costs[size_of(self.keys)]

    def emptied(self, scorer: Scorer) -> "Pool":
        """A pool with the same rules and priors, for other rows."""
        return Pool(scorer, (self.needed, self.allowed), self._variables, self.most, self.shares)

    def add(self, keys: Keys) -> None:
        """Score those of `keys` that are allowed and new."""
        children = child_of(keys)
        keys = keys | self.needed[children]
        keys = keys[(keys & PARENTS & ~self.allowed[children] == 0) & (size_of(keys) <= self.most)]
        self.places(distinct(keys))
        vars(self).pop("shortfalls", None)

    def learn_shares(self, places: Keys, probabilities: Floats) -> None:
        """Fit the components' shares to the families that are likely, and weigh all anew."""
        if len(self.shares) > 1:
            informative = size_of(self.keys[places]) > 0
            components = self.components[places[informative]]
            self.shares = learned_shares(components, probabilities[informative])
            self.scores = mixed(self.components, self.shares)
            vars(self).pop("shortfalls", None)

    def predictive(self, keys: Keys, like: Keys | None = None) -> Predictive:
        """What these families of the pool expect of new rows. Others need some to be `like`."""
        places = self.find(keys if like is None else like)
        fitting = (self.components[places] + np.log(self.shares)).argmax(axis=1)
        return self.scorer.predictive(keys, fitting)

    @cached_property
    def shortfalls(self) -> Floats:
        """How far each family falls below the best known one with a parent fewer, in nats."""
        weights = self.log_weights
        origins, smaller = one_parent_fewer(self.keys)
        places = self.find(smaller)
        best = np.full(len(weights), -np.inf)
        np.maximum.at(best, origins[places >= 0], weights[places[places >= 0]])
        return best - weights
