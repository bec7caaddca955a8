"""How far to trust each likely edge.

A probability near 1 says only that the edge fits these rows, as coded, under the assumptions. On
real data nearly every edge has one. So each is put to checks, and the worst sets its verdict:

    untrustworthy   it shows only between conditions, and no more than drift between batches would
    fragile         a plain test does not find it, resampling, leaving out a condition or other
                    bins lose it, a prediction along it failed, or its direction is open or
                    untested (see `directions.py`)
    robust          it passes every check that applies
    required        the settings demand it, so the rows have no say

Only an experiment can orient most edges. So a direction that rests on one condition is reported,
but lowers no verdict. Each arrow of a loop is put to the checks, and so is a hidden cause.
"""

import math
from collections import defaultdict
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from csilcsl_core.data.coding.wording import listed
from csilcsl_core.planning.thresholds import LIKELY, SURE
from csilcsl_core.posterior import Posterior
from csilcsl_core.study.study import Study

from .directions import tested_arrows
from .latest import latest_posterior
from .pairs import Pair, related_pairs
from .relearning import Relearned
from .showing import FRAGILE, ROBUST, UNTRUSTWORTHY, Showing, Shown
from .track_record import track_record

STABLE_SHARE = 0.75
"""Of the resamples, that must keep an edge."""
# With fewer of the rows left than this, losing an edge says nothing about the condition left out.
LEAST_KEPT = 0.25
NOTABLE = 1 - SURE
"""From this probability on, it counts that an edge may be a hidden cause, or the reverse."""
SKIPPED = "skipped"
COLUMNS = {
    **{"cause": str, "effect": str, "probability": float, "reverse": float, "verdict": str},
    **{"resampled": float, "without_condition": float, "rests_on": str, "direction_rests_on": str},
    **{"other_bins": float, "within_p": float, "reason": str, "plain_p": float},
}


def trust(study: Study) -> pd.DataFrame:
    """How far to trust each likely edge of the local set.

    The local set is learned again up to 30 times, so this reports its progress.

    Parameters
    ----------
    study : Study
        Its last round is read.

    Returns
    -------
    DataFrame
        One row for each likely edge, the target's first. `verdict` is robust, fragile,
        untrustworthy or required, and `reason` says why. An edge is robust only if its direction
        was tested too. The other columns hold each check's figure, or NaN where it does not apply.
        A pair that a hidden cause joins has a row too, and a loop X ⇄ Y has two. `relation` is
        "edge", "feedback", "hidden cause", "both" or "either" of an edge and a hidden cause, and
        `confounded` and `feedback` are probabilities. These three come with their settings.

    Examples
    --------
    >>> import csilcsl_core as cl
    >>> study = cl.Study(cl.load_network("collider").sample(2000), "wet")
    >>> cl.trust(study).set_index("cause").verdict["rain"]
    'robust'
    """
    posterior = latest_posterior(study)
    pairs, rows = [arc for pair in related_pairs(posterior) for arc in pair.arcs()], []
    if pairs:
        again, showing = Relearned(study), Showing(study.data, posterior, len(pairs))
        tested = tested_arrows(showing, study.settings._knowledge)
        # In a screen, the halves of the guides are each other's predictions.
        failed = None if study.data.is_screen else track_record(study).query("not came_true")
        for pair in pairs:
            checks = _Checks(pair, study)
            checks.in_the_rows(showing.of(pair))
            if failed is not None:
                checks.predictions(failed, posterior)
            checks.resampling(again)
            checks.leaving_out(again)
            checks.other_bins(again)
            rows.append(checks.row(pair.sign in "→⇄" and (pair.cause, pair.effect) in tested))
    weighed = {"confounded": posterior.sharing, "feedback": posterior.mutual}
    more = {name: float for name, figures in weighed.items() if figures is not None}
    columns = COLUMNS | ({"relation": str, **more} if more else {})
    return pd.DataFrame(rows, columns=list(columns)).astype(columns)


