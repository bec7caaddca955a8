"""Networks with a known graph, which stand in for a laboratory."""

from .faults import possible_faults
from .hidden import visible_blanket, visible_graph
from .linear import LinearNetwork

__all__ = ["LinearNetwork", "possible_faults", "visible_blanket", "visible_graph"]
