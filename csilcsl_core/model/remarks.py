"""What the model found out about the experiments themselves, as notes for a round."""

from collections.abc import Iterator, Sequence

import numpy as np

from csilcsl_core.data.coding.wording import MOST_NAMED, listed
from csilcsl_core.data.dataset import Dataset
from csilcsl_core.screens.focus import OTHERS

from . import priors
from .batches import ROWS_FOR_A_SPREAD, Floats, Ints
from .moments import Summary
from .parameters import Layout
from .responses import seen_to_move
from .system import Fit

_SURE, _NOTABLE = 0.9, priors.MISFIT_SHARE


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
    if columns.knockouts:
        yield from _knockouts(summary, nodes, own)
        yield from _hits(summary, layout, free, own)
        return
    if (columns.batches.sizes >= ROWS_FOR_A_SPREAD).sum() > 1 and columns.exposure.any():
        yield (
            f"The batches hardly drift: by less than {_NOTABLE} of a variable's spread."
            if np.median(drift) < _NOTABLE
            else f"The batches may drift by about {np.median(drift):.2f} of a variable's spread. "
            "Shifts of that size are not taken for effects."
        )
    yield from _forcing(data, summary, nodes, own, soft)
    yield from _hits(summary, layout, free, own)
    noisy = (free[layout.noises] > _SURE) & (values[layout.noises] > _NOTABLE)
    if noisy.any():
        yield (
            f"The readings of {listed((own[v] for v in noisy.nonzero()[0]), MOST_NAMED)} seem "
            "noisy. What passes through such a variable is not taken for an edge around it."
        )
    if columns.units and columns.worth < _SURE:
        rows = columns.batches.starts[-1]
        worth = layout.moments.groups.rows.sum() + len(columns.batches.sizes)
        yield f"Rows of one unit are alike, so the {rows:,} rows count as about {worth:,.0f}."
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


def _knockouts(summary: Summary, nodes: Ints, names: list[str]) -> Iterator[str]:
    forced = summary.columns.batches.forced[summary.columns.variable[nodes]].any(axis=1)
    if len(still := np.flatnonzero(forced & ~summary.forcing.took[nodes].any(axis=1))):
        yield (
            f"Knocking out {listed((names[v] for v in still), MOST_NAMED)} did not clearly lower "
            "the transcript. What the guides moved still counts as the gene's effect."
        )


def _hits(summary: Summary, layout: Layout, free: Floats, names: list[str]) -> Iterator[str]:
    contrasts, direct = layout.moments.contrasts, []
    chances = np.where(layout.hits >= 0, free[layout.hits], 0)
    for c in np.flatnonzero(contrasts.batch >= 0)[::-1].tolist():
        given, own = summary.treatments[contrasts.batch[c]], chances[c]
        if given.treatment == OTHERS:
            continue
        hit = listed((names[v] for v in np.flatnonzero(own > _SURE)), MOST_NAMED)
        if given.untargeted and hit:
            yield f"{given.name} seems to hit {hit}."
        elif given.untargeted and own.max() > 1 - _SURE and own.sum() > _SURE:
            some = listed((names[v] for v in np.flatnonzero(own > 1 - _SURE)), MOST_NAMED, "or")
            yield f"{given.name} seems to hit something here, perhaps {some}."
        elif hit and not contrasts.elsewhere[c]:
            direct.append(f"{hit} under {given.treatment or given.title}")
    if direct:
        more = f"; and others in {len(direct) - MOST_NAMED} more" * (len(direct) > MOST_NAMED)
        yield (
            "These moved more than their likely causes explain, so a condition may hit them "
            f"directly: {'; '.join(direct[:MOST_NAMED])}{more}."
        )


def _forcing(
    data: Dataset, summary: Summary, nodes: Ints, names: list[str], soft: Floats
) -> Iterator[str]:
    """Whether a reading moved is for the responses to say. The model says what it made of that."""
    batches, forcing, kinds = summary.columns.batches, summary.forcing, dict[str, list[str]]()
    moved = seen_to_move(data, names)
    for name, node, softness in zip(names, nodes, soft, strict=True):
        forced = batches.forced[summary.columns.variable[node]] & (
            batches.sizes >= ROWS_FOR_A_SPREAD
        )
        if not forced.any():
            continue
        took = forcing.took[node, forced].any()
        if forcing.unshown[node, forced].any():
            kind = "{} did not read as its stated level, which was used in place of the readings"
        elif not moved[name]:
            kind = "{} did not clearly change, so check that it worked"
            kind += " (the edges assume that it did)" if took else ""
        elif not took:
            kind = "{} changed, but too little to test its edges"
        elif softness > _SURE:
            kind = "it only pushed {}, whose causes still act"
        else:
            kind = "it worked for {}"
        kinds.setdefault(kind, []).append(name)
    if kinds:
        parts = (kind.format(listed(those, MOST_NAMED)) for kind, those in kinds.items())
        yield f"Forcing: {'; '.join(parts)}."
