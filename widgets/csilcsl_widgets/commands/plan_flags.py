"""`--budget` and `--plan-sheet`, and the plan as text and as JSON."""

import argparse
import json
from collections.abc import Iterable, Iterator
from typing import Any

import csilcsl_core as cl
from csilcsl_core.data import outline
from csilcsl_core.errors import real_number, whole_number
from csilcsl_core.limits import MAX_BLOCKS
from csilcsl_core.support import check_writable
from csilcsl_widgets.model.planning import usual_budget
from csilcsl_widgets.present import plans

from .findings_text import wrapped
from .output import experiment_summary
from .table_flags import same_file


def add(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("planning")
    group.add_argument(
        "--budget",
        type=float,
        metavar="X",
        help="Plan a round of experiments that costs at most this. With a menu or --plan-sheet, "
        "the default is the price of four typical ones.",
    )
    group.add_argument(
        "--plan-sheet",
        metavar="FILE",
        help="Write the plan as a .xlsx or .csv sheet. Filled in, it is the next batch.",
    )
    group.add_argument(
        "--plan-blocks",
        type=int,
        metavar="N",
        help="Spread the sheet over this many days or plates, in a random order.",
    )


def check(options: argparse.Namespace, inputs: Iterable[str]) -> None:
    """Called before the work, so that a slip costs no time."""
    if options.budget is not None:
        real_number("--budget", options.budget, 0, 1e18)
    if options.plan_blocks is not None:
        whole_number("--plan-blocks", options.plan_blocks, 1, MAX_BLOCKS)
        if options.plan_sheet is None:
            raise cl.InputError("--plan-blocks lays out a sheet. Give --plan-sheet too.")
    if (path := options.plan_sheet) is None:
        return
    if not path.lower().endswith((".xlsx", ".csv")):
        raise cl.InputError(f"A sheet is a table: end {path!r} in .xlsx or .csv.")
    if any(same_file(path, each) for each in inputs):
        raise cl.InputError(f"--plan-sheet would overwrite {path!r}. Choose another name.")
    check_writable(path)


def _is_filled_in(path: str, data: cl.Dataset) -> bool:
    """Whether the file is there, with a value under any variable."""
    try:
        return any(name in data.variables for name in outline(path).filled)
    except cl.InputError:
        return False


def plan(
    options: argparse.Namespace, study: cl.Study, confirm: cl.Experiment | None = None
) -> cl.Plan | None:
    """The plan, if one is wanted. Its sheet is written here."""
    if options.budget is None and not (options.plan_sheet or study.settings.experiments or confirm):
        return None
    usual = confirm.cost if confirm else usual_budget(study.settings)
    made = study.plan(usual if options.budget is None else options.budget, confirm=confirm)
    if options.plan_sheet:
        if not made:
            raise cl.InputError(f"There is no sheet to write. {made.summary[0]}")
        if _is_filled_in(options.plan_sheet, study.data):
            raise cl.InputError(
                f"--plan-sheet would overwrite the measurements in {options.plan_sheet!r}. Choose "
                "another name."
            )
        made.save_sheet(options.plan_sheet, options.plan_blocks)
    return made


def as_text(plan: cl.Plan) -> Iterator[str]:
    yield f"Plan for a budget of {plans.money(plan.budget)}"
    yield from map(wrapped, plan.summary)
    for place, each in enumerate(plans.experiment_rows(plan), 1):
        facts = f"{each['forces']}, {each['rows']:,} rows, cost {each['cost']}"
        yield wrapped(f"{place}. {each['name']} ({facts}). {each['reason']}", hanging=3)
    if len(plan.forecast) > 1:
        points = zip(plan.forecast.spent, plan.forecast.doubt, strict=True)
        curve = "; ".join(f"{plans.money(spent)}: {doubt:.2f}" for spent, doubt in points)
        yield wrapped(f"Expected doubt in nats, by money spent: {curve}.")
    for edge in plans.edge_rows(plan):
        yield wrapped(
            f"The edge with {edge['variable']}: the plan's chance of settling it is "
            f"{edge['chance']}. To settle it alone: {edge['needs']}.",
            hanging=2,
        )


def as_values(plan: cl.Plan) -> dict[str, Any]:
    plain = ("budget", "cost", "summary", "settles", "leaves_open", "controls")
    tables = {"forecast": plan.forecast, "edges": plan.edges}
    experiments = [
        experiment_summary(each) | {"reason": reason}
        for each, reason in zip(plan, plan.reasons, strict=True)
    ]
    return (
        {"experiments": experiments}
        | {name: getattr(plan, name) for name in plain}
        | {name: json.loads(table.to_json(orient="records")) for name, table in tables.items()}
    )
