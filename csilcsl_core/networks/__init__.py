"""Networks with a known graph, which stand in for a laboratory."""

from .hidden import visible_blanket, visible_graph

__all__ = ["visible_blanket", "visible_graph"]
