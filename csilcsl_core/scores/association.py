"""How closely coded columns go together: the measure that screens a wide table by default."""

from collections.abc import Callable

import numpy as np

from csilcsl_core.data.dataset import Dataset

from .components import Floats
from .g2 import excess_g2

_MOST_ROWS = 20_000


def excess_information(data: Dataset) -> Callable[[int], Floats]:
    """From a column to its G² per row with every column, beyond what chance gives."""
    codes = data.codes
    if len(data) > _MOST_ROWS:
        codes = codes.take(np.linspace(0, len(data) - 1, _MOST_ROWS).astype(int), axis=1)
    return lambda column: excess_g2(codes, data.cardinalities, column) / (codes.shape[1] + 1)
