"""Rows: how they are read and coded, and the conditions that they were measured under."""

from .coding.binning import DEFAULT_BINS
from .coding.interventions import looks_like_interventions
from .coding.numerals import number_text
from .coding.remarks import forcing_remarks
from .conditions import parse_condition
from .reading.tables import column_names
from .reading.workbooks import sheet_titles

__all__ = [
    "DEFAULT_BINS",
    "column_names",
    "forcing_remarks",
    "looks_like_interventions",
    "number_text",
    "parse_condition",
    "sheet_titles",
]
