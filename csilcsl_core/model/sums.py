"""How sure each condition's mean is, from its sums alone. Arrays are [condition, variable].

A condition's variance leans on that of the others, as in limma (Smyth 2004), and the less so the
heavier the tails. A variable with a pile at one value, such as a label or a count that is mostly 0,
is *tied*. No normal law fits it, so a permutation test must agree with whatever is said of it.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betaln, gammaincc, softmax

from . import priors
from .batches import MANY_ROWS, Batches, Flags, Floats
from .drift import Means

TAILS = np.linspace(0, 0.9, 19) ** 1.5  # 1 / the degrees of freedom of Student's t


class Sums(NamedTuple):
    """Of independent replicates. The powers are about each condition's own mean."""

    rows: Floats
    mean: Floats
    squares: Floats
    cubes: Floats

    @classmethod
    def of(cls, values: Floats, batches: Batches) -> "Sums":
        mean = batches.means(values)
        left = np.nan_to_num(values - batches.spread(mean), copy=False)
        count, squares = batches.sums(~np.isnan(values)), left * left
        return cls(count.T, mean.T, batches.sums(squares).T, batches.sums(squares * left).T)

    def powers(self, origin: Floats) -> Floats:
        """The sums of the powers 0 to 3 about `origin`, along a new first axis."""
        n, d = self.rows, np.nan_to_num(self.mean - origin)
        return np.array(
            [n, n * d, self.squares + n * d**2, self.cubes + 3 * d * self.squares + n * d**3]
        )

    def means(
        self, control: Flags, forced: Flags, tied: Flags, tails: Floats, spent: int
    ) -> tuple[Means, Floats]:
        """In spreads, and each variable's spread. Blocks have `spent` degrees of freedom."""
        rows, mean, squares, _ = self
        df, free = (rows - 1).clip(min=0), (rows > 0) & ~forced
        free = np.where(free.any(axis=0), free, rows > 0)
        # Conditions of one row have no spread within, so it is read from how they differ.
        lone = np.ma.array(mean, mask=~(free & (rows == 1)))
        lone_df = (lone.count(axis=0) - 1).clip(min=0)
        lone_squares = ((lone - lone.mean(axis=0)) ** 2).filled(0)
        kept = (1 - spent / (df.sum(axis=0) + lone_df).clip(min=1)).clip(min=0)
        # One that is held, or lies past a limit, says nothing of the spread.
        varies = squares > 1e-18 * rows
        counted = np.where(varies | tied | ~(varies & free).any(axis=0), df, 0)
        all_squares = (squares * free + lone_squares).sum(axis=0)
        all_df = ((counted * free).sum(axis=0) + lone_df) * kept
        pooled = all_squares / all_df.clip(min=1)
        # A setting is constant within conditions. It has no spread, and says nothing of drift.
        between = np.ma.masked_invalid(mean).var(axis=0).filled(0)
        spread = np.sqrt(np.where(pooled > 1e-18, pooled, 1e-3 * between + 1e-12))
        # Without the cell itself, or an outlier would widen the law that it is held against.
        # A control is in every comparison, and so goes without the farthest.
        left_out = np.where(control[:, None], lone_squares.max(axis=0), lone_squares)
        others = all_squares - squares * free - left_out * (1 + 1 / lone_df.clip(min=1))
        other_df = (all_df - counted * free * kept - ~np.ma.getmaskarray(lone)).clip(min=0)
        leaning = np.minimum(other_df / (1 + tails * other_df), MANY_ROWS)
        # As if one row at least were off the pile, so that 0 of 20 is no certainty.
        variance, skew = _shape(self.powers(0 * spread).sum(axis=1))
        squares = np.maximum(squares, tied * variance * (1 + skew**2))
        squares = squares + leaning * others.clip(min=0) / other_df.clip(min=1e-9)
        own_df = counted * kept + leaning
        error = squares / np.where(own_df * rows > 0, own_df * rows, np.nan) / spread**2
        df = np.where(counted < df, np.minimum(df + leaning, other_df), own_df).clip(min=0.5)
        value = np.where(np.isnan(error), np.nan, mean / spread)
        return Means(value, error, df, forced, 1.0 * (pooled > 1e-18)[None]), spread

    def permutation_p(self, shares: Floats, gain: Floats) -> Floats:
        """Each condition against these shares of the others' rows, by Pearson's type III curve.

        The design divides the variance of a shift by `gain`.
        """
        own = self.powers(np.zeros(1))
        both = own + (own * shares).sum(axis=1, keepdims=True) - own * shares
        (variance, skew), total = _shape(both), both[0].clip(min=2)
        part = (self.rows / total).clip(1e-9, 1 - 1e-9)
        balance = part * (1 - part) * total
        z = (own[1] - part * both[1]) / np.sqrt(variance * balance * total / (total - 1) / gain)
        shape = 4 / (np.sign(z) * skew * (1 - 2 * part) / np.sqrt(balance)).clip(min=0.01) ** 2
        return (2 * gammaincc(shape, shape + abs(z) * np.sqrt(shape))).clip(max=1)


def _shape(powers: Floats) -> tuple[Floats, Floats]:
    """The variance and the skewness."""
    mean, second, third = powers[1:] / powers[0].clip(min=1e-9)
    variance = (second - mean**2).clip(min=1e-12 * second + 1e-24)
    skew = (third - 3 * mean * second + 2 * mean**3) / variance**1.5
    return variance, np.where(variance > 1e-9 * second, skew, 0)


def tail_evidence(values: Floats, batches: Batches) -> Floats:
    """Log likelihoods, as [variable, (of all rows, of all but the farthest), one of `TAILS`]."""
    far = np.nan_to_num(abs(batches.centred(values))).argmax(axis=1, keepdims=True)
    rest = np.where(np.arange(values.shape[1]) == far, np.nan, values)
    return np.stack([_student_fits(each, batches) for each in (values, rest)], axis=1)


def _student_fits(values: Floats, batches: Batches) -> Floats:
    """Each row is studentised by the others, which gives Student's t if the noise is normal."""
    variances, freedom = batches.variances(values)
    freedom = np.where(variances > 1e-18, freedom, np.nan)
    squares = batches.centred(values) ** 2 * batches.spread(1 + 1 / freedom)
    total, df = np.nansum([variances * freedom, freedom], axis=2, keepdims=True)
    df = np.where(df > 2, df - 1, np.nan)
    t = df * squares / (total - squares).clip(min=1e-6 * total)
    tails = TAILS[:, None, None]
    nu, scale = 1 / (1 / df + tails), (1 - tails) ** 2
    fits = (nu + 1) * np.log1p(t / scale / nu) + np.log(scale * nu) + 2 * betaln(nu / 2, 0.5)
    return -np.nansum(fits, axis=2).T / 2


def tails_of(evidence: Floats) -> Floats:
    """Each variable's, which is that of the others at least. No row vouches for itself."""
    (whole, rest), prior = evidence.swapaxes(0, 1), (1 / len(TAILS) + (TAILS == 0)) / 2
    usual = softmax(np.log(prior) + whole.sum(axis=0) - whole, axis=1)
    own = softmax(np.log(usual + priors.OWN_DRIFT * prior) + rest, axis=1)
    return np.maximum(own @ TAILS, usual @ TAILS)
