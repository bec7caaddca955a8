"""The score for real values, beside labels. `score.py` tells how its parts fit together."""

from .score import Auto

__all__ = ["Auto"]
