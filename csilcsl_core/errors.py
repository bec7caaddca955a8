"""The one error that a user's mistake raises, and the checks that most entry points share."""

import difflib
import math
from collections.abc import Iterable
from numbers import Integral, Real


class InputError(ValueError):
    """A mistake in what the user gave. It is a `ValueError`.

    Parameters
    ----------
    message : str
        Names the cause and the way out, in words fit to show to the user.
    plain : str, optional
        The same for a reader who writes no code, where `message` names an argument or a function.

    Attributes
    ----------
    args : tuple of str
        The message alone, which `str(error)` gives too.
    plain : str
        The message to show beside a form: it calls each field by its label.

    Examples
    --------
    >>> import csilcsl_core as cl
    >>> try:
    ...     cl.load_network("alram")
    ... except cl.InputError as error:
    ...     print(error)
    Unknown network 'alram'. Did you mean 'alarm'?
    """

    def __init__(self, message: str, plain: str | None = None) -> None:
        super().__init__(message)
        self.plain = plain or message


def unknown_name(kind: str, name: object, known: Iterable[str], where: str = "") -> InputError:
    """The error for a name that is not among `known`, suggesting the nearest one.

    >>> print(unknown_name("network", "alram", ["asia", "alarm"]))
    Unknown network 'alram'. Did you mean 'alarm'?
    """
    names = list(known)
    by_folded = {candidate.casefold(): candidate for candidate in names}
    nearest = difflib.get_close_matches(str(name).casefold(), by_folded, n=1, cutoff=0.5)
    if nearest:
        way_out = f"Did you mean {by_folded[nearest[0]]!r}?"
    else:
        more = f" and {len(names) - 15} more" if len(names) > 15 else ""
        way_out = f"Choose from {', '.join(names[:15])}{more}."
    place = f" {where}" if where else ""
    return InputError(f"Unknown {kind} {name!r}{place}. {way_out}")


def whole_number(name: str, value: object, lowest: int, highest: float = math.inf) -> int:
    """`value` as an int, or an error that states the allowed range."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if lowest <= number <= highest:
            return number
    span = f"of {lowest:,} or more" if highest == math.inf else f"from {lowest:,} to {highest:,}"
    raise _refusal(f"{name} must be a whole number {span}", value)


def real_number(name: str, value: object, lowest: float, highest: float) -> float:
    """`value` as a float, or an error that states the allowed range."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if lowest <= number <= highest:
            return number
    raise _refusal(f"{name} must be a number from {lowest:g} to {highest:g}", value)


def _refusal(rule: str, value: object) -> InputError:
    plain = f"{rule}, and cannot be left empty." if value is None else None
    return InputError(f"{rule}, not {value!r}.", plain)
