"""What the model found out about the experiments themselves, as notes for a round."""

from collections.abc import Iterator, Sequence

import numpy as np

from csilcsl_core.data.coding.wording import listed
from csilcsl_core.data.dataset import Dataset

from .batches import Floats, Ints
from .moments import Summary
from .parameters import Layout
from .system import Fit

_MOST_NAMED, _SURE, _ROWS_TO_TELL = 4, 0.9, 10
_NOTABLE_DRIFT, _NOTABLE_NOISE = 0.08, 0.1


def remarks(
    data: Dataset,
    names: Sequence[str],
    summary: Summary,
    nodes: Ints,
    layout: Layout,
    fits: list[Fit],
    drift: Floats,
) -> Iterator[str]:
    """`fits` are a sample of the posterior of the system on `nodes`."""
    columns = summary.columns
    if not fits:
        return
    own = [names[v] for v in columns.variable[nodes]]
    free, values, soft = (
        np.mean([getattr(f, part) for f in fits], axis=0) for part in ("free", "values", "soft")
    )
    if (columns.batches.sizes >= _ROWS_TO_TELL).sum() > 1:
        yield (
            f"The batches hardly drift: by less than {_NOTABLE_DRIFT} of a variable's spread."
            if np.median(drift) < _NOTABLE_DRIFT
            else f"The batches may drift by about {np.median(drift):.2f} of a variable's spread. "
            "Shifts of that size are not taken for effects."
        )
    yield from _forcing(summary, nodes, own, soft)
    hits = (
        (free[layout.hits] > _SURE)
        & (layout.hits >= 0)
        & ~layout.moments.contrasts.elsewhere[:, None]
    )
    direct = [
        f"{listed((own[v] for v in hit.nonzero()[0]), _MOST_NAMED)} under "
        f"{data.conditions[columns.batches.condition[batch]].title}"
        for batch, hit in zip(layout.moments.contrasts.batch, hits, strict=True)
        if hit.any()
    ][::-1]
    if direct:
        more = f"; and others in {len(direct) - _MOST_NAMED} more" * (len(direct) > _MOST_NAMED)
        yield (
            "These moved more than their likely causes explain, so a condition may hit them "
            f"directly: {'; '.join(direct[:_MOST_NAMED])}{more}."
        )
    noisy = (free[layout.noises] > _SURE) & (values[layout.noises] > _NOTABLE_NOISE)
    if noisy.any():
        yield (
            f"The readings of {listed((own[v] for v in noisy.nonzero()[0]), _MOST_NAMED)} seem "
            "noisy. What passes through such a variable is not taken for an edge around it."
        )
    if summary.worth < 0.5:
        yield (
            "Some variables wander slowly from row to row, so they may go together by accident. "
            "Their slow trends count for less than their quick changes."
        )
    if (gaps := columns.gaps[nodes].mean()) > 0.005:
        yield (
            f"{gaps:.0%} of the values are missing, or no readings: a code such as -999, or a lone "
            "wild value. The rest of their rows is used, which is sound unless a value is missing "
            "because of what it would have been."
        )


def _forcing(summary: Summary, nodes: Ints, names: list[str], soft: Floats) -> Iterator[str]:
    batches, forcing, kinds = summary.columns.batches, summary.forcing, dict[str, list[str]]()
    for name, node, softness in zip(names, nodes, soft, strict=True):
        forced = batches.forced[summary.columns.variable[node]] & (batches.sizes >= _ROWS_TO_TELL)
        if not forced.any():
            continue
        if forcing.unshown[node, forced].any():
            kind = "{} did not read as its stated level, which was used in place of the readings"
        elif not forcing.took[node, forced].any():
            kind = "{} did not clearly change, so check that it worked"
        elif softness > _SURE:
            kind = "it only pushed {}, whose causes still act"
        else:
            kind = "it took for {}"
        kinds.setdefault(kind, []).append(name)
    if kinds:
        parts = (kind.format(listed(those, _MOST_NAMED)) for kind, those in kinds.items())
        yield f"Forcing: {'; '.join(parts)}."
