"""Which spellings are one state."""

import difflib
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from .binning import height
from .numerals import NARROW, number


def merged(counts: Mapping[str, int], known: Sequence[str]) -> dict[str, str]:
    """The state of each label: a known one where it fits, else the commonest spelling.

    Case is ignored, unless it is all that tells the states apart.

    >>> merged({"Yes": 5, "YES": 1, "No": 4}, ())["YES"], merged({"AA": 5, "Aa": 1}, ())["Aa"]
    ('Yes', 'Aa')
    """
    groups: dict[object, list[str]] = defaultdict(list)
    for label in dict.fromkeys([*known, *sorted(counts, key=lambda x: (-counts[x], len(x), x))]):
        groups[_key(label)].append(label)
    states, settled = {}, set(known)
    for key, spellings in groups.items():
        apart = len(settled.intersection(spellings)) > 1
        if isinstance(key, str):
            apart = apart or len(groups) == 1 or _is_genotype(key)
        states.update({label: label if apart else spellings[0] for label in spellings})
    return {label: states[label] for label in counts}


def in_order(labels: Collection[str]) -> list[str]:
    """Numbers by value, the names of bins from low to high, and other labels by alphabet."""
    if all(height(label) is not None for label in labels):
        return sorted(labels, key=lambda label: (height(label), label))
    if all(isinstance(_key(label), float) for label in labels):
        return sorted(labels, key=number)
    return sorted(labels)


def likely_slips(counts: Mapping[str, int]) -> list[str]:
    """Labels that occur once in many rows, as a word among numbers or nearly like a common one."""
    rare = [label for label, count in counts.items() if count == 1]
    common = [label for label, count in counts.items() if count >= 5]
    if len(rare) > 5 or sum(counts.values()) < 30 or not common:
        return []
    words = [label for label in rare if isinstance(_key(label), str)]
    if all(isinstance(_key(label), float) for label in common):
        return words
    # Digits are what tells level1 from level2.
    return [
        word
        for word in words
        if not word[-1:].isdigit() and difflib.get_close_matches(word[:50], common[:50], 1, 0.65)
    ]


def _key(label: str) -> float | str:
    value = number(label)
    # Past 15 digits, two codes can share one float.
    if value == value and len(label) < 16:
        return value
    return " ".join(label.translate(NARROW).casefold().split())


def _is_genotype(folded: str) -> bool:
    return bool(re.fullmatch(r"(?:([a-z])/?\1)+", folded))
