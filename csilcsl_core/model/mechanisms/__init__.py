"""One mechanism for each kind of column. It ties a column's readings to a node of the system."""

from typing import Protocol

from csilcsl_core.model.batches import Floats


class Mechanism(Protocol):
    def scores(self, values: Floats) -> Floats:
        """The readings as the numbers that enter the linear equations."""
        ...

    def bends(self, values: Floats) -> Floats:
        """As [term, row]: the further terms through which the column may act."""
        ...

    def readings(self, scores: Floats) -> Floats:
        """`scores` undone, which turns a draw from the system into a draw of the column."""
        ...
