"""Which experiment to run next, and why."""

from .strategies import find_strategy

__all__ = ["find_strategy"]
