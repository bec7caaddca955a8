"""Predictions from the joint system, in the user's units."""

from collections.abc import Sequence

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.special import softmax

from csilcsl_core.model import priors
from csilcsl_core.model.batches import Flags, Floats, Ints
from csilcsl_core.model.columns import is_numeric
from csilcsl_core.model.mechanisms.label import Label
from csilcsl_core.search.joint import Joint

from .inverse_links import share_logits
from .mechanisms import Mechanisms, Terms
from .passing_on import pass_on
from .predictor import DRAWS, ROUGH, Outcome, Predictor, causes_first, closure, observed_rows
from .questions import Given, Question

_ROWS, _FEW_ROWS = 250, 50
_FARTHEST = 1e3


class ValuePredictor(Predictor):
    def __init__(self, joint: Joint, rng: np.random.Generator) -> None:
        super().__init__(joint.data, joint.names)
        self._model = model = Mechanisms(joint, rng)
        self._columns, self._unshown = model.columns, joint.summary.forcing.unshown
        self.inside = [self.names[v] for v in np.flatnonzero(joint.inside)]
        self.arrows = model.arrows & ~model.mirrors[..., None]
        paths = closure(model.arrows)
        self._order, self._paths = causes_first(model.arrows), paths.sum(axis=0) > 0
        self._has_loops = paths.trace(axis1=1, axis2=2).mean() > 1 / 2
        self._of_row = self.data.condition_of_row[self._columns.rows]
        self._usual = usual = observed_rows(self.data, self._of_row)
        self._baselines: dict[tuple[str, bool], tuple[Floats, ...]] = {}
        self._shares: dict[str, tuple[Floats, Floats]] = {}
        self._lots = rng.normal(size=(2, DRAWS, len(self.names)))
        # Each draw has some of the observed rows. Their means are those of all, give or take
        # errors that go together as the rows do.
        (means, errors), some = self._mean(usual), model.x[:, rng.permutation(usual)[:_ROWS]]
        some = (some - some.mean(axis=1, keepdims=True)) / (some.std(axis=1, keepdims=True) + 1e-9)
        self._lots[0] += rng.normal(size=(DRAWS, some.shape[1])) @ some.T
        self._lots = (self._lots - self._lots.mean(axis=1, keepdims=True)) / self._lots.std(
            axis=1, keepdims=True
        )
        self._rows, means = (
            rng.choice(usual, (DRAWS, _ROWS)),
            means + np.sqrt(errors) * self._lots[0],
        )
        self._x = np.ascontiguousarray(model.x[:, self._rows].swapaxes(0, 1), np.float32)
        for x in np.split(self._x, [_FEW_ROWS], axis=2):
            x += ((means - x.mean(axis=2)) * (model.term >= 0))[..., None]
        self._assembled: dict[bytes, tuple[Ints, Terms]] = {}

    def outcomes(
        self, question: Question, wanted: Sequence[str], by_state: bool = False, rough: bool = False
    ) -> list[Outcome]:
        # Loops take many passes. Few rows give a straight line's mean exactly, and a curve's well.
        rows = _FEW_ROWS if rough or (self._has_loops and not by_state) else _ROWS
        draws = ROUGH if rough else DRAWS
        x, places = self._x[:draws, :, :rows], [*map(self.names.index, wanted)]
        changes, fixed = np.zeros(x.shape, np.float32), np.zeros(x.shape[:2], np.bool_)
        for given in question.given:
            shifts, hit = self._treated(given)
            changes += (shifts * hit)[:draws, :, None]
            fixed |= hit[:draws]
        read = {}
        for name, values in question.levels.items():
            v = self.names.index(name)
            fixed[:, v] = ~self._model.mirrors[:draws, v]
            spaced = np.sort(values)[((np.arange(rows) + 0.5) * len(values) / rows).astype(int)]
            read[v] = self._in_spreads(v, spaced)[:draws] - x[:, v]
            changes[:, v] = read[v] * fixed[:, [v]]
        moving = np.flatnonzero(fixed.any(axis=0))
        fixed[:, [*map(self.names.index, question.held)]] = True
        between = (self._paths[moving].sum(axis=0) > 0) & ~fixed.all(axis=0)
        between &= self._paths[:, places].any(axis=1) | np.isin(range(len(self.names)), places)
        starts, terms = self._terms(between)
        lost = ~pass_on(self._x, self._model.ranges, self._order, starts, terms, fixed, changes)
        # Where a loop runs away, the model knows only the size of the push.
        push = (abs(changes[lost]).mean(axis=2) * fixed[lost]).max(axis=1, keepdims=True)
        unknown = (self._lots[1, :draws][lost] * push)[..., None]
        follows = between & ~fixed[lost]
        changes[lost] = np.where(follows[..., None], unknown, changes[lost])
        found = []
        for name, v in zip(wanted, places, strict=True):
            found.append(
                self._outcome(name, x[:, v], read.get(v, changes[:, v]), by_state, v in read)
            )
            if v in read and found[-1].forced.shape[1] == 1 and not by_state:
                level = np.full((draws, 1), question.levels[name].mean())
                found[-1] = found[-1]._replace(forced=level)
        return found

    def _terms(self, between: Flags) -> tuple[Ints, Terms]:
        """The mechanisms of these variables in a row, and where each one's terms start."""
        if (key := between.tobytes()) not in self._assembled:
            if len(self._assembled) > ROUGH:
                self._assembled.clear()
            parts = [self._model.of(v) for v in np.flatnonzero(between).tolist()] or [Terms.none()]
            counts = np.zeros(len(between), np.int64)
            counts[between] = [len(each.causes) for each in parts if between.any()]
            causes, present, tables = zip(*parts, strict=True)
            whole = np.vstack(causes), np.hstack(present), np.hstack(tables, dtype=np.float32)
            self._assembled[key] = (
                np.append(0, counts.cumsum()),
                Terms(*map(np.ascontiguousarray, whole)),
            )
        return self._assembled[key]

    def _in_spreads(self, v: int, values: Floats) -> Floats:
        """As [draw, row]. A label that no row has may lie anywhere."""
        model, columns, term = self._model, self._columns, self._model.term[v]
        low, high = model.ranges[v]
        unseen = np.zeros(len(values), np.bool_)
        if not is_numeric(self.data, self.data.index(self.names[v])):
            unseen = ~np.isin(values, columns.values[v])
        if term < 0:
            found = (values - model.centres[v]) / model.widths[v]
        else:
            mechanism = columns.mechanisms[term]
            scores = mechanism.scores(values)
            if isinstance(mechanism, Label) and len(states := np.sort(mechanism.states)) > 1:
                scores = make_interp_spline(states, mechanism.scores(states), 1)(values)
            found = (scores - columns.origins[term]) / columns.spreads[term]
            found = np.where(scores < -500, 2 * low - high, found)  # It has no logarithm.
        anywhere = (low + high) / 2 + (high - low) * self._lots[1, :, [v]].T
        return np.where(unseen, anywhere, found.clip(-_FARTHEST, _FARTHEST))

    def _treated(self, given: Given) -> tuple[Floats, Flags]:
        """As [draw, variable]: the shifts measured at this dose, and what the treatment hits."""
        model, batches, conditions = self._model, self._columns.batches, self.data.conditions
        amounts = np.nan_to_num([each.amount for each in conditions], nan=1.0)
        rows = np.flatnonzero(given.conditions[self._of_row])
        own = np.unique(batches.of_row[rows])
        hit = model.hits[:, own].any(axis=1) | np.isin(
            self.names, Question({}, (given,)).forced(self.data)
        )
        for v in self._columns.variable[np.flatnonzero(self._unshown[:, own].any(axis=1))]:
            hit |= model.arrows[:, v]  # Its reading does not show what its effects felt.
        doses = np.unique(amounts[self._of_row[rows]])
        at = [self._mean(rows[amounts[self._of_row[rows]] == dose]) for dose in doses]
        (base, doubt), top = self._mean(self._usual), doses[-1]
        shifts = [
            0 * self._lots[0],
            *(m - base + np.sqrt(e + doubt) * self._lots[1] for m, e in at),
        ]
        dose = top if np.isnan(given.dose) else given.dose
        least = doses[doses > 0].min(initial=max(top, 1))
        place = np.interp(
            np.log1p(dose / least), np.log1p(np.append(0, doses) / least), range(len(shifts))
        )
        # Between two doses and past the last, the response may rise sooner or later than it seems.
        below, lots = min(int(place), len(doses) - 1), self._lots[0, :, :1]
        share = ((place - below) * (1 + (below + 1 - place) * lots)).clip(0, 1)
        more = 1 + priors.EFFECT * abs(lots) * np.log(max(dose / (top or 1), 1))
        return (shifts[below] + share * (shifts[below + 1] - shifts[below])) * more, hit

    def _mean(self, rows: Ints) -> tuple[Floats, Floats]:
        """Of each variable in these rows, in spreads, and its variance."""
        columns, model = self._columns, self._model
        counts, errors = (
            np.bincount(columns.batches.of_row[rows], None, len(columns.exposure)),
            np.zeros(len(model.x)),
        )
        errors[model.term >= 0] = columns.errors @ (counts * columns.batches.sizes) / len(rows) ** 2
        # One batch alone has nothing to drift from.
        drift = ((counts * columns.exposure) ** 2).sum() / len(rows) ** 2 * (len(counts) > 1)
        return model.x[:, rows].mean(axis=1), errors + drift * model.drift**2

    def _outcome(
        self, name: str, x: Floats, changes: Floats, by_state: bool, is_set: bool
    ) -> Outcome:
        columns, model, data = self._columns, self._model, self.data
        v, column = self.names.index(name), data.index(name)
        term, lots = model.term[v], self._lots[0, : len(x), [v]].T
        usual, error, slopes = self._baseline(name, by_state or not is_numeric(data, column))
        usual = usual + error * lots
        if not changes.any():
            return Outcome(usual, usual)
        if not is_set and not (by_state and data.real[column]) and (linked := model.link(v)):
            link, (a, b) = linked[0], linked[1][: len(x)].T[..., None]
            scores = linked[2][self._rows[: len(x), : x.shape[1]]]
            old, new = (
                link.linked(link.mean(a + b * each).mean(axis=1))
                for each in (scores, scores + changes)
            )
            # Each figure is a straight function of the mean, be it the mean itself or a share.
            mean, error, slope = self._baseline(name, False)
            base = link.linked(mean + error * lots)[:, 0]
            moved = link.mean(base + new - old) - link.mean(base)
            return Outcome(usual, usual + np.outer(moved * (new != old), slopes / slope))
        if not is_set and not data.real[column] and len(slopes) > 2:
            scores, logits = self._logits(name)
            (a, b), scores = (
                logits[: len(x)].swapaxes(0, 1),
                scores[self._rows[: len(x), : x.shape[1]]],
            )
            old, new = (
                softmax(a[..., None] + b[..., None] * each[:, None], axis=1).mean(axis=2)
                for each in (scores, scores + changes)
            )
            moved = usual.clip(0) * new / old
            return Outcome(usual, np.where(new != old, moved / moved.sum(axis=1)[:, None], usual))
        if (term >= 0 and isinstance(columns.mechanisms[term], Label)) or not data.real[column]:
            moved = usual + changes.mean(axis=1)[:, None] * slopes
            if len(slopes) > 1:
                moved = moved.clip(0) / moved.clip(0).sum(axis=1, keepdims=True)
            elif not is_set:
                moved = moved.clip(np.nanmin(columns.values[v]), np.nanmax(columns.values[v]))
            return Outcome(usual, moved)
        both: Floats = np.array([x, x + changes], np.float64)
        if term < 0:
            both = model.centres[v] + model.widths[v] * both
        else:
            with np.errstate(over="ignore"):
                both = columns.readings(term, both).clip(-1e150, 1e150)
        if by_state:
            cuts = np.array(data._scheme().codings[name].cuts or ())
            below = (both[..., None] <= np.append(cuts, np.inf)).mean(axis=2)
            return Outcome(*np.diff(below, axis=2, prepend=0))
        return Outcome(usual, usual + np.diff(both.mean(axis=2), axis=0).T)

    def _logits(self, name: str) -> tuple[Floats, Floats]:
        """Each row's fitted score, and draws of how the states' shares follow it."""
        if name not in self._shares:
            v = self.names.index(name)
            scores, shown = self._model.fitted_scores(v), self._shown(name)
            rows = ~np.isnan(shown[0]) & ~self._columns.batches.spread(
                self._columns.batches.forced[v]
            )
            rng = np.random.default_rng(v)
            self._shares[name] = scores, share_logits(scores[rows], shown[:, rows], DRAWS, rng)
        return self._shares[name]

    def _shown(self, name: str) -> Floats:
        """As [state, row]: whether the row has it, or NaN."""
        (states, places), column = self.states(name), self.data.index(name)
        codes = self.data.codes[column, self._columns.rows]
        return np.where(codes < 0, np.nan, places[codes] == np.arange(len(states))[:, None])

    def _baseline(self, name: str, as_shares: bool) -> tuple[Floats, ...]:
        if (name, as_shares) not in self._baselines:
            self._baselines[name, as_shares] = self._observed(name, as_shares)
        return self._baselines[name, as_shares]

    def _observed(self, name: str, as_shares: bool) -> tuple[Floats, ...]:
        """Each figure in the observed rows, its standard error, and its slope on the variable."""
        v = self.names.index(name)
        figures = self._shown(name) if as_shares else self._columns.values[[v]]
        known = ~np.isnan(figures[0])
        rows = (
            self._usual[known[self._usual]] if known[self._usual].any() else np.flatnonzero(known)
        )
        if not len(rows):
            return (np.zeros(len(figures)),) * 3
        x = self._model.x[v, known] - self._model.x[v, known].mean()
        slopes = figures[:, known] @ x / (x @ x + 1e-12)
        gaps = self._model.x[v, self._usual].mean() - self._model.x[v, rows].mean()
        return (
            figures[:, rows].mean(axis=1) + slopes * gaps,
            slopes * np.sqrt(self._mean(rows)[1][v]),
            slopes,
        )
