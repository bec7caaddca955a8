"""What the page may start a study from: the two methods, and the bundled networks."""

from collections.abc import Callable
from typing import Any

import csilcsl_core as cl
from csilcsl_core.errors import unknown_name

METHODS: dict[str, Callable[[], cl.Settings]] = {
    "paper": cl.Settings.paper,
    "adaptive": cl.Settings,
}


def method_of(settings: cl.Settings) -> str:
    return "adaptive" if settings.neighbourhood == "adaptive" else "paper"


def method_settings(method: str) -> cl.Settings:
    if method not in METHODS:
        raise unknown_name("method", method, METHODS)
    return METHODS[method]()


def switched(settings: cl.Settings, method: str) -> cl.Settings:
    """The settings of `method`, keeping the seed and what the user knows about the variables."""
    return method_settings(method).replace(seed=settings.seed, **_naming_variables(settings))


def without_names(settings: cl.Settings) -> cl.Settings:
    """`settings` fit for another network: those that name variables are cleared."""
    return settings.replace(**_naming_variables(cl.Settings()))


def bundled(name: str) -> tuple[cl.Network, str]:
    """A bundled network and its usual target. A page must not be able to open a path."""
    targets = {entry.name: entry.target for entry in cl.bundled_networks()}
    if name.casefold() not in targets:
        raise unknown_name("network", name, targets)
    return cl.load_network(name), targets[name.casefold()]


def is_bundled(network: cl.Network) -> bool:
    """A user's own network may bear a bundled one's name."""
    names = [entry.name for entry in cl.bundled_networks()]
    return network.name in names and cl.load_network(network.name) is network


def _naming_variables(settings: cl.Settings) -> dict[str, Any]:
    options = cl.Settings.options()
    return {each.name: getattr(settings, each.name) for each in options if each.names_variables}
