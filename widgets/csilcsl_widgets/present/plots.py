"""Small plots as coordinates, which templates/findings.html draws as SVG with no script."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Plot = dict[str, Any]


def figure_text(value: float, precision: float | None = None) -> str:
    """A number to three figures, or to two figures of `precision`.

    >>> figure_text(1234.567), figure_text(-0.012345), figure_text(1000.1234, precision=0.5)
    ('1,235', '-0.0123', '1,000.12')
    """
    if not math.isfinite(value):
        return "?"
    unit = precision / 10 if precision and math.isfinite(precision) else abs(value) / 100
    decimals = -math.floor(math.log10(unit)) if unit else 0
    if decimals > 6 or abs(value) >= 1e9:
        return f"{value:.3g}"
    return f"{round(value, max(decimals, 0)) + 0.0:,.{max(decimals, 0)}f}"


@dataclass(frozen=True)
class Axis:
    """Maps values to the pixels from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float
    labels: tuple[str, ...] = ()
    """If given, the values are places among these."""
    is_log: bool = False

    @classmethod
    def around(
        cls, values: ArrayLike, start: float, end: float, *, may_be_log: bool = False
    ) -> "Axis":
        seen = np.asarray(values, np.float64)
        low, high = (seen.min(), seen.max()) if seen.size else (0.0, 1.0)
        # Skewed readings would crowd into a corner.
        is_log = may_be_log and 0 < 20 * low < high and np.median(seen) < (low + high) / 5
        low, high = np.log10([low, high]) if is_log else (low, high)
        room = 0.04 * (high - low) or 0.5
        return cls(low - room, high + room, start, end, is_log=bool(is_log))

    @classmethod
    def of_labels(cls, labels: tuple[str, ...], start: float, end: float) -> "Axis":
        return cls(-0.5, len(labels) - 0.5, start, end, labels)

    def pixels(self, values: ArrayLike) -> NDArray[np.float64]:
        values = np.log10(values) if self.is_log else np.asarray(values)
        shares = (values - self.low) / (self.high - self.low)
        return (self.start + shares * (self.end - self.start)).round(1)

    def ticks(self, most: int) -> list[tuple[float, str]]:
        """Up to about `most` round values, each as its pixel and its text."""
        if self.labels:
            every = -(-len(self.labels) // (most + 2))
            texts = [text if len(text) <= 8 else f"{text[:7]}…" for text in self.labels]
            return list(zip(self.pixels(range(len(texts))).tolist(), texts, strict=True))[::every]
        rough = (self.high - self.low) / most
        power = 10.0 ** math.floor(math.log10(rough))
        steps = [power * each for each in (1, 2, 5, 10)]
        # One tick alone gives no scale.
        telling = [s for s in steps if math.floor(self.high / s) > math.ceil(self.low / s)]
        step = next((s for s in telling if s >= rough), max(telling, default=power))
        step = max(step, 1) if self.is_log else step
        values = step * np.arange(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        values = 10**values if self.is_log else values
        texts = [f"{value + 0.0:,.7g}" for value in values]
        return list(zip(self.pixels(values).tolist(), texts, strict=True))


def frame(x: Axis, y: Axis, x_ticks: int, y_ticks: int) -> Plot:
    edges = {"left": x.start, "right": x.end, "bottom": y.start, "top": y.end}
    return edges | {"x_ticks": x.ticks(x_ticks), "y_ticks": y.ticks(y_ticks)}


def line(x: NDArray, y: NDArray) -> str:
    return "M" + "L".join(f"{a} {b}" for a, b in zip(x, y, strict=True))


def dots(x: NDArray, y: NDArray) -> str:
    """One path for all points, each a stroke of no length with a round cap."""
    return "".join(f"M{a} {b}h0" for a, b in zip(x, y, strict=True))
