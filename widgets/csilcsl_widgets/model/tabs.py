"""The names and headlines of the dashboard's tabs. Each is built by its folder in `tabs`."""

from dataclasses import dataclass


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
    Tab("compare", "Compare", "Which way of choosing learns fastest?"),
    Tab("lessons", "Lessons", "Why do experiments tell more?"),
    Tab("your_network", "Your network", "Build an example of your own"),
    Tab("your_data", "Your data", "Plan your next real experiment"),
]
