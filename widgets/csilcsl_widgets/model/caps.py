"""How much one visitor may ask of a shared server.

The server sets CSILCSL_CAPS, as in "rows=200000,seeds=50,local_set=14,rounds=30". A cap that it
does not name does not apply. `rows` counts all the rows of one study.
"""

import os
from collections.abc import Iterable, Mapping
from typing import Literal

import csilcsl_core as cl
from csilcsl_core.errors import unknown_name, whole_number

VARIABLE = "CSILCSL_CAPS"

Kind = Literal["rows", "seeds", "local_set", "rounds", "upload_mb"]

_WORDS = {
    "rows": "rows in a study",
    "seeds": "seeds",
    "local_set": "variables in the local set",
    "rounds": "rounds",
    "upload_mb": "MB of files at a time",
}

FOR_A_CLASS = {"rows": 100_000, "seeds": 100, "rounds": 50, "local_set": 18, "upload_mb": 20}


def parsed(text: str, usual: Mapping[str, int]) -> dict[str, int]:
    """The `usual` caps, changed as `text` says. "none" lifts one of them, or alone, all."""
    if text.strip() == "none":
        return {}
    limits = dict(usual)
    for entry in filter(str.strip, text.split(",")):
        kind, _, most = (part.strip() for part in entry.partition("="))
        if kind not in _WORDS:
            raise unknown_name("cap", kind, _WORDS)
        if most == "none":
            limits.pop(kind, None)
        else:
            number = int(most) if most.isdecimal() else most
            limits[kind] = whole_number(f"The cap {kind}", number, 1)
    return limits


def written(limits: Mapping[str, int]) -> str:
    return ",".join(f"{kind}={most}" for kind, most in limits.items())


def cap(kind: Kind) -> int | None:
    """The most that a visitor may have of `kind`, or None if there is no cap."""
    return parsed(os.environ.get(VARIABLE, ""), {}).get(kind)


def needs(settings: cl.Settings) -> dict[Kind, int]:
    """What a study takes when it is run to its end."""
    first_rows = settings.observed_rows + (settings.blanket_rows or 0)
    sizes = [each.rows or 0 for each in settings.experiments or ()]
    return {
        "local_set": settings.max_local,
        "rounds": settings.max_rounds,
        "rows": first_rows + max([settings.max_rounds * settings.batch_rows, *sizes]),
    }


def check(kind: Kind, wanted: int) -> None:
    """Refuse `wanted` if it is past the cap."""
    most = cap(kind)
    if most is not None and wanted > most:
        raise cl.InputError(
            f"This server allows each visitor {most:,} {_WORDS[kind]}, and that needs {wanted:,}. "
            "Ask for fewer, or run csilcsl on your own computer."
        )


def checked(settings: cl.Settings) -> cl.Settings:
    """`settings`, unless a study run to its end with them would pass a cap."""
    for kind, wanted in needs(settings).items():
        check(kind, wanted)
    return settings


def check_step(study: cl.Study, experiments: Iterable[cl.Experiment] = ()) -> None:
    """Refuse one more simulated round if it would pass a cap: Step works after a study is done."""
    check("rounds", len(study.rounds))
    usual = study.settings.batch_rows
    check("rows", len(study.data) + (sum(each.rows or usual for each in experiments) or usual))
