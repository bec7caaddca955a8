"""What the method takes for granted. Every front end shows it beside a user's results."""

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.study.settings import Settings


def _paragraph(settings: Settings, on_values: bool) -> str:
    hidden = (
        "Hidden causes leave a trace: two variables may share one, but only experiments tell it "
        "from an edge, and a faint one is missed."
        if settings.hidden_causes
        else "No hidden common causes: whatever drives two of the variables was measured too."
    )
    loops = (
        "Loops have settled: variables may feed back on each other, but each row is at rest, and "
        "only experiments show a loop."
        if settings.feedback
        else "No cycles: nothing feeds back on its own causes."
    )
    forcing = (
        "Faults are modest: batches may drift, and forcing may be partial or hit other variables, "
        "but each relation keeps its shape from batch to batch."
        if on_values
        else "Perfect interventions: forcing a variable sets it, whatever its causes do, and "
        "touches nothing else."
    )
    return (
        f"Every probability here assumes three things. {hidden} {loops} {forcing} "
        "Where one of these fails, an edge can be certain and still be wrong."
    )


ASSUMPTIONS = _paragraph(Settings(), on_values=False)
"""What `Settings()` assumes of labels, as a paragraph to print in a report of your own.

Examples
--------
>>> ASSUMPTIONS.split(". ")[0]
'Every probability here assumes three things'
"""


def assumptions_of(settings: Settings, data: Dataset) -> str:
    """The same paragraph for these settings and rows."""
    return _paragraph(settings, settings._reads_values(data))
