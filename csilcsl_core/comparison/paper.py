"""The experiments of Zhou, Wang, Yao, Li and Zhang (2012), and the figures that they print."""

from collections.abc import Mapping
from dataclasses import dataclass

from csilcsl_core.study.settings import Settings

PAPER_STRATEGIES = ("nonsymmetric", "symmetric", "random", "passive")

# How ours differ from the paper's, and why. docs/paper.md has the measurements behind these.
NOTES = {
    "Table 1": (
        "Each of the paper's cells is a single run, and it does not say which variables were "
        "forced; here the forced rows are spread evenly over the local set. Its first row and "
        "column stay above 6.3, which is worse than the prior with no rows at all, so they "
        "cannot be what this posterior learns from 500. Its mixed cells are mostly lower than "
        "ours, as other experiments or one lucky sample could make them."
    ),
    "Table 2": (
        "Ours are lower throughout. The paper does not give its forced variables, which may be "
        "why its error levels off near 3: forcing only one leaf leaves about that much. In both "
        "of our tables forced rows teach more than as many observed ones. The paper's Table 2 "
        "agrees, although its text says the opposite."
    ),
    "Figure 5": (
        'The paper\'s "node 13" and "node 14" cannot be identified, so this repeats its design on '
        "named variables, and only the shape compares. It prints three values (one for 60 and 40 "
        "rows, read here as 160 and 40) and finds 140 observed with 60 forced the best. Over many "
        "seeds the first forced rows bring most of the gain, and differences as small as the "
        "paper's are within the noise of one run."
    ),
    "Figures 6 and 7": (
        "The paper draws single runs and prints no values. Its main claims hold on average: "
        "nonsymmetric entropy ends lowest, and on Alarm random choice beats symmetric entropy. "
        "Observing is not always the worst: on VENTLUNG it beats symmetric entropy. And entropy 0 "
        "means sure, not right: on TPR the L1 error stays near 2, since the blanket is chosen "
        "once and a cause left outside shows up as a false edge inside."
    ),
}


@dataclass(frozen=True)
class PaperFigure:
    """Structure entropy by round for four strategies, as in Figures 6 and 7."""

    name: str
    network: str
    target: str
    title: str
    arms: tuple[str, ...] = PAPER_STRATEGIES
    measure: str = "entropy"

    @property
    def settings(self) -> Settings:
        return Settings.paper()


PAPER_FIGURES = (
    PaperFigure("Figure 6", "asia", "either", "Asia, target either"),
    PaperFigure("Figure 7a", "alarm", "VENTLUNG", "Alarm, target VENTLUNG"),
    PaperFigure("Figure 7b", "alarm", "TPR", "Alarm, target TPR"),
)


@dataclass(frozen=True)
class PaperTable:
    """L1 error for each mix of `TABLE_ROWS` observed (down) and forced (across)."""

    name: str
    network: str
    target: str | None
    """None: the local set is the whole network."""
    title: str
    printed: tuple[tuple[float | None, ...], ...]


TABLE_ROWS = (0, 50, 100, 300, 500)
PAPER_TABLES = (
    PaperTable(
        "Table 1",
        "cancer",
        None,
        "Cancer, all five variables",
        (
            (None, 6.8928, 6.8199, 6.7022, 6.6785),
            (6.8841, 2.6171, 0.6443, 0.5533, 0.1912),
            (6.5235, 0.5718, 0.4642, 0.4368, 0.1433),
            (6.4811, 0.4569, 0.4093, 0.3976, 0.1346),
            (6.3412, 0.4364, 0.3966, 0.1942, 0.1279),
        ),
    ),
    PaperTable(
        "Table 2",
        "asia",
        "either",
        "Asia, target either",
        (
            (None, 8.392, 6.8982, 4.1207, 3.7416),
            (8.5404, 6.1326, 6.0657, 3.4509, 3.190),
            (8.2920, 6.0287, 5.0915, 3.4125, 3.0687),
            (7.8273, 5.7754, 5.0109, 3.2188, 3.048),
            (7.5451, 5.3515, 4.150, 3.0595, 3.0353),
        ),
    ),
)


@dataclass(frozen=True)
class PaperSplit:
    """L1 error when a fixed number of rows is split between observing and one experiment."""

    name: str
    network: str
    target: str
    forced: str
    title: str
    rows: int
    step: int
    printed: Mapping[int, float]
    """The paper's errors, by the number of forced rows."""


# The paper's "node 13" and "node 14" cannot be identified, so this takes its first Alarm target
# and one of its parents. Its text gives 0.1776 for "60_40", read here as 160_40 to make 200.
PAPER_SPLIT = PaperSplit(
    "Figure 5",
    "alarm",
    "VENTLUNG",
    "VENTTUBE",
    "Alarm, target VENTLUNG, with VENTTUBE forced",
    rows=200,
    step=20,
    printed={40: 0.1776, 60: 0.1584, 80: 0.2076},
)
