"""What the method takes for granted. Every front end shows it beside a user's results."""

import re

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.study.settings import Settings

ASSUMPTIONS = (
    "Every probability here assumes three things. No hidden common causes: whatever drives two "
    "of the variables was measured too. No cycles: nothing feeds back on its own causes. Perfect "
    "interventions: forcing a variable sets it, whatever its causes do, and touches nothing else. "
    "Where one of these fails, an edge can be certain and still be wrong."
)
"""The method's assumptions as one paragraph, to print beside results in a report of your own.

Examples
--------
>>> import csilcsl_core as cl
>>> cl.ASSUMPTIONS.split(". ")[0]
'Every probability here assumes three things'
"""

_WITH_HIDDEN_CAUSES = (
    "Hidden causes leave a trace: two variables may share one, but only experiments tell it from "
    "an edge, and a faint one is missed. "
)
_ON_REAL_VALUES = (
    "Faults are modest: batches may drift, and forcing may be partial or hit other variables, but "
    "each relation keeps its shape from batch to batch. "
)


def reads_values(settings: Settings, data: Dataset) -> bool:
    """Whether the score takes these rows' numbers as they were read, and not their bins."""
    return settings.score == "auto" and bool(data.real.any())


def assumptions_of(settings: Settings, data: Dataset) -> str:
    """`ASSUMPTIONS`, with weaker ones in place of those that this study does without."""
    text = ASSUMPTIONS
    if settings.hidden_causes:
        text = re.sub(r"No hidden common causes: [^.]*\. ", _WITH_HIDDEN_CAUSES, text)
    if reads_values(settings, data):
        text = re.sub(r"Perfect interventions: [^.]*\. ", _ON_REAL_VALUES, text)
    return text
