"""The paper's tables and figures, run again over many seeds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import product

import pandas as pd

from csilcsl_core.catalogue import load_network
from csilcsl_core.data.dataset import Dataset
from csilcsl_core.networks.network import Network
from csilcsl_core.posterior import edge_posterior
from csilcsl_core.study.metrics import l1_error
from csilcsl_core.study.settings import Settings
from csilcsl_core.study.study import Study
from csilcsl_core.support.streams import Stream

from .comparison import run_plan
from .means import mean_curves, mean_over_seeds
from .paper import NOTES, PAPER_FIGURES, PAPER_SPLIT, PAPER_TABLES, TABLE_ROWS, PaperFigure
from .plan import Plan, seed_list
from .workers import in_parallel

TABLE_SEEDS = 100
FIGURE_SEEDS = 50

Cell = tuple[str, int, int, float, float | None]
"""The experiment's name, its observed and forced rows, our L1 error and the paper's."""


@dataclass(frozen=True, eq=False)
class Reproduction:
    """Means over seeds, each with `standard_error` and a 95% interval from `low` to `high`."""

    tables: pd.DataFrame
    """Tables 1 and 2: L1 error by `experiment`, `observed` and `forced` rows, beside `paper`."""
    split: pd.DataFrame
    """Figure 5, in the same columns."""
    curves: pd.DataFrame
    """Figures 6 and 7: the columns of `mean_curves`, for each `experiment`."""

    @property
    def notes(self) -> dict[str, str]:
        """How ours differ from the paper's, and why."""
        return dict(NOTES)


def reproduce(*, seeds: int | Iterable[int] | None = None, jobs: int | None = None) -> Reproduction:
    """Run the paper's Tables 1 and 2 and Figures 5 to 7 with `Settings.paper()`.

    Parameters
    ----------
    seeds : int or iterable of int, optional
        A count or a list. By default the tables take 100 seeds and the figures 50.
    jobs : int, optional
        The number of processes, by default one per core.

    Returns
    -------
    Reproduction
        The DataFrames `tables` (Tables 1 and 2), `split` (Figure 5) and `curves` (Figures 6 and
        7), and `notes` on how they differ from the paper's.

    Examples
    --------
    >>> tables = reproduce(seeds=1, jobs=1).tables
    >>> list(tables.columns[:4]), tables.columns[-1]
    (['experiment', 'observed', 'forced', 'mean'], 'paper')
    """
    table_seeds = seed_list(TABLE_SEEDS if seeds is None else seeds)
    figure_seeds = seed_list(FIGURE_SEEDS) if seeds is None else table_seeds
    tables = in_parallel(table_cells, table_seeds, task="Tables 1 and 2", jobs=jobs)
    split = in_parallel(split_cells, figure_seeds, task=PAPER_SPLIT.name, jobs=jobs)
    curves = [_curves(figure, figure_seeds, jobs) for figure in PAPER_FIGURES]
    return Reproduction(_means(tables), _means(split), pd.concat(curves, ignore_index=True))


def table_cells(seed: int) -> list[Cell]:
    """Every cell of both tables on one seed."""
    cells: list[Cell] = []
    for table in PAPER_TABLES:
        network = load_network(table.network)
        nodes = _local_set(network, table.target, seed) if table.target else network.variables
        for (i, observed), (j, forced) in product(enumerate(TABLE_ROWS), repeat=2):
            if observed or forced:
                data = mixed_rows(network, observed, forced, nodes, seed)
                error = _error(network, data, nodes)
                cells.append((table.name, observed, forced, error, table.printed[i][j]))
    return cells


def split_cells(seed: int) -> list[Cell]:
    """Every point of Figure 5 on one seed."""
    split, network = PAPER_SPLIT, load_network(PAPER_SPLIT.network)
    nodes = _local_set(network, split.target, seed)
    cells: list[Cell] = []
    for forced in range(0, split.rows + 1, split.step):
        observed = split.rows - forced
        error = _error(network, mixed_rows(network, observed, forced, [split.forced], seed), nodes)
        cells.append((split.name, observed, forced, error, split.printed.get(forced)))
    return cells


def mixed_rows(
    network: Network, observed: int, forced: int, variables: Sequence[str], seed: int
) -> Dataset:
    """`observed` rows, then `forced` rows shared as evenly as can be among `variables`."""
    share, extra = divmod(forced, len(variables))
    sizes = {None: observed} | {name: share + (i < extra) for i, name in enumerate(variables)}
    batches = (
        network.sample(rows, do=name, seed=Stream.ROWS.generator(seed, number))
        for number, (name, rows) in enumerate(sizes.items())
        if rows
    )
    return reduce(Dataset.join, batches)


def _local_set(network: Network, target: str, seed: int) -> tuple[str, ...]:
    return Study(network, target, Settings.paper(seed=seed)).rounds[0].posterior.nodes


def _error(network: Network, data: Dataset, nodes: Sequence[str]) -> float:
    paper = Settings.paper()
    posterior = edge_posterior(data, nodes, paper.prior, paper.ess, paper.max_parents)
    return l1_error(posterior, network.graph)


def _means(cells_by_seed: list[list[Cell]]) -> pd.DataFrame:
    keys = ["experiment", "observed", "forced"]
    cells = pd.DataFrame(
        [cell for cells in cells_by_seed for cell in cells], columns=[*keys, "error", "paper"]
    )
    printed = cells[[*keys, "paper"]].drop_duplicates()
    return mean_over_seeds(cells, keys, "error").merge(printed, on=keys)


def _curves(figure: PaperFigure, seeds: Sequence[int], jobs: int | None) -> pd.DataFrame:
    network = load_network(figure.network)
    plan = Plan.of(network, figure.target, figure.arms, settings=figure.settings, seeds=seeds)
    curves = mean_curves(run_plan(plan, figure.name, jobs))
    curves.insert(0, "experiment", figure.name)
    return curves[curves["measure"].isin(["entropy", "l1_error", "target_error"])]
