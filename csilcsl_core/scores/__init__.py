"""Scores of families: a child with one set of parents."""

from .bdeu import bdeu_families
from .counting import complete_rows
from .families import Families

__all__ = ["Families", "bdeu_families", "complete_rows"]
