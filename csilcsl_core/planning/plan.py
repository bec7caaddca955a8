"""A round of experiments to run side by side, with its reasons and its forecast."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from csilcsl_core.data.coding.wording import counted, listed
from csilcsl_core.data.dataset import Dataset
from csilcsl_core.data.experiment import Experiment
from csilcsl_core.data.menu import check_fit
from csilcsl_core.data.reading.tables import File
from csilcsl_core.data.sheet import PlanSheet
from csilcsl_core.data.treatments import completed, given_by, rows_per_unit, vocabulary
from csilcsl_core.errors import InputError, real_number
from csilcsl_core.limits import MAX_PLANNED

from .cautions import cautions
from .choice import Chooser, Pick
from .evidence import Evidence
from .forecast import Forecaster
from .probing import separating
from .thresholds import PROBABLE, WORTHWHILE_NATS

_LOOK_AHEAD = 4  # experiments past the budget, to show whether more money would pay


class Plan(tuple[Experiment, ...]):
    """A tuple of experiments to run side by side. `Study.plan` makes one.

    The experiments that give most for their price come first. One may come more than once.

    Attributes
    ----------
    budget, cost : float
        The money allowed, and the money spent.
    reasons : tuple of str
        What each experiment adds to those before it.
    settles, leaves_open : tuple of str
        The variables whose open relation to the target the plan is likely to settle, and the
        others. A variable that has never varied is open until the plan forces it.
    summary : tuple of str
        The same in sentences, with where more money stops paying and any cautions.
    forecast : DataFrame
        A row for the present and for each `experiment`: the money `spent` and the `rows` so far,
        and the target entropy to expect (`doubt`), which 8 in 10 imagined outcomes put between
        `low` and `high`. It goes on past the budget, with `planned` false.
    edges : DataFrame
        A row for each `variable` whose relation is open: its `doubt` now, the `doubt_after` the
        plan, and the `chance` that the plan settles it. `rows_needed` of the best `experiment`
        for it would be likely to. Both are missing if no experiment alone would.
    controls : int
        Untreated rows that the sheet adds against drift, beyond the experiments and their cost.
    units : tuple of int
        How many units each experiment takes. Where the study has none, each row is one.

    Examples
    --------
    >>> import csilcsl_core as cl
    >>> menu = [cl.Experiment("hose", {"wet": "yes"}, rows=100, cost=2)]
    >>> study = cl.Study(cl.load_network("chain"), "wet", cl.Settings(experiments=menu))
    >>> plan = study.plan(budget=3)
    >>> [each.name for each in plan], plan.cost, len(plan.sheet())
    (['hose'], 2.0, 100)
    """

    budget: float
    reasons: tuple[str, ...]
    settles: tuple[str, ...]
    leaves_open: tuple[str, ...]
    summary: tuple[str, ...]
    forecast: pd.DataFrame
    edges: pd.DataFrame
    controls: int
    units: tuple[int, ...]
    _sheet: PlanSheet

    @property
    def cost(self) -> float:
        return float(sum(each.cost for each in self))

    def sheet(self, blocks: int | None = None) -> pd.DataFrame:
        """A row for each sample, with its design filled in and its measurements empty.

        Parameters
        ----------
        blocks : int, optional
            The days or plates to spread the experiments over, in a random order. By default none
            if the study has none, and else as many as it takes of their usual size.
        """
        return self._sheet.frame(blocks)

    def save_sheet(self, file: File, blocks: int | None = None) -> None:
        """Write the sheet. Once it is filled in, `read_data` reads it as the study's next batch.

        Parameters
        ----------
        file : path or open binary file
            An Excel workbook, unless its name ends in .csv.
        blocks : int, optional
            As in `sheet`.
        """
        self._sheet.save(file, blocks)

    def _lay_out(self, data: Dataset, batch_rows: int, seed: int) -> None:
        sized = [replace(each, rows=each.rows or batch_rows) for each in self]
        self._sheet = PlanSheet.of(data, sized, self.controls, seed)
        self.units = tuple(run.units for run in self._sheet.runs[: len(self)])


def candidates(evidence: Evidence) -> list[Experiment]:
    """The menu, or else one experiment for each forceable variable that could matter."""
    if evidence.experiments is not None:
        return list(evidence.experiments)
    unsearched = [*separating(evidence), *evidence.unexplored][:MAX_PLANNED]
    names = dict.fromkeys([*evidence.edges.index, *unsearched])
    return [evidence.experiment_on(name) for name in names if name in evidence.costs]


def make_plan(evidence: Evidence, budget: float, confirm: Experiment | None = None) -> Plan:
    budget = real_number("The budget", budget, 0, 1e18)
    offered, first = candidates(evidence), None
    if confirm is not None:
        confirm = _checked(confirm, evidence.data, budget)
        offered += [confirm] * (confirm not in offered)
        first = offered.index(confirm)
    # With nothing on offer, there is still the present doubt to report.
    weighed = offered or [Experiment("observing", cost=1)]
    sized = [replace(each, rows=each.rows or evidence.batch_rows) for each in weighed]
    chooser = Chooser(evidence, sized, first)
    picks, control = _with_control(evidence, chooser, budget) if offered else ([], None)
    ahead = chooser.extended(picks, math.inf, most=len(picks) + _LOOK_AHEAD) if offered else []
    numbers, forecaster = [pick.number for pick in picks], Forecaster(chooser, evidence)

    plan = Plan(offered[number] for number in numbers)
    plan.budget = budget
    plan.forecast = forecaster.curve([pick.number for pick in ahead], len(picks))
    plan.edges = forecaster.open_edges(numbers)
    reasons = [*_reasons(evidence, chooser, picks, -np.diff(plan.forecast.doubt))]
    if confirm is not None:
        reasons[0] = f"It tests the prediction of what this does to {evidence.target}."
    if control is not None:
        reasons[control] = "It is the control: it shows how far the readings have drifted."
    plan.reasons = tuple(reasons)
    explored = [v for v in chooser.probing.first_moved(numbers) if v in evidence.unexplored]
    unknown = [name for name in evidence.unexplored if name not in explored]
    likely = plan.edges.chance >= PROBABLE
    plan.settles = tuple(plan.edges.variable[likely])
    plan.leaves_open = tuple(dict.fromkeys([*plan.edges.variable[~likely], *unknown]))
    plan.controls = _controls_for(evidence, [sized[number] for number in numbers])
    plan._lay_out(evidence.data, evidence.batch_rows, int(chooser.generator(4).integers(2**32)))
    plan.summary = (
        *_outlook(plan, evidence.target, explored, unknown),
        *_layout(plan._sheet),
        *_money(plan, _last_to_pay(chooser, ahead), offered),
        *cautions(evidence),
    )
    return plan


def _checked(confirm: Experiment, data: Dataset, budget: float) -> Experiment:
    if not isinstance(confirm, Experiment):
        raise InputError(f"confirm must be an Experiment, such as best() gives, not {confirm!r}.")
    if confirm.cost > budget:
        raise InputError(
            f"{confirm.name!r} costs {confirm.cost:,.10g}, which is over the budget of "
            f"{budget:,.10g}."
        )
    check_fit(menu := completed([confirm], data), data)
    return menu[0]


def _with_control(
    evidence: Evidence, chooser: Chooser, budget: float
) -> tuple[list[Pick], int | None]:
    """The picks, and the place of a control that was bought from the menu because of drift."""
    picks, menu = chooser.best(budget), chooser.experiments
    controls = _untreated(evidence.data, menu)
    if controls and _controls_for(evidence, [menu[pick.number] for pick in picks]):
        control = min(controls, key=lambda number: menu[number].cost)
        left = budget - menu[control].cost
        is_affordable = all(menu[pick.number].cost <= left for pick in chooser.first)
        if is_affordable and (fewer := chooser.best(left)):
            return [*fewer, Pick(control, 0 * fewer[0].gains, 0)], len(fewer)
    return picks, None


def _untreated(data: Dataset, menu: Sequence[Experiment]) -> list[int]:
    words = vocabulary(data)
    return [number for number, each in enumerate(menu) if given_by(each, words).is_control]


def _controls_for(evidence: Evidence, chosen: Sequence[Experiment]) -> int:
    """How many untreated rows these experiments lack: as many as one of them has, or none.

    Readings of real values drift from one batch to the next. Only rows of the same batch can then
    show that a shift came from a treatment.
    """
    data = evidence.data
    measured = data.real[[*map(data.index, evidence.posterior.nodes)]].any()
    if not (measured or data.block_of_row is not None) or not chosen or _untreated(data, chosen):
        return 0
    rows = sum(each.rows or evidence.batch_rows for each in chosen) / len(chosen)
    return max(round(rows / (per_unit := rows_per_unit(data))), 1) * per_unit


def _reasons(
    evidence: Evidence, chooser: Chooser, picks: Sequence[Pick], falls: np.ndarray
) -> Iterator[str]:
    """Why each is in the plan. The forecast of the doubt `falls` by so much with each."""
    target, numbers = evidence.target, [pick.number for pick in picks]
    first_moved = chooser.probing.first_moved(numbers)
    for place, (number, gains, probing) in enumerate(picks):
        untried = [name for name in first_moved if first_moved[name] == place]
        it = "A repeat" if number in numbers[:place] else "It"
        ends = [chooser.watched[w] for w in np.argsort(-gains)[:3] if gains[w] >= gains.max() / 4]
        if new := [name for name in untried if name in evidence.unexplored]:
            have = "has" if len(new) == 1 else "have"
            yield f"It explores {listed(new)}, which {have} never varied and may act on {target}."
        elif untried and probing > gains.sum():
            yield f"It shows whether the copies of {listed(untried)} follow it."
        elif gains.sum() < WORTHWHILE_NATS:
            forced = listed(chooser.experiments[number].do)
            test = f"tests what is believed about {forced}" if forced else "adds observed rows"
            yield f"{it} {test}, and may show an edge that was missed."
        elif falls[place] < WORTHWHILE_NATS:
            yield f"{it} may teach a little about {listed(ends)}."
        else:
            nats = f"{falls[place]:.2f}{' more' if place else ''} nats"
            yield f"{it} should remove {nats} of doubt, mostly about {listed(ends)}."


def _last_to_pay(chooser: Chooser, picks: Sequence[Pick]) -> int:
    """How many of these it takes, until the rest only test what is believed."""
    teaching = [place for place, pick in enumerate(picks) if pick.gains.sum() >= WORTHWHILE_NATS]
    trying = chooser.probing.first_moved([pick.number for pick in picks]).values()
    return max([*teaching, *trying], default=-1) + 1


def _outlook(
    plan: Plan, target: str, explored: Sequence[str], unknown: Sequence[str]
) -> Iterator[str]:
    now, then = plan.forecast.doubt[0], plan.forecast.doubt[len(plan)]
    if plan:
        change = f"fall from {now:.2f} to about {then:.2f} nats"
        if now - then < WORTHWHILE_NATS:
            change = f"stay near {now:.2f} nats"
        yield (
            f"{counted(len(plan), 'experiment')}, for {plan.cost:,.10g} of a budget of "
            f"{plan.budget:,.10g}. The doubt about {target}'s edges should {change}, unless the "
            "new rows raise new questions."
        )
    if plan.settles:
        yield f"It should settle how {target} is related to {listed(plan.settles)}."
    if explored:
        yield f"It varies {listed(explored)} for the first time."
    if doubtful := [name for name in plan.leaves_open if name not in unknown]:
        yield f"It may leave open how {target} is related to {listed(doubtful)}."
    if unknown:
        yield f"It leaves unexplored what has never varied: {listed(unknown, 6)}."
    if plan.controls:
        yield (
            f"The sheet adds {counted(plan.controls, 'untreated row')}, beyond the budget. Measure "
            "them with the others: they show how far the readings have drifted, which could "
            "otherwise pass for an effect."
        )


def _layout(sheet: PlanSheet) -> Iterator[str]:
    if sheet.design.unit and sheet.runs:
        rows, units = sum(run.rows for run in sheet.runs), sum(run.units for run in sheet.runs)
        yield (
            f"The sheet's {counted(rows, 'row')} come from {counted(units, 'unit')}. The forecast "
            "counts those of one unit as repeats, so more units teach more than more rows of each."
        )
    if sheet.usual_blocks:
        blocks = counted(sheet.usual_blocks, "block")
        yield f"It spreads treatments and controls over {blocks}, in a random order. Keep to that."


def _money(plan: Plan, last: int, offered: Sequence[Experiment]) -> Iterator[str]:
    """Where more stops paying: after `last` experiments."""
    if not offered:
        yield "There is nothing to plan: no experiment can be run."
        return
    if plan.budget < (cheapest := min(each.cost for each in offered)):
        yield f"The budget buys nothing: the cheapest experiment costs {cheapest:,.10g}."
    elif not plan:
        yield "No experiment within the budget is expected to teach anything."
    spent, doubt = plan.forecast.spent[last], plan.forecast.doubt[last]
    if last > len(plan):
        yield f"More would still pay: {spent:,.10g} in all should leave about {doubt:.2f} nats."
    elif last == len(plan) > 0:
        yield "A larger budget would add little."
    elif last:
        yield f"Spending more than {spent:,.10g} adds little: the rest tests what is believed."
    elif plan:
        yield "No experiment looks worth running: these would mainly test what is believed."
    if len(plan) >= MAX_PLANNED:
        yield f"A plan holds at most {MAX_PLANNED} experiments."
