"""The names and headlines of the dashboard's tabs. Each is built by its folder in `tabs`."""

from dataclasses import dataclass
from typing import Any

import traitlets

from csilcsl_core.errors import unknown_name

from .levels import FIRST_GAME
from .typed_network import Draft


@dataclass(frozen=True)
class Tab:
    """`name` is the folder's. The masthead shows `headline`, with `{target}` filled in."""

    name: str
    label: str
    headline: str


# In the order of the strip: Study, Blanket, Challenge, Compare, Lessons, Your network, Your data.
TABS = [
    Tab("study", "Study", "What causes {target}, and what does it cause?"),
    Tab("blanket", "Blanket", "Which variables matter for {target}?"),
    Tab("challenge", "Challenge", "Can you choose better than the algorithm?"),
    Tab("compare", "Compare", "Which strategy learns fastest?"),
    Tab("lessons", "Lessons", "Why do experiments tell more?"),
    Tab("your_network", "Your network", "Build an example of your own"),
    Tab("your_data", "Your data", "Plan your next real experiment"),
]


@dataclass(frozen=True)
class LinkedRace:
    """A race as the parameters of a link. `no_link` says why it has none."""

    parameters: tuple[tuple[str, str], ...] = ()
    no_link: str | None = None


class OpenTab(traitlets.HasTraits):
    tab = traitlets.Unicode("study", help="The name of the open tab.")
    visiting = traitlets.Bool(False, help="Whether a link is being opened, with the pages hidden.")
    # What a link carries of the tabs, which may not have been built yet.
    game = traitlets.Tuple(FIRST_GAME, help="The Challenge's level and number.")
    draft = traitlets.Instance(Draft, allow_none=True, help="What Your network's editor holds.")
    race = traitlets.Instance(LinkedRace, allow_none=True, help="The Compare tab's latest race.")

    @traitlets.validate("tab")
    def _check_tab(self, proposal: Any) -> str:
        names = [tab.name for tab in TABS]
        if proposal.value not in names:
            raise unknown_name("tab", proposal.value, names)
        return proposal.value