class _Checks:
    """One edge's figures, and each check's phrase under the verdict that it allows at best."""

    def __init__(self, pair: Pair, study: Study) -> None:
        self.pair, self.data, self.settings = pair, study.data, study.settings
        self.figures: dict[str, Any] = {"rests_on": ""}
        self.phrases: dict[str, list[str]] = defaultdict(list)
        self.orienting: list[str] = []
        ends = pair.cause, pair.effect
        self.forced = dict(
            zip(ends, self.data.forced_mask([*map(self.data.index, ends)]), strict=True)
        )

    def in_the_rows(self, shown: Shown) -> None:
        self.figures |= {"within_p": shown.within_p, "plain_p": shown.plain_p}
        self.phrases[shown.at_best].append(shown.phrase)
        if math.isnan(shown.within_p):
            why = f"{self.pair.effect} was free in only one"
            self.phrases[SKIPPED].append(f"drift between conditions ({why})")

    def predictions(self, failed: pd.DataFrame, posterior: Posterior) -> None:
        """An edge is concerned if it leads to what was mispredicted, from what was forced."""
        pair, likely = self.pair, nx.DiGraph(posterior.edges > LIKELY)
        above = {pair.cause, *nx.ancestors(likely, pair.cause)}
        into = failed[failed.variable == pair.effect]
        names = [row.condition for row in into.itertuples() if above & {*row.forced.split(";")}]
        if names:
            under = _conditions(names, "and")
            self.phrases[FRAGILE].append(f"leads to a failed prediction, under {under}")

    def resampling(self, again: Relearned) -> None:
        kept = [self._support(posterior) > LIKELY for posterior in again.resampled]
        self.figures["resampled"] = np.mean(kept)
        if np.mean(kept) >= STABLE_SHARE:
            self.phrases[ROBUST].append("survives resampling")
            return
        links = [self._link(posterior) > LIKELY for posterior in again.resampled]
        fate, held = ("is lost", links) if np.mean(links) < STABLE_SHARE else (self._changes, kept)
        self.phrases[FRAGILE].append(f"{fate} in {held.count(False)} of {len(held)} resamples")

    def leaving_out(self, again: Relearned) -> None:
        if not again.left_out:
            self.phrases[SKIPPED].append("leaving out a condition (there is only one)")
            return
        fair, unfair, sign = {}, [], self.pair.sign
        for part, posterior in again.left_out:
            if sign in "→⇄" and part.is_one_kind and self._in(posterior).sign not in ("↔", sign):
                self.orienting.append(part.name)
            if self._could_show(part.kept):
                fair[part.name] = self._link(posterior)
            else:
                unfair.append(part.name)
        breaking = [name for name, linked in fair.items() if linked <= LIKELY]
        self.figures["without_condition"] = min(fair.values(), default=math.nan)
        self.figures["rests_on"] = "; ".join(breaking)
        if unfair:
            names = _conditions(unfair, "or")
            self.phrases[SKIPPED].append(f"leaving out {names}, which leaves too little to compare")
        if breaking:
            self.phrases[FRAGILE].append(f"is lost without {_conditions(breaking, 'or')}")
        elif not unfair:
            self.phrases[ROBUST].append("needs no single condition")

    def _could_show(self, kept: NDArray[np.bool_]) -> bool:
        """Whether enough rows with the effect free are kept, and the cause varies in them."""
        free = ~self.forced[self.pair.effect]
        causes = self.data.codes[self.data.index(self.pair.cause), free & kept]
        return len(causes) >= LEAST_KEPT * free.sum() and len(np.unique(causes[causes >= 0])) > 1

    def other_bins(self, again: Relearned) -> None:
        fates = defaultdict(list)
        for bins, posterior in again.rebinned.items():
            weak = self._changes if self._link(posterior) > LIKELY else "is lost"
            fates["holds" if self._support(posterior) > LIKELY else weak].append(str(bins))
        for fate, counts in fates.items():
            phrase = f"{fate} with {listed(counts, joiner='or')} bins"
            self.phrases[ROBUST if fate == "holds" else FRAGILE].append(phrase)
        if again.rebinned:
            self.figures["other_bins"] = min(map(self._support, again.rebinned.values()))
        elif not self.data.real.any():
            self.phrases[SKIPPED].append("other bins (nothing was binned)")

    def row(self, is_tested: bool) -> dict[str, Any]:
        """`is_tested`: whether the direction is known by more than the fit."""
        pair, phrases = self.pair, self.phrases
        failed = phrases[UNTRUSTWORTHY] + phrases[FRAGILE]
        verdict = ROBUST if (is_tested or pair.linked < NOTABLE) and not failed else FRAGILE
        sentences = [f"It {listed(failed or phrases[ROBUST])}."]
        sentences += [self._direction(is_tested) * pair.is_edge, self._hidden_cause()]
        if phrases[UNTRUSTWORTHY]:
            verdict, how = UNTRUSTWORTHY, f"force {pair.cause} to several levels in one condition"
            if not self._to_tell([pair.cause]):
                how = f"measure rows that differ widely in {pair.cause} within one batch"
            sentences.append(f"To rule out drift, {how}.")
        if phrases[SKIPPED]:
            sentences.append(f"Not checked: {'; '.join(phrases[SKIPPED])}.")
        if (pair.cause, pair.effect) in map(tuple, self.settings.required):
            verdict, sentences = "required", ["The settings require it, so the rows have no say."]
        return {
            **vars(pair),
            **self.figures,
            "probability": pair.forward,
            "reverse": pair.backward,
            "relation": pair.relation,
            "direction_rests_on": "; ".join(self.orienting),
            "verdict": verdict,
            "reason": " ".join(sentence.strip() for sentence in sentences if sentence),
        }

    def _direction(self, is_tested: bool) -> str:
        pair, free = self.pair, self._never_forced
        if not is_tested:
            doubt = "is open" if pair.sign == "—" else "is untested: only the fit chose it"
            # With a hidden cause in question, the next sentence names the experiment.
            return f"Its direction {doubt}. {self._to_tell(free) * (pair.confounded < NOTABLE)}"
        if pair.is_loop:
            return f"It is one half of a loop ({pair.feedback:.2f})."
        if self.orienting:
            return f"Its direction rests on {_conditions(self.orienting, 'and')}."
        return "Its direction is inferred: neither end was forced." if len(free) == 2 else ""

    def _hidden_cause(self) -> str:
        pair = self.pair
        free = [name for name in self._never_forced if name == pair.cause or pair.sign != "→"]
        if pair.relation == "both":
            return f"Something unmeasured also drives both ({pair.confounded:.2f})."
        if pair.is_edge:
            doubt = f"A hidden cause may be at work ({pair.confounded:.2f})"
            return f"{doubt}. {self._to_tell(free)}" if pair.confounded >= NOTABLE else ""
        if not free and pair.shares_cause:
            return "Both were forced, and neither seems to act on the other directly."
        return f"It may yet be an edge ({pair.linked:.2f}). {self._to_tell(free)}"

    def _to_tell(self, unforced: list[str]) -> str:
        forceable = self.settings.forceable_variables
        names = [name for name in unforced if forceable is None or name in forceable]
        return f"To tell, force {' and then '.join(names)}." if names else ""

    @property
    def _never_forced(self) -> list[str]:
        return [name for name, rows in self.forced.items() if not rows.any()]

    @property
    def _changes(self) -> str:
        """What befalls a finding whose pair stays related."""
        return "loses its direction" if self.pair.is_edge else "may be an edge after all"

    def _in(self, posterior: Posterior) -> Pair:
        return Pair.of(posterior, self.pair.cause, self.pair.effect)

    def _link(self, posterior: Posterior) -> float:
        return self._in(posterior).linked if self.pair.is_edge else self._in(posterior).related

    def _support(self, posterior: Posterior) -> float:
        """The probability of what was found: the arrow, the hidden cause, or only the link."""
        if self.pair.relation == "hidden cause":
            return self._in(posterior).confounded
        return self._in(posterior).forward if self.pair.sign in "→⇄" else self._link(posterior)


def _conditions(names: list[str], joiner: str) -> str:
    """The names, unless a sentence would drown in them: the table's columns hold them all."""
    if len(names) <= 2:
        return listed(names, joiner=joiner)
    return f"{'any one' if joiner == 'or' else 'each'} of {len(names)} parts of the data"
