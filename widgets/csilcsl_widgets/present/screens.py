"""A screen's findings as words, rows and volcano plots, for the page, the report and `learn`."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

import csilcsl_core as cl

from .plots import Axis, Plot, dots, frame

CLEAR = 0.05
MOST_LISTED, MOST_NAMED, MOST_NEXT, MOST_LABELS = 20, 8, 4, 8
WIDTH, HEIGHT, LEFT, TOP = 380, 260, 34, 24
HIGHEST = 50  # −log10 p. Past it, the points that matter would crowd at the bottom.


def screen_findings(study: cl.Study) -> dict[str, Any]:
    up, down, target = cl.regulators(study, True), cl.regulated(study, True), study.target
    titles = f"{target} under each knock-out", f"Each gene, with {target} knocked out"
    return {
        "tables": [
            _listing(f"Regulators of {target}", up, f"{target} when the gene is knocked out"),
            _listing(
                f"Genes that {target} regulates", down, f"the gene when {target} is knocked out"
            ),
        ],
        "volcanoes": [*filter(None, map(volcano, (up, down), titles))],
        "sections": {
            "Knock-downs": [*_knockdowns(cl.knockdowns(study))],
            "To knock down next": [_next(cl.next_knockdowns(study), target)],
            "Calibration": [_calibration(study)],
        },
    }


def volcano(table: pd.DataFrame, title: str) -> Plot | None:
    """From the core's `regulators` or `regulated`, with every gene."""
    if (table := table.dropna(subset="p_value").sort_values("p_value")).empty:
        return None
    heights = np.minimum(-np.log10(table.p_value.to_numpy()), HIGHEST)
    reach = max(table.log2_fold_change.abs().max(), 0.5)
    x = Axis.around([-reach, reach], LEFT, WIDTH - 10)
    y = Axis(0, 1.06 * max(heights.max(), 3), HEIGHT - 40, TOP)
    across, up = x.pixels(table.log2_fold_change), y.pixels(heights)
    clear, direct = (table.q_value < CLEAR).to_numpy(), (table.route == "direct").to_numpy()
    # Most of 20,000 genes fall on a pixel that another has.
    still = np.unique(np.rint([across[~clear & ~direct], up[~clear & ~direct]]), axis=1)
    named = [*np.flatnonzero(direct), *np.flatnonzero(clear & ~direct)][: 4 * MOST_LABELS]
    return frame(x, y, 5, 4) | {
        **{"width": WIDTH, "height": HEIGHT, "x_title": "log2 fold change"},
        "y_title": f"{title}: −log10 p",
        "paths": {
            "observed": dots(*still),
            "inferred": dots(across[clear & ~direct], up[clear & ~direct]),
            "measured": dots(across[direct], up[direct]),
        },
        "labels": _labels([(across[k], up[k], table.index[k]) for k in named]),
        "words": f"Volcano plot. {title}. Clear changes: {_named(table.index[clear]) or 'none'}.",
    }


def _labels(points: list[tuple[float, float, str]]) -> list[tuple[float, float, str]]:
    """The first points choose first. The strongest pile up at the top, and share one label."""
    labels: list[tuple[float, float, str]] = []
    top = min((y for _, y, _ in points), default=0)
    for x, y, name in points:
        if all(abs(x - a) > 60 or abs(y - b) > 11 for a, b, _ in labels):
            pile = sorted((a, gene) for a, b, gene in points if y == b == top and abs(x - a) <= 60)
            inmost = min((a for a, _ in pile), key=lambda a: abs(a - WIDTH / 2), default=x)
            labels.append((inmost, y, _named((gene for _, gene in pile), 3) or name))
    return labels[:MOST_LABELS]


def _listing(title: str, table: pd.DataFrame, of: str) -> dict[str, Any]:
    table = table[table.route != ""]

    def row(gene: str, each: dict[Any, Any]) -> dict[str, str]:
        route = f"through {each['through']}" if each["through"] else each["route"]
        tested = not math.isnan(each["q_value"])
        return {
            "gene": gene,
            "route": route.replace("unresolved", "route unknown"),
            "direct": f"{each['probability']:.2f}",
            "log2 fold change": f"{each['log2_fold_change']:+.2f}" if tested else "not tested",
            "q": f"{each['q_value']:.2g}" if tested else "",
        }

    more = max(len(table) - MOST_LISTED, 0)
    return {
        "title": title,
        "rows": [*map(row, table.index[:MOST_LISTED], table[:MOST_LISTED].to_dict("records"))],
        "caption": "The column direct is the probability of a direct edge. "
        + f"The fold change is that of {of}."
        + f" {more:,} more are not shown." * bool(more),
    }


def _knockdowns(table: pd.DataFrame) -> Iterator[str]:
    yield f"{(table.verdict == 'worked').sum():,} of {len(table):,} lowered their own transcript."
    for verdict, words in {
        "failed": "Failed, since the transcript stayed and nothing moved",
        "acts": "Moved other genes, though their own transcript is unmeasured or stayed",
        "unknown": "Moved nothing, and their transcript is unmeasured or too rare to tell",
    }.items():
        if names := _named(table.index[table.verdict == verdict]):
            yield f"{words}: {names}."
    if guides := _named(filter(None, ", ".join(table.failed_guides).split(", "))):
        yield f"Guides that failed where others of their gene worked: {guides}."


def _next(table: pd.DataFrame, target: str) -> str:
    if table.empty:
        return f"Every gene that seems to bear on {target} has been knocked down."
    genes = (
        gene
        + f" (may regulate {target}, {chance:.2f})" * (chance >= 0.2)
        + " (again, with other guides)" * tried
        for gene, chance, tried in zip(table.index, table.probability, table.tried, strict=True)
    )
    return f"The most telling first: {', '.join([*genes][:MOST_NEXT])}."


def _calibration(study: cl.Study) -> str:
    try:
        table = cl.calibration(study)
    except cl.InputError as error:
        return error.plain
    share, wrong = table.share_under_5_percent.mean(), table[table.false_discoveries > 0]
    are_guides = not table.index[0].startswith("random cells")
    text = (
        f"{len(table):,} {'control guides' if are_guides else 'random groups of control cells'} "
        f"were tested as if they were knock-outs. {share:.1%} of their p-values are under 0.05, "
        f"where chance gives up to 5%. {len(wrong):,} of them made false discoveries"
    )
    text += f", {wrong.false_discoveries.sum():,} in all." if len(wrong) else "."
    if share > 1.5 * CLEAR or len(wrong) > 1 + 2 * CLEAR * len(table):
        text += " That is too many, so distrust small changes. A block may be missing."
    return text


def _named(names: Iterable[str], most: int = MOST_NAMED) -> str:
    names = list(names)
    more = len(names) - most
    return ", ".join(names[:most]) + f" and {more:,} more" * (more > 0)
