"""Where the search spends its effort. These set no belief: the priors are in `model/priors.py`."""

LIKELY = 0.2
"""An edge this probable is taken as a working guess."""
POSSIBLE = 0.08
"""A family this probable has its neighbours scored, and such a neighbour is made room for."""
SELDOM = 0.01
"""One less probable is not worth a second look."""
WINDOW = 3.0
"""The nats that a change may lose and still be tried: 20 to 1 (Madigan and Raftery 1994)."""
CHAINS = 8
"""Enough that they seldom all miss one way of explaining the rows."""
USUAL_SIZE, DOUBTFUL_SIZE = 9, 12
"""How many variables matter to one variable: most blankets fit the first, with room to spare."""
