"""A network typed in the page, and the parameters of a link that make it again."""

from collections.abc import Mapping
from dataclasses import dataclass

import csilcsl_core as cl
from csilcsl_core.study import Option

NAME = "Your network"
USUAL = {"strength": "0.8", "table_seed": "0"}
# Even when every character is escaped, a link then stays within what the server reads.
MOST_CHARACTERS = 4_000

_STRENGTH = Option("strength", "", "", "float", highest=1)
_SEED = Option("table_seed", "", "", "int", highest=2**53 - 1)
_CONTINUOUS = Option("continuous", "", "", "bool")
_PARAMETERS = ("arrows", *USUAL, "continuous")


@dataclass(frozen=True)
class Draft:
    """The editor's fields as typed, mistakes and all. `no_link` says why no link can open them."""

    arrows: str = "rain -> wet -> slip\nsprinkler -> wet\nrain <- (season) -> sprinkler"
    strength: str = USUAL["strength"]
    table_seed: str = USUAL["table_seed"]
    continuous: str = "false"
    target: str = "wet"
    no_link: str | None = None

    @property
    def source(self) -> dict[str, str]:
        """The parameters that make its network."""
        source = {"arrows": self.arrows, "strength": self.strength, "table_seed": self.table_seed}
        return source if self.continuous == "false" else source | {"continuous": self.continuous}


def typed_network(parameters: Mapping[str, str]) -> cl.Network:
    """The network of `arrows`, with numbers from `strength` and `table_seed`."""
    given = {**USUAL, **parameters}
    if len(given["arrows"]) > MOST_CHARACTERS:
        raise cl.InputError(
            f"The page takes {MOST_CHARACTERS:,} characters of arrows. Open a larger network "
            "from a file."
        )
    strength, seed = _STRENGTH.parse(given["strength"]), _SEED.parse(given["table_seed"])
    continuous = _CONTINUOUS.parse(given.get("continuous", "false"))
    return cl.Network.from_edges(
        given["arrows"], strength=strength, seed=seed, name=NAME, continuous=continuous
    )


def from_link(parameters: dict[str, str]) -> tuple[cl.Network, str]:
    """For `links.SOURCES`."""
    own = {name: parameters.pop(name) for name in _PARAMETERS if name in parameters}
    network = typed_network(own)
    return network, first_target(network)


def first_target(network: cl.Network) -> str:
    """The visible variable with the most arrows."""
    return max(network.variables, key=network.graph.degree)
