"""Counts and lists, as the notes write them."""

from collections.abc import Iterable

MOST_NAMED = 4  # in a note on a round


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[str], most: int = 12, joiner: str = "and") -> str:
    """
    >>> listed("abc"), listed("abcd", most=2)
    ('a, b and c', 'a, b and 2 more')
    """
    words = list(items)
    if len(words) > most + 1:
        words[most:] = [f"{len(words) - most:,} more"]
    return f" {joiner} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def quoted(items: Iterable[str], most: int = 12) -> str:
    return listed(map(repr, items), most)
