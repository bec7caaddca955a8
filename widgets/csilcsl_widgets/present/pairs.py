"""How each pair of a posterior is drawn. The rule is the core's, so tables agree with views."""

from csilcsl_core.findings.pairs import LIKELY, ORIENTED_SHARE, Pair, pairs_of

__all__ = ["LIKELY", "ORIENTED_SHARE", "Pair", "pairs_of"]
