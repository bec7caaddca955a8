"""A simulated laboratory's faults and hidden variables, in words."""

import csilcsl_core as cl

FAULT_WORDS = {
    "bent": ("Bent relations", "Effects level off, noise has heavy tails, readings are skewed."),
    "soft": ("Soft forcing", "A forced variable is only pushed, and still feels its causes."),
    "drift": ("Drift", "Each batch shifts every reading a little. The system does not feel it."),
    "side_effects": ("Side effects", "Forcing one variable also lowers two others."),
}
"""Each fault's title, and what it does."""


def circumstances(network: cl.Network, settings: cl.Settings) -> str:
    """What is wrong with the laboratory, or nothing if it is sound and all is measured."""
    faults = ", ".join(FAULT_WORDS[fault][0].lower() for fault in settings.faults)
    hidden = ", ".join(dict.fromkeys([*network.hidden, *settings.hide]))
    return " ".join(
        filter(None, [faults and f"Faults: {faults}.", hidden and f"Hidden: {hidden}."])
    )
