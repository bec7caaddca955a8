"""What a study says to a researcher: effect sizes, trust, and a grade against a reference."""

from csilcsl_core.planning.thresholds import LIKELY

from .assumptions import assumptions_of
from .exports import as_csv, as_dot, as_graphml, likely_graph, study_graph, xml_bytes
from .following import Following, how_it_follows
from .latest import latest_posterior
from .pairs import Pair, likely_loops, likely_pairs, pairs_of, related_pairs
from .reference import GRADES, Reference
from .responses import RESPONSE_COLUMNS, response_details, response_points
from .screens import regulators_outside
from .track_record import failures_in_words

__all__ = [
    "GRADES",
    "LIKELY",
    "RESPONSE_COLUMNS",
    "Following",
    "Pair",
    "Reference",
    "as_csv",
    "as_dot",
    "as_graphml",
    "assumptions_of",
    "failures_in_words",
    "how_it_follows",
    "latest_posterior",
    "likely_graph",
    "likely_loops",
    "likely_pairs",
    "pairs_of",
    "regulators_outside",
    "related_pairs",
    "response_details",
    "response_points",
    "study_graph",
    "xml_bytes",
]
