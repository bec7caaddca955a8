"""The upper tail of the χ² law, in a form that other kernels can call.

With h = statistic / 2 and t(a) = hᵃ e⁻ʰ / Γ(a + 1), integrating by parts gives both tails:

    lower = t(df/2) + t(df/2 + 1) + ...
    upper = t(df/2 − 1) + t(df/2 − 2) + ...      down to t(0), or to t(1/2) + erfc(√h)

The terms peak near a = h, so one of the two sums starts at its largest term and falls quickly.
"""

import math

from csilcsl_core.support.kernels import kernel


@kernel
def upper_tail(statistic: float, df: int) -> float:
    """P(χ² ≥ statistic), which is taken as 1 with no degrees of freedom."""
    if df == 0 or statistic <= 0:
        return 1.0
    h, a = statistic / 2, df / 2
    total = 0.0
    if h < a:
        term = math.exp(a * math.log(h) - h - math.lgamma(a + 1))
        while term > 1e-17 * total:
            total += term
            a += 1
            term *= h / a
        return 1 - total
    term = math.exp((a - 1) * math.log(h) - h - math.lgamma(a))
    while a >= 1 and term > 1e-17 * total:
        total += term
        a -= 1
        term *= a / h
    return total + math.erfc(math.sqrt(h)) if df % 2 else total
