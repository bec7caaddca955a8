"""A study's edges, or its report, as a file. The name's suffix chooses the format."""

import os
from operator import attrgetter
from pathlib import PurePath

import networkx as nx
import pandas as pd

import csilcsl_core as cl
from csilcsl_core.findings import (
    Pair,
    Reference,
    as_csv,
    as_dot,
    as_graphml,
    regulators_outside,
    related_pairs,
    study_graph,
    xml_bytes,
)
from csilcsl_core.support import write_atomically
from csilcsl_widgets.present.picture import draw_svg

from .workbook import workbook_bytes

SUFFIXES = (".csv", ".graphml", ".dot", ".gv", ".dagitty", ".svg", ".html", ".xlsx")
EDGE = ["cause", "effect"]


def export(
    study: cl.Study,
    path: str | os.PathLike[str],
    *,
    trust: pd.DataFrame | None = None,
    reference: Reference | None = None,
    plan: cl.Plan | None = None,
) -> None:
    """Write a study's likely edges, its report or its spreadsheet to a file.

    Parameters
    ----------
    study : Study
        Its last round is written.
    path : str or path
        The suffix chooses the format: .csv, .graphml, .dot (or .gv), .dagitty or .svg for the
        edges, .html for the report, and .xlsx for the responses and effect sizes. If the writing
        fails, a file already there is left as it was.
    trust : DataFrame, optional
        The table from `cl.trust(study)`, to add its verdicts.
    reference : optional
        A graph to grade the edges against, in any form that `cl.reference_graph` takes.
    plan : Plan, optional
        The plan for a report to show. By default it is the study's `last_plan`, or for a menu
        one of the usual size.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import csilcsl_core as cl
    >>> study = cl.Study(cl.load_network("chain"), "wet", cl.Settings.paper())
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "wet.dot")
    ...     export(study, path)
    ...     print(path.read_text().splitlines()[0])
    digraph {
    """
    write_atomically(path, export_bytes(study, path, trust=trust, reference=reference, plan=plan))


def export_bytes(
    study: cl.Study,
    file_name: str | os.PathLike[str],
    *,
    trust: pd.DataFrame | None = None,
    reference: Reference | None = None,
    plan: cl.Plan | None = None,
) -> bytes:
    """What `export` would write, for a download.

    Parameters
    ----------
    study : Study
        Its last round is written.
    file_name : str or path
        Only its suffix is read, as in `export`.
    trust, reference, plan : optional
        As in `export`.

    Returns
    -------
    bytes
        The file's content.

    Examples
    --------
    >>> import csilcsl_core as cl
    >>> study = cl.Study(cl.load_network("chain"), "wet", cl.Settings.paper())
    >>> export_bytes(study, "wet.csv").decode("utf-8-sig").split(",")[:3]
    ['cause', 'effect', 'probability']
    """
    suffix = checked_suffix(file_name)
    if suffix == ".xlsx":
        return workbook_bytes(study)
    graph = cl.to_networkx(study)
    posterior = study.rounds[-1].posterior
    grades = None if reference is None else cl.grade_edges(study, reference)
    if trust is not None:
        _check_trust(trust, graph.subgraph(posterior.nodes))
    if suffix == ".html":
        from .report import report_bytes  # No other format needs the templates.

        known = None if reference is None else cl.reference_graph(reference, study.data.variables)
        return report_bytes(study, reference=known, trust=trust, plan=plan)
    if suffix == ".csv":
        return as_csv(_with_regulators(_table(posterior, trust, grades), study))
    if suffix == ".dagitty":
        return cl.to_dagitty(study).encode()
    if suffix == ".svg":
        graph = study_graph(study)  # It draws a hidden cause as a wave.
    for table, column in (trust, "verdict"), (grades, "grade"):
        if table is not None:
            nx.set_edge_attributes(graph, table.set_index(EDGE)[column].to_dict(), column)
    if suffix != ".svg":
        return as_graphml(graph) if suffix == ".graphml" else as_dot(graph)
    for row in [] if grades is None else grades[grades.grade == "missed"].to_dict("records"):
        if row["cause"] in graph and row["effect"] in graph:
            graph.add_edge(row["cause"], row["effect"], **row, oriented=True)
    return xml_bytes(draw_svg(graph, posterior))


def checked_suffix(file_name: str | os.PathLike[str]) -> str:
    is_path = isinstance(file_name, str | os.PathLike)
    if not is_path or (suffix := PurePath(file_name).suffix.lower()) not in SUFFIXES:
        raise cl.InputError(
            f"Cannot export to {str(file_name)!r}. End the name in one of {', '.join(SUFFIXES)}."
        )
    return suffix


def _check_trust(trust: pd.DataFrame, graph: nx.DiGraph) -> None:
    is_table = isinstance(trust, pd.DataFrame) and {*EDGE, "verdict"} <= set(trust.columns)
    if is_table and "relation" in trust:
        trust = trust[trust.relation.isin(["edge", "both", "feedback"])]
    if not is_table or set(zip(trust.cause, trust.effect, strict=True)) != set(graph.edges):
        raise cl.InputError("trust must be the table that cl.trust(study) gives for this round.")


def _with_regulators(table: pd.DataFrame, study: cl.Study) -> pd.DataFrame:
    """A screen's regulators from outside the local set come last. No check is made of them."""
    if not (pairs := regulators_outside(study.rounds[-1], study.data)):
        return table
    rows = pd.DataFrame(map(attrgetter(*EDGE, "forward"), pairs), columns=[*EDGE, "probability"])
    rows = rows.assign(reverse=0.0, relation="edge", direction="oriented")
    table = pd.concat([table, rows.filter(table.columns)])
    return table.assign(unmeasured=~table.cause.isin(study.data.variables))


def _table(
    posterior: cl.Posterior, trust: pd.DataFrame | None, grades: pd.DataFrame | None
) -> pd.DataFrame:
    """A row for each related pair, and two for a loop. A hidden cause alone has no direction."""
    table = trust
    if table is None:
        found = [arc for pair in related_pairs(posterior) for arc in pair.arcs()]
        found.sort(key=lambda pair: posterior.nodes.index(pair.cause))
        weighed = {"confounded": posterior.sharing, "feedback": posterior.mutual}
        more = [name for name, figures in weighed.items() if figures is not None]
        more = ["relation", *more] if more else []
        rows = [attrgetter(*EDGE, "forward", "backward", *more)(pair) for pair in found]
        table = pd.DataFrame(rows, columns=[*EDGE, "probability", "reverse", *more])
        table = table.round(6).sort_values("probability", ascending=False, kind="stable")
    pairs = [Pair.of(posterior, *names) for names in table[EDGE].to_numpy()]
    if grades is not None:
        # A missed edge is graded the true way round, which need not be the table's.
        row_of = {tuple(names): row for row, names in enumerate(grades[EDGE].to_numpy())}
        row_of = {names[::-1]: row for names, row in row_of.items()} | row_of
        graded = grades.reindex([row_of.get((p.cause, p.effect), -1) for p in pairs])
        table = table.assign(
            **{name: graded[name].to_numpy() for name in graded.filter(like="grade")}
        )
    directions = {"→": "oriented", "⇄": "oriented", "—": "open", "↔": "none"}
    return table.assign(direction=[directions[pair.sign] for pair in pairs])
