"""The G² test, and the Markov blanket of a variable."""

from collections.abc import Callable
from functools import lru_cache, partial
from weakref import WeakKeyDictionary

import numpy as np

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.errors import InputError, real_number

from .g2 import G2Result, g2_test, require_dataset
from .hiton import Search, hiton_mb, parents_and_children
from .scan import G2Tests
from .trace import Blanket, Event, Step

__all__ = ["Blanket", "Event", "G2Result", "Step", "g2_test", "markov_blanket"]

# Nearby targets need the same searches, so they are kept for as long as the data lives.
_kept: WeakKeyDictionary[Dataset, tuple[G2Tests, Callable[..., Search]]] = WeakKeyDictionary()
_MAX_KEPT_STEPS = 250_000


def markov_blanket(
    data: Dataset, target: str, alpha: float = 0.05, symmetric: bool = True
) -> Blanket:
    """Learn the Markov blanket of a variable by HITON-MB.

    The blanket is the variable's parents, its children, and the children's other parents. Once
    these are known, no other variable tells anything more about it.

    Parameters
    ----------
    data : Dataset
        The rows to test.
    target : str
        The variable whose blanket is wanted.
    alpha : float, default 0.05
        The level of each G² test.
    symmetric : bool, default True
        Whether two variables are neighbours only if each is found from the other.

    Returns
    -------
    Blanket
        Its `members` are its `neighbours` (parents and children) and its `spouses`. `trace`
        lists each decision, with the test that made it.

    Examples
    --------
    >>> import csilcsl_core as cl
    >>> blanket = cl.markov_blanket(cl.load_network("earthquake").sample(50_000), "Burglary")
    >>> blanket.neighbours, blanket.spouses
    (('Alarm',), ('Earthquake',))
    """
    require_dataset(data)
    data.index(target)
    alpha = real_number("alpha", alpha, 0, 1)
    if not isinstance(symmetric, bool | np.bool_):
        raise InputError(f"symmetric must be True or False, not {symmetric!r}.")
    if data not in _kept:
        tests = G2Tests(data)
        remember = lru_cache(_MAX_KEPT_STEPS // len(data.variables))
        _kept[data] = tests, remember(partial(parents_and_children, tests))
    tests, search = _kept[data]
    return hiton_mb(tests, partial(search, alpha=alpha), target, alpha, symmetric)
