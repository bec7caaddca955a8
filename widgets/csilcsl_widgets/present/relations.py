"""The related pairs under their headings, for the page, the report and the terminal alike."""

import pandas as pd

import csilcsl_core as cl
from csilcsl_core.findings import Pair, related_pairs

OTHERS = "Other edges"


def grouped_pairs(posterior: cl.Posterior) -> dict[str, list[Pair]]:
    """The target's causes and effects, even if there are none, and then any further groups."""
    target = posterior.nodes[0]
    causes, effects = f"Causes of {target}", f"Effects of {target}"
    by_sign = {
        "—": f"Linked to {target}, direction open",
        "↔": f"Linked to {target} by a hidden cause",
    }
    either = f"Linked to {target}, by an edge or a hidden cause"
    groups: dict[str, list[Pair]] = {
        title: [] for title in (causes, effects, *by_sign.values(), either, OTHERS)
    }
    for pair in related_pairs(posterior):
        if target not in (pair.cause, pair.effect):
            title = OTHERS
        elif pair.relation == "either":
            title = either
        else:
            title = by_sign.get(pair.sign, causes if pair.effect == target else effects)
        groups[title].append(pair)
    return {title: pairs for title, pairs in groups.items() if pairs or title in (causes, effects)}


def known_sizes(sizes: pd.DataFrame) -> pd.DataFrame:
    """The rows of `cl.effects` or `cl.effect_curves` that hold a figure."""
    return sizes[sizes.estimate.notna()]


def unknown_sizes(effects: pd.DataFrame) -> list[str]:
    """A sentence for each effect that a hidden cause keeps unknown, wholly or for some states."""
    sentences = []
    for (cause, effect), rows in effects.groupby(["cause", "effect"], sort=False):
        unknown = rows.estimate.isna()
        if unknown.any():
            states = (
                "" if unknown.all() else f" to {' or '.join(rows.cause_state[unknown].unique())}"
            )
            sentences.append(
                f"What forcing {cause}{states} does to {effect} is unknown: a hidden cause is in "
                "the way, so only that experiment can tell."
            )
    return sentences
