"""A study as one HTML file that works offline.

The replay at the top is the dashboard's own graph and chart, fed from data in the page. All below
it is plain HTML, so it can be searched, printed, and read with scripts off.
"""

import json
from copy import copy
from importlib.metadata import version

import networkx as nx
import pandas as pd

import csilcsl_core as cl
from csilcsl_core.findings import (
    assumptions_of,
    latest_posterior,
    regulators_outside,
    response_details,
)
from csilcsl_core.planning import find_strategy
from csilcsl_widgets.assets import page_script, plotly_library, stylesheet
from csilcsl_widgets.model.planning import usual_budget
from csilcsl_widgets.model.predictions import Advice, advice_on, record_of
from csilcsl_widgets.model.snapshot import Snapshot
from csilcsl_widgets.output.pages import render
from csilcsl_widgets.present import plans, track_record
from csilcsl_widgets.present.curves import curve_plots
from csilcsl_widgets.present.narration import advice_in_words, finding
from csilcsl_widgets.present.predictions import advice_shown
from csilcsl_widgets.present.relations import longer_loops
from csilcsl_widgets.present.responses import what_moved
from csilcsl_widgets.present.screens import screen_findings

from . import sections
from .replay import replay

_SHEETS = (
    "graph.css",
    "local_graph.css",
    "chart.css",
    "scrubber.css",
    "report.css",
    "figures.css",
    "gauges.css",
    "moves.css",
)
# More than any picture needs, and few enough to hide a processor's last-bit differences.
_DECIMALS = 6


def report_bytes(
    study: cl.Study,
    *,
    reference: nx.DiGraph | None = None,
    trust: pd.DataFrame | None = None,
    effects: pd.DataFrame | None = None,
    curves: pd.DataFrame | None = None,
    responses: pd.DataFrame | None = None,
    advice: Advice | None = None,
    plan: cl.Plan | None = None,
) -> bytes:
    """Unless they are given, a study of data gets its findings made, and a menu a plan."""
    plan = study.last_plan if plan is None else plan
    if plan is None and study.settings.experiments:
        plan = copy(study).plan(usual_budget(study.settings))
    posterior, record = latest_posterior(study), None
    if study.network is None:
        is_unchecked = trust is not None and "verdict" not in trust
        record = None if is_unchecked else record_of(study)
        advice = advice or advice_on(study)
        trust = cl.trust(study) if trust is None else trust
        if study.data.is_screen:  # Its fold changes say how large the effects are.
            effects = curves = None
        else:
            effects = cl.effects(study) if effects is None else effects
            curves = cl.effect_curves(study) if curves is None else curves
        responses = response_details(study) if responses is None else responses
    snapshot = Snapshot.of(study, reference)
    rounded = json.loads(
        json.dumps(replay(snapshot)), parse_float=lambda text: round(float(text), _DECIMALS) + 0.0
    )
    reason, cautions = advice_in_words(snapshot.rounds[-1].recommendation)
    page = render(
        "report.html",
        snapshot=snapshot,
        last=snapshot.rounds[-1],
        finding=finding(posterior, regulators_outside(snapshot.rounds[-1], study.data)),
        reason=reason,
        cautions=cautions,
        doubts=sections.doubts(study.target, trust),
        facts=sections.facts(snapshot),
        edge_groups=sections.edge_groups(snapshot, trust),
        loops=longer_loops(posterior),
        effects=[] if effects is None else sections.effect_tables(effects),
        curves={} if curves is None else curve_plots(curves),
        moves=advice_shown(advice) if advice and advice.moves else None,
        record=None if record is None else track_record.shown(record, study.data, study.target),
        screen=screen_findings(study) if study.data.is_screen else None,
        moved=None if responses is None else what_moved(responses, study.target, study.data),
        conditions=sections.conditions(study.data),
        columns=sections.columns(study.data, posterior.nodes),
        settings=sections.settings(snapshot),
        unit=find_strategy(study.settings.strategy).unit,
        plan=None if plan is None else plans.shown(plan),
        assumptions=assumptions_of(study.settings, study.data),
        replay=rounded,
        version=version("csilcsl"),
        style=stylesheet(*_SHEETS),
        plotly=plotly_library().decode(),
        script=page_script("report.js"),
    )
    return page.encode(errors="replace")
