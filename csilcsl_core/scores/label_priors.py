"""The priors of hidden causes, feedback, batch effects and failed forcing, for tables of labels."""

PROXY = 0.13
"""A parent is no cause, and only shares a hidden one with its child. This is over a tenth, so that
no edge passes 0.9 before something has tested it."""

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
larger prior would explain away the effect of a setting that is constant within each batch."""

ODD_FORCING = 0.02
"""A forcing that names no state fails, and the same that it favours some states. It is meant to
draw them evenly, and mostly does."""
