"""Race strategies or methods over many seeds and targets."""

import argparse
import sys
from typing import Any

import pandas as pd

import csilcsl_core as cl
from csilcsl_core.comparison import (
    CIRCUMSTANCES,
    DEFAULT_SEEDS,
    MEASURES,
    Plan,
    method_arms,
    run_plan,
)
from csilcsl_core.planning import find_strategy
from csilcsl_widgets.comparison_figures import overview_figure, with_margin
from csilcsl_widgets.present.laboratory import circumstances

from . import flags, output, results


def configure(parser: argparse.ArgumentParser) -> None:
    flags.add_network(parser)
    targets = parser.add_mutually_exclusive_group(required=True)
    targets.add_argument(
        "--target", action="append", metavar="T", help="a variable to study; repeat for more"
    )
    targets.add_argument("--all-targets", action="store_true", help="study every variable")
    parser.add_argument(
        "--seeds",
        type=int,
        default=DEFAULT_SEEDS,
        metavar="N",
        help="how many seeds, counted from --seed (default %(default)s)",
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    results.add_flags(parser)
    arms = parser.add_argument_group("what to race", conflict_handler="resolve")
    flags.add_settings(parser)
    # This --strategy, which can be repeated, replaces the one among the settings.
    arms.add_argument(
        "--strategy",
        action="append",
        dest="strategies",
        metavar="S",
        help=f"a strategy to race; repeat for more (default: all of {', '.join(cl.STRATEGIES)})",
    )
    arms.add_argument(
        "--methods",
        action="store_true",
        help="race the paper's method against the default one, on the same budget of rows",
    )


def execute(options: argparse.Namespace) -> None:
    plan = _plan(options)
    results.make_folder(options.out)
    rounds = run_plan(plan, f"Studies of {plan.network.name}", options.jobs, options.scheduler)
    curves = cl.mean_curves(rounds)
    differences = cl.mean_curves(rounds, baseline=next(iter(plan.arms)))
    title, tables = _title(plan), _tables(plan, rounds, curves, differences)
    if options.json:
        print(output.as_json(_summary(plan, curves, differences)))
    else:
        print(title, _lead(plan), sep="\n")
        for heading, table in tables.items():
            print(f"\n{heading}:", table.to_string(float_format="{:.3f}".format), sep="\n")
    if options.out:
        results.write_csv(options.out / "rounds.csv", rounds)
        results.write_csv(options.out / "means.csv", curves)
        sections: dict[str, list[results.Block]] = {"Round by round": [overview_figure(curves)]}
        sections |= {heading: [table] for heading, table in tables.items()}
        results.write_page(options.out / "comparison.html", title, _lead(plan), sections)
        print(f"Wrote rounds.csv, means.csv and comparison.html in {options.out}", file=sys.stderr)


def _plan(options: argparse.Namespace) -> Plan:
    settings, network = flags.settings(options), cl.load_network(options.network)
    visible = network.hide(tuple(settings.hide)).states
    targets = options.target or [name for name, states in visible.items() if len(states) > 1]
    arms: Any = options.strategies and [
        name.strip() for given in options.strategies for name in given.split(",")
    ]
    if options.methods:
        if arms:
            raise cl.InputError("Give --methods or --strategy, not both: a method has its own.")
        arms = method_arms(settings)
        # The paper's method stays the paper's, so any other flag tunes the default one.
        typed = [each.name for each in cl.Settings.options() if getattr(options, each.name, None)]
        changes = {name: getattr(settings, name) for name in typed if name not in CIRCUMSTANCES}
        if changes.get("blanket_rows"):
            raise cl.InputError(
                "--methods gives both the same rows, so none are set apart for a blanket. "
                "Use --observed-rows in place of --blanket-rows."
            )
        arms["default"] = arms["default"].replace(**changes)
    return Plan.of(network, targets, arms, settings=settings, seeds=options.seeds)


def _title(plan: Plan) -> str:
    targets = (
        f"target {plan.targets[0]}" if len(plan.targets) == 1 else f"{len(plan.targets)} targets"
    )
    return f"Comparison on {plan.network.name}, {targets}"


def _lead(plan: Plan) -> str:
    settings = next(iter(plan.arms.values()))
    budget = (
        f"{settings.observed_rows:,} observed rows, then up to {settings.max_rounds:,} × "
        f"{settings.batch_rows:,}. {circumstances(plan.network, settings)}"
    ).rstrip()
    if len(plan.seeds) == 1:
        return f"{budget} One seed, so no intervals."
    return f"{budget} Means of {len(plan.seeds):,} seeds, with 95% intervals."


def _tables(
    plan: Plan, rounds: pd.DataFrame, curves: pd.DataFrame, differences: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    last, first_arm = rounds["round"].max(), next(iter(plan.arms))

    def at_end(means: pd.DataFrame, measure: str) -> pd.DataFrame:
        chosen = means[(means["round"] == last) & (means["measure"] == measure)]
        return chosen.set_index("arm").rename_axis(None)

    errors_and_entropies = ("target_error", "l1_error", "target_entropy", "entropy")
    ends = {MEASURES[name]: with_margin(at_end(curves, name), 3) for name in errors_and_entropies}
    ends["local set"] = at_end(curves, "local_size")["mean"].map("{:.1f}".format)
    ends["rows"] = at_end(curves, "rows")["mean"].map("{:,.0f}".format)
    tables = {f"After round {last}": pd.DataFrame(ends)}
    if len(plan.arms) > 1:
        paired = at_end(differences, "target_error")
        verdicts = pd.Series("not clear", paired.index)
        # Rounding alone must not make a winner.
        verdicts[paired["high"] < -1e-9], verdicts[paired["low"] > 1e-9] = "better", "worse"
        tables[f"Target error against {first_arm}, paired by seed"] = pd.DataFrame(
            {"difference": with_margin(paired, 3), "verdict": verdicts}
        )
    if len(plan.targets) > 1:
        final = rounds[rounds["round"] == last]
        by_target = final.pivot_table("target_error", "target", "arm", sort=False)
        tables["Mean target error of each target"] = by_target.rename_axis(index=None, columns=None)
    return tables


def _summary(plan: Plan, curves: pd.DataFrame, differences: pd.DataFrame) -> dict[str, Any]:
    return {
        "network": plan.network.name,
        "targets": plan.targets,
        "seeds": plan.seeds,
        "arms": {
            label: output.settings_summary(arm)
            | {"strategy": find_strategy(arm.strategy).function.__name__}
            for label, arm in plan.arms.items()
        },
        "means": results.records(curves),
        "baseline": next(iter(plan.arms)),
        "differences": results.records(differences),
    }
