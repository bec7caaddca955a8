"""Untreated rows beside the treated ones, where drift between batches could hide the answer."""

from collections.abc import Sequence

from csilcsl_core.data.experiment import Experiment

from .evidence import Evidence


def controls_for(evidence: Evidence, chosen: Sequence[Experiment]) -> int:
    """How many untreated rows these experiments lack: as many as one of them has, or none.

    Readings of real values drift from one batch to the next. Only rows of the same batch can then
    show that a shift came from a treatment.
    """
    data = evidence.data
    measured = data.real[[*map(data.index, evidence.posterior.nodes)]].any()
    if not measured or not chosen or not all(each.do for each in chosen):
        return 0
    return round(sum(each.rows or evidence.batch_rows for each in chosen) / len(chosen))
