"""Rows: how they are read and coded, and the conditions that they were measured under."""

from .coding.binning import DEFAULT_BINS
from .coding.intake import places_named
from .coding.interventions import UNKNOWN
from .coding.numerals import number_text
from .coding.proposals import sounds_like_a_control
from .coding.remarks import forcing_remarks
from .conditions import Condition, parse_condition
from .dataset import conditions_by_file, renames_of, roles_of, units_question, without_repeats
from .menu import checked_menu, condition_text, forces_text, from_cells, menu_text
from .reading.dialect import SEPARATORS, parse_header
from .reading.tables import Outline, Sheet, names_several, outline, sheet_titles, sheets_of
from .reading.workbooks import EVERY_SHEET
from .treatments import levels_given, meanings

__all__ = [
    "DEFAULT_BINS",
    "EVERY_SHEET",
    "SEPARATORS",
    "UNKNOWN",
    "Condition",
    "Outline",
    "Sheet",
    "checked_menu",
    "condition_text",
    "conditions_by_file",
    "forces_text",
    "forcing_remarks",
    "from_cells",
    "levels_given",
    "meanings",
    "menu_text",
    "names_several",
    "number_text",
    "outline",
    "parse_condition",
    "parse_header",
    "places_named",
    "renames_of",
    "roles_of",
    "sheet_titles",
    "sheets_of",
    "sounds_like_a_control",
    "units_question",
    "without_repeats",
]
