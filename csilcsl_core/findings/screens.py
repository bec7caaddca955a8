"""A screen's findings in a biologist's terms. The tables are indexed by gene, and join to `var`."""

import networkx as nx
import numpy as np
import pandas as pd

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.errors import InputError
from csilcsl_core.planning.thresholds import LIKELY
from csilcsl_core.screens import tables
from csilcsl_core.screens.survey import survey
from csilcsl_core.study.rounds import Round
from csilcsl_core.study.study import Study
from csilcsl_core.support.discoveries import q_values

from .latest import latest_posterior
from .pairs import Pair

DIRECT, INDIRECT, UNRESOLVED = "direct", "indirect", "unresolved"


def regulators(study: Study, every: bool = False) -> pd.DataFrame:
    """The genes that act on a screen's target, measured or not.

    Parameters
    ----------
    study : Study
        Of a screen. Its last round is read.
    every : bool, default False
        Also list the knock-outs that show no sign of it, with no `route`.

    Returns
    -------
    DataFrame
        By gene, the likeliest first. `probability` is that of a direct edge. `route` is "direct",
        "indirect" (`through` names the genes between) or "unresolved": its knock-out moves the
        target, and no path is likely. `log2_fold_change` is the target's under that knock-out, by
        all paths, with its `p_value` and `q_value`. They are NaN where there was no knock-out.

    Examples
    --------
    >>> import csilcsl_core as cl
    >>> cl.regulators(cl.Study(screen, "STAT1")).query("route == 'direct'")  # doctest: +SKIP
    """
    graph, found = _graph(study), survey(study.data)
    own = np.s_[:, study.data.index(study.target)]
    effects = found.changes.log2_fold[own], found.changes.z[own]
    return _table(graph.reverse(), study.target, found.library.names, *effects, -1, every)


def regulated(study: Study, every: bool = False) -> pd.DataFrame:
    """The genes that a screen's target acts on.

    Parameters
    ----------
    study, every
        As in `regulators`.

    Returns
    -------
    DataFrame
        As from `regulators`. `log2_fold_change` is each gene's when the target is knocked out.

    Examples
    --------
    >>> import csilcsl_core as cl
    >>> cells.var.join(cl.regulated(cl.Study(screen, "STAT1")))  # doctest: +SKIP
    """
    graph, found = _graph(study), survey(study.data)
    knocked = np.flatnonzero(found.library.columns == study.data.index(study.target))
    genes = np.flatnonzero(study.data._is_gene & bool(len(knocked)))
    fold, z = (x[knocked][:, genes].ravel() for x in (found.changes.log2_fold, found.changes.z))
    return _table(graph, study.target, [study.data.variables[k] for k in genes], fold, z, 1, every)


def knockdowns(data: Dataset | Study) -> pd.DataFrame:
    """Whether each knock-down of a screen worked.

    Parameters
    ----------
    data : Dataset or Study
        A screen.

    Returns
    -------
    DataFrame
        By gene. `verdict` is "worked" if its transcript fell, "acts" if it was not seen to but
        `genes_moved`, "failed" if nothing moved and over half of the transcript is surely left, and
        else "unknown". `log2_fold_change` and `q_value` are the transcript's, over all its `cells`,
        escaped ones included. `failed_guides` did not lower a gene that its other guides did.

    Examples
    --------
    >>> import csilcsl_core as cl
    >>> cl.knockdowns(screen).query("verdict == 'failed'")  # doctest: +SKIP
    """
    return tables.knockdowns(_screen(data))


def next_knockdowns(study: Study) -> pd.DataFrame:
    """The genes to knock down next: those that the study's strategy ranks, and that need it.

    Parameters
    ----------
    study : Study
        Of a screen. Its last round is read.

    Returns
    -------
    DataFrame
        By gene, the best first, with the strategy's `score`, the `probability` that it acts
        directly on the target, and whether it was `tried` before to no effect.

    Examples
    --------
    >>> import csilcsl_core as cl
    >>> cl.next_knockdowns(cl.Study(screen, "STAT1")).head(3)  # doctest: +SKIP
    """
    graph, tried = _graph(study), survey(study.data).library.names
    done = tables.knocked_down(study.data)
    rows = [
        (gene, score, graph.edges.get((gene, study.target), {}).get("p", 0.0), gene in tried)
        for gene, score in study.recommend().scores.items()
        if gene not in done and score > 0
    ]
    return pd.DataFrame(rows, columns=["gene", "score", "probability", "tried"]).set_index("gene")


