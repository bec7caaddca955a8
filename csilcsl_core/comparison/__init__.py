"""Many studies side by side, and the paper's own experiments."""

from .comparison import compare, finished_studies, run_plan
from .means import MEASURES, mean_curves
from .paper import PAPER_FIGURES, PAPER_SPLIT, PAPER_TABLES, PaperFigure
from .plan import CIRCUMSTANCES, DEFAULT_SEEDS, Plan, method_arms
from .reproduction import FIGURE_SEEDS, TABLE_SEEDS, Reproduction, reproduce

__all__ = [
    "CIRCUMSTANCES",
    "DEFAULT_SEEDS",
    "FIGURE_SEEDS",
    "MEASURES",
    "PAPER_FIGURES",
    "PAPER_SPLIT",
    "PAPER_TABLES",
    "TABLE_SEEDS",
    "PaperFigure",
    "Plan",
    "Reproduction",
    "compare",
    "finished_studies",
    "mean_curves",
    "method_arms",
    "reproduce",
    "run_plan",
]
