"""The observable state, its jobs, links and caps. Nothing here draws."""
