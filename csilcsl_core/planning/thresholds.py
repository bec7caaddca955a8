"""What the words of the advice and the findings mean, as probabilities and in nats."""

SURE = 0.9
"""A pair is settled once one of its cases is more probable than this."""
PROBABLE = 0.8
"""The share of a link's probability that orients it, and the chance at which a plan settles it."""
LIKELY = 0.5
POSSIBLE = 0.05

FEW = 10
"""Fewer rows or units than this understate their own spread, and nothing is rested on them."""

SETTLED_NATS = 0.15
"""With no more doubt than this about the target's edges, a study is settled."""
WORTHWHILE_NATS = 0.02
"""An experiment that is expected to remove less doubt is not worth running."""
