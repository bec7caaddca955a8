"""Numbers of any size, with arithmetic that vectorises.

Weights of graphs differ by factors like e^100000, far past the range of a float, and adding in
logs costs an exp and a log each time. A wide number is a pair of floats (m, e) that stands for
m × 2^e, with e whole; zero is (0, -inf). A sum keeps the larger exponent and shifts the other
term, which takes only a few bit operations.

Mantissas start between 1 and 2 and are never brought back. So an exponent is always that of the
largest product in a sum, and a mantissa is at most 2ⁿ times the number of products: below 2^700
for 24 variables. A term is lost only when it lies 2^1022 below the largest.

An array of wide numbers has the shape [2, length]: mantissas, then exponents.
"""

import math

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.support.kernels import kernel

# Past this, sums of exponents would no longer be whole numbers.
_LOWEST_LOG = -1e14


def from_logs(logs: NDArray[np.float64]) -> NDArray[np.float64]:
    """exp(logs) as wide numbers. Logs below -1e14 give zero."""
    some = logs > _LOWEST_LOG
    binary = np.where(some, logs, 0.0) / math.log(2)
    exponents = np.floor(binary)
    return np.array([np.exp2(binary - exponents) * some, np.where(some, exponents, -np.inf)])


@kernel
def power_of_two(exponent: float) -> float:
    """2^exponent for a whole exponent up to 1023; 0 below -1022 and for NaN (-inf minus -inf)."""
    exponent = exponent if exponent > -1023.0 else -1023.0
    # Adding 2^52 leaves the biased exponent in the lowest bits, to be shifted into its field.
    bits = np.float64(exponent + (2.0**52 + 1023.0)).view(np.int64)
    return np.int64(bits << 52).view(np.float64)


@kernel
def add(m: float, e: float, other_m: float, other_e: float) -> tuple[float, float]:
    """The sum of two wide numbers."""
    top = e if e > other_e else other_e
    return m * power_of_two(e - top) + other_m * power_of_two(other_e - top), top
