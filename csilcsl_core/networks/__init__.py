"""Networks with a known graph, which stand in for a laboratory."""

from .faults import possible_faults
from .hidden import visible_blanket, visible_graph

__all__ = ["possible_faults", "visible_blanket", "visible_graph"]
