"""Which experiment to run next, and why."""
