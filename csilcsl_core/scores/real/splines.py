"""Natural cubic splines: smooth curves that go on as straight lines beyond their knots.

Beside them stand two measures of a fit that the choices of scales and of shapes share.
"""

import math

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.scores.components import Floats

from .batches import quantiles

KNOTS = [0.02, 0.22, 0.5, 0.78, 0.98]


def knots_of(x: Floats) -> Floats:
    """For variables with a spread of about 1. Equal values still give distinct knots."""
    return quantiles(x, KNOTS) + 1e-3 * np.arange(len(KNOTS))[:, None, None]


def splines(x: Floats, knots: Floats) -> Floats:
    """As [variable, spline, row]. The first is the variable itself."""
    beyond = np.maximum(x - knots, 0)
    cubes = beyond * beyond * beyond
    pieces = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1])
    return np.stack([x, *(pieces[:-1] - pieces[-1])], axis=1)


def whitening(centred: Floats) -> Floats:
    """The matrix that takes from each row its part in the earlier ones, and scales it to 1."""
    wide = centred.astype(np.float64, copy=False)
    gram = wide @ wide.swapaxes(-1, -2) / wide.shape[-1]
    return np.linalg.inv(np.linalg.cholesky(gram + 1e-5 * np.eye(gram.shape[-1])))


def entropy(errors: NDArray[np.floating]) -> Floats:
    """Along the last axis, up to a constant, from the gaps between sorted values (Vasicek 1976)."""
    ordered, window = np.sort(errors), 1 + math.isqrt(errors.shape[-1]) // 3
    return np.log(ordered[..., window:] - ordered[..., :-window] + 1e-4).mean(axis=-1)
