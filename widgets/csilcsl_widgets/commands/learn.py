"""Learn a target's causes and effects from your own tables, and what to try next."""

import argparse
import json
from typing import Any

import pandas as pd

import csilcsl_core as cl
from csilcsl_core.findings import (
    RESPONSE_COLUMNS,
    assumptions_of,
    failures_in_words,
    response_details,
)
from csilcsl_core.support import check_writable
from csilcsl_widgets.model.predictions import record_of
from csilcsl_widgets.output.exports import SUFFIXES, checked_suffix, export

from . import findings_text, flags, output, plan_flags, prediction_flags, report_flag, table_flags

SAVED = ".csilcsl"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE [FILE ...] --target T [options]"
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help=f"Text tables, workbooks or .h5ad screens. If the first is a saved study ({SAVED}), "
        "the rest are its next batch.",
    )
    parser.add_argument(
        "--target", metavar="T", help="the variable to study; a saved study has one"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    table_flags.add(parser)
    group = parser.add_argument_group("results")
    group.add_argument(
        "--reference",
        metavar="GRAPH",
        help="Grade the edges against an edge list, a network file, or text such as 'a -> b'.",
    )
    group.add_argument(
        "--export",
        action="append",
        default=[],
        metavar="FILE",
        help=f"Write a file: {', '.join(SUFFIXES)}. The last has the responses and effect sizes, "
        "and the others the edges. Repeatable.",
    )
    group.add_argument(
        "--no-trust",
        action="store_true",
        help="Skip the trust checks and the track record, which take most of the time.",
    )
    report_flag.add(group)
    group.add_argument("--save", metavar="FILE", help=f"Save the study, as a {SAVED} file.")
    prediction_flags.add(parser)
    plan_flags.add(parser)
    flags.add_settings(parser, simulation=False)


def execute(options: argparse.Namespace) -> None:
    _check_outputs(options)
    with output.progress_on_stderr():
        study = _resumed(options) if _is_saved(options.files[0]) else _begun(options)
        if options.reference is not None:
            study.reference = cl.reference_graph(options.reference, study.data.variables)
        reference = study.reference
        grades = None if reference is None else cl.grade_edges(study, reference)
    if not options.json:
        print(findings_text.opening(study), flush=True)
    with output.progress_on_stderr():
        made = prediction_flags.predictions(options, study)
        record = None if options.no_trust else record_of(study)
        trust, responses = None if options.no_trust else cl.trust(study), response_details(study)
        effects, curves = cl.effects(study), cl.effect_curves(study)
        checked = pd.DataFrame(columns=["cause", "effect"]) if trust is None else trust
        found = {"trust": checked, "effects": effects, "curves": curves, "responses": responses}
        plan = plan_flags.plan(options, study, prediction_flags.to_confirm(options, made))
        shown = found | {"reference": reference, "plan": plan, "advice": made.advice}
        for path in options.export:
            if checked_suffix(path) == ".html":
                report_flag.write(path, study, **shown)
            else:
                export(study, path, trust=trust, reference=reference)
        report_flag.write(options.report, study, **shown)
        # Last, so that a command that failed can be run again without adding its batch twice.
        if options.save:
            study.save(options.save)
    output.print_notes(study)
    if not options.json:
        print(
            findings_text.as_text(
                study,
                grades,
                () if plan is None else plan_flags.as_text(plan),
                predictions=prediction_flags.as_text(made, record, study),
                failures="" if record is None else failures_in_words(record),
                **found,
            )
        )
        return
    tables = {"trust": trust, "effects": effects, "reference": grades}
    if study.data.is_screen:
        kinds = cl.regulators, cl.regulated, cl.knockdowns, cl.next_knockdowns
        tables |= {each.__name__: each(study).reset_index() for each in kinds}
    findings = {name: _records(table) for name, table in tables.items()}
    measured = {"responses": responses[list(RESPONSE_COLUMNS)], "effect_curves": curves}
    assumptions = assumptions_of(study.settings, study.data)
    summary = output.summary(study) | findings | {"assumptions": assumptions}
    summary |= {} if plan is None else {"plan": plan_flags.as_values(plan)}
    unrounded = {name: output.figures(table) for name, table in measured.items()}
    print(output.as_json(summary, **unrounded, **prediction_flags.as_values(made, record)))


def _is_saved(path: str) -> bool:
    return path.lower().endswith(SAVED)


def _check_outputs(options: argparse.Namespace) -> None:
    """Refuse before any work what would fail after it, or would overwrite an input."""
    for path in options.files[1:]:
        if _is_saved(path):
            raise cl.InputError(f"{path!r} is a saved study. Give one only, as the first FILE.")
    if options.save is not None and not _is_saved(options.save):
        raise cl.InputError(f"End the name in {SAVED}, as in --save study{SAVED}.")
    inputs = [*options.files, options.reference or "", options.experiments or ""]
    for path in options.export:
        checked_suffix(path)
        if any(table_flags.same_file(path, each) for each in inputs):
            raise cl.InputError(
                f"--export would overwrite the input {path!r}. Choose another name."
            )
    prediction_flags.check(options)
    report_flag.check(options, inputs)
    plan_flags.check(options, [*inputs, *options.export])
    for path in filter(None, [*options.export, options.save]):
        check_writable(path)


def _begun(options: argparse.Namespace) -> cl.Study:
    if options.target is None:
        raise cl.InputError("Name the variable to study, with --target.")
    settings = flags.settings(options)
    return cl.Study(table_flags.read(options, options.files), options.target, settings)


def _resumed(options: argparse.Namespace) -> cl.Study:
    saved, *batch = options.files
    study = cl.Study.load(saved)
    if not batch:
        study = table_flags.corrected(options, study)
    settings = flags.settings(options)
    if not options.paper:
        typed = [
            o.name for o in cl.Settings.options() if getattr(options, o.name, None) is not None
        ]
        settings = study.settings.replace(**{name: getattr(settings, name) for name in typed})
    if batch:
        study.add(table_flags.read(options, batch, like=study.data), repeats=True, same_units=True)
    bins = table_flags.bins(options, study.data)
    if bins is None and settings == study.settings and options.target in (None, study.target):
        return study
    return study.relearn(bins=bins, target=options.target, settings=settings)


def _records(table: pd.DataFrame | None) -> Any:
    """Through pandas's JSON, which writes a check that does not apply as null."""
    return None if table is None else json.loads(table.to_json(orient="records"))