def calibration(data: Dataset | Study) -> pd.DataFrame:
    """Each control guide of a screen, tested as if it were a knock-out. All it finds is false.

    Parameters
    ----------
    data : Dataset or Study
        A screen. Without two control guides, random groups of control cells stand in.

    Returns
    -------
    DataFrame
        By guide. `share_under_5_percent` is that of its p-values, which should be near 0.05, or
        lower where genes are rare. `false_discoveries` counts its `genes` with a q-value under
        0.05, of which about one guide in twenty should have any.

    Examples
    --------
    >>> import csilcsl_core as cl
    >>> cl.calibration(screen).false_discoveries.sum()  # doctest: +SKIP
    """
    return tables.calibration(_screen(data))


def regulators_outside(round_: Round, data: Dataset, threshold: float = LIKELY) -> list[Pair]:
    """A screen's likely edges from outside the local set on a likely path to the target."""
    if not data.is_screen:
        return []
    graph, nodes = _edges(round_), round_.posterior.nodes
    likely = nx.subgraph_view(graph, filter_edge=lambda a, b: graph[a][b]["p"] > threshold)
    edges = likely.in_edges(nx.shortest_path(likely, target=nodes[0]), "p")
    return [Pair(gene, hit, p, 0.0) for gene, hit, p in edges if gene not in nodes and hit in nodes]


def _screen(data: Dataset | Study) -> Dataset:
    data = data.data if isinstance(data, Study) else data
    if not isinstance(data, Dataset) or not data.is_screen:
        raise InputError(
            "This needs a screen: a Dataset from AnnData, or from a table of many genes' counts."
        )
    return data


def _graph(study: Study) -> nx.DiGraph:
    latest_posterior(study)
    _screen(study)
    return _edges(study.rounds[-1])


def _edges(round_: Round) -> nx.DiGraph:
    """Edges with their probabilities `p`, those of knock-outs outside the local set included."""
    posterior, graph = round_.posterior, nx.DiGraph()
    graph.add_node(posterior.nodes[0])
    for gene, hits in round_.hits.items():
        graph.add_edges_from((gene, hit, {"p": p}) for hit, p in hits.items())
    for cause in *posterior.nodes, *posterior.outside:
        chances = ((v, posterior.probability(cause, v)) for v in posterior.nodes if v != cause)
        graph.add_edges_from((cause, v, {"p": p}) for v, p in chances if p)
    return graph


def _table(
    graph: nx.DiGraph,
    target: str,
    names: list[str],
    fold: np.ndarray,
    z: np.ndarray,
    way: int,
    every: bool,
) -> pd.DataFrame:
    """`graph` leads away from the target, with the arrows (`way` is 1) or against them."""
    found = pd.DataFrame({"log2_fold_change": fold, "p_value": tables.p_values(z)}, names)
    found = found.drop(target, errors="ignore")
    found["q_value"] = q_values(found.p_value.to_numpy())
    likely = nx.subgraph_view(graph, filter_edge=lambda a, b: graph[a][b]["p"] > LIKELY)
    paths = nx.shortest_path(likely, target)
    found = found.reindex([*dict.fromkeys([*found.index, *likely[target]])])
    direct = found.index.isin([*likely[target]])
    moved, reached = found.q_value < tables.LEVEL, found.index.isin([*paths])
    found.insert(0, "probability", [graph[target].get(v, {}).get("p", 0.0) for v in found.index])
    route = np.select([direct, moved & reached, moved], [DIRECT, INDIRECT, UNRESOLVED], "")
    between = (" → ".join(paths.get(gene, [])[1:-1][::way]) for gene in found.index)
    found.insert(0, "through", np.where(route == INDIRECT, [*between], ""))
    found.insert(0, "route", route)
    found = found.iloc[
        np.lexsort((found.p_value, -found.probability.round(2) * direct, route == ""))
    ]
    return found[every | (found.route != "")].rename_axis("gene")
