"""Networks with a known graph, which stand in for a laboratory."""
