"""Whether one variable follows another when that is observed, and when it is forced."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.screens.survey import part_of

from .dependence import PlainTests
from .responses import response_details

# A forcing that moves the cause by this many times its spread should move its effects' means.
SHIFTED = 0.5
# If the effect ignores the cause's own variation, only a response this large speaks for the edge.
LARGE_SPREADS, LARGE_FOLD = 3.0, 5.0


class Following(NamedTuple):
    """Tests of the pair alone, so an indirect effect counts too."""

    observed_p: float
    forced_p: float
    """Of their dependence within the conditions that force the cause."""
    response_p: float
    """Of the effect's shift in those conditions, against drift."""
    shifted: bool
    forced_rows: int


def how_it_follows(data: Dataset, cause: str, effect: str) -> Following:
    forced, fixed = data.forced_mask([data.index(cause), data.index(effect)])
    observed_p, forced_p = (
        PlainTests(part_of(data, rows & ~fixed)).test(cause, effect).p_value
        for rows in (~forced, forced)
    )
    if not forced.any():
        return Following(observed_p, forced_p, 1.0, False, 0)
    details = response_details(data, (cause, effect))
    setting = details[(details.variable == cause) & details.is_forced]
    response_p = response_under(details, effect, setting.number)[0]
    shifted = bool((setting["size"].abs() > SHIFTED).any())
    return Following(observed_p, forced_p, response_p, shifted, int((forced & ~fixed).sum()))


def response_under(details: pd.DataFrame, effect: str, numbers: pd.Series) -> tuple[float, bool]:
    """Simes's p-value that `effect` moved in any of these conditions, and whether by much."""
    own = details[(details.variable == effect) & details.number.isin(numbers) & ~details.is_forced]
    p_values = np.sort(own.p_value.dropna())
    p_values *= len(p_values) / np.arange(1, len(p_values) + 1)
    is_large = (own["size"].abs() >= LARGE_SPREADS) | (own.fold >= LARGE_FOLD)
    return float(p_values.min(initial=1)), any(is_large | (own.fold <= 1 / LARGE_FOLD))
