"""The loop of learning and experimenting, with its settings and its records."""
