"""Every prior of the model, with its reason. docs/model.md gives the equations.

Sizes are in spreads: standard deviations of a variable within a batch.
"""

# The graph

NEIGHBOURS = 2.5
"""A variable's expected number of direct causes and effects, as in the published networks."""
HIDDEN_CAUSE = 0.17
"""A hidden cause's odds against an arrow's. An arrow that nothing tested stays at 1 / 1.17."""
SAME_HIDDEN_CAUSE = 0.3
"""The odds that two variables share a hidden cause, if each shares one with a third."""
SIBLINGS = 4.0
"""Each measured cause that two variables share makes a hidden one this many times likelier."""
FEEDBACK = 0.2
"""What each tangle of loops costs beyond its arrows: most pairs of arrows close none."""


# Mechanisms

EFFECT = 0.3
"""The usual size of a partial correlation. Its prior is worth 1 / 0.3² rows."""
WIDEST = 2.0
"""Where the rows cannot tell a slope or a variance, its standard deviation."""
ELASTICITY = 0.6
"""The same for a slope into a transcript, which seldom changes by a larger share than its regulator
does. Without it, a gene that is nearly all counting noise could stand for any hidden cause."""
NOISY_READING = 0.2
"""The share of readings that are noisy. One instrument takes most, so the share is learned."""
MIRROR = 0.6
"""The share of those that only mirror a hidden variable, as most proxies do. It is learned too."""
OTHER_SCALE = 0.01
"""The nats per row that another scale must gain: people measure on sensible scales."""

# Experiments

SHIFT = 1.5
"""How far forcing, a side effect or a setting usually moves a variable."""
SOFT_FORCING = 0.2
"""The share of forced variables that still feel their causes. It is learned too."""
SIDE_EFFECTS = 0.4
"""How many other variables an experiment hits directly, on average, and of how many it changes the
noise. Both are learned too."""
ODD_BATCH = 0.1
"""The same for a batch that forces no variable of the system, but may have had a mishap."""
FAR = 4.0
"""So far from where a cause was observed, its slope there tells its effect only half the time."""
HABIT = 2.0
"""How many cases each learned share is worth, before a laboratory shows its own habits."""

# Batches

NO_DRIFT = 0.6
"""The chance that batches do not drift at all, as when they were run side by side."""
DRIFT = 0.12
"""Otherwise the median of the drift: a small part of a spread, in a laboratory in control."""
DRIFT_RANGE = 0.8
"""The standard deviation of its logarithm. That of one variable's beside the others' is half."""
OWN_DRIFT = 0.02
"""The chance that a variable's drift owes nothing to the others', as with a failing sensor."""
OWN_DRIFT_RANGE = 1.3
"""The standard deviation of the logarithm of such a drift, about which little can be said."""
RESPONDS = 0.3
"""The share of variables that an experiment moves, by any path."""
RESPONDS_UNFORCED = 0.03
"""The same for a batch that forces nothing."""

# Misfit

MISFIT_ROWS = 5000
"""No model fits real correlations more closely than this many rows would measure them."""
MISFIT_SHARE = 0.1
"""A straight line foretells a shift or a change of spread to within this share of its size."""

# Labels

JEFFREYS = 0.5
"""The imaginary rows of each state, where nothing is known of a law (Jeffreys's prior)."""
SECOND_LINK = 0.03
"""An edge has a second link beside it: a hidden cause, or an edge back. Each takes a coincidence,
and so is rarer than a hidden cause alone."""
OWN_TABLE = 0.1
"""Forcing a proxy changes what the child's other parents tell. That takes a path from the proxy to
one of them, which few families have."""
UNSEEN = 0.05
"""A real dependence is too weak to show in the rows. So an independence counts 20 to 1 at most."""
BATCH_EFFECT = 0.001
"""A variable's table differs from batch to batch. Drift that matters shows by tens of nats, and a
larger prior would explain away the effect of a setting that is constant within each batch.
It is also the chance that the arms of one file drift, when a response is tested."""
ODD_FORCING = 0.02
"""A forcing that names no state fails, and the same that it favours some states. It is meant to
draw them evenly, and mostly does."""
