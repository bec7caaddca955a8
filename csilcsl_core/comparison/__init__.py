"""Many studies side by side, and the paper's own experiments."""

from .comparison import compare, finished_studies
from .means import MEASURES, mean_curves
from .paper import PAPER_FIGURES, PaperFigure
from .plan import Plan, method_arms
from .reproduction import reproduce

__all__ = [
    "MEASURES",
    "PAPER_FIGURES",
    "PaperFigure",
    "Plan",
    "compare",
    "finished_studies",
    "mean_curves",
    "method_arms",
    "reproduce",
]
