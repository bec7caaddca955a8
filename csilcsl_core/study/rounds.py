"""The record of one round. Views, undo and saving are all functions of these."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from numpy.typing import NDArray

from csilcsl_core.planning.recommendation import Recommendation
from csilcsl_core.posterior import Posterior


@dataclass(frozen=True, kw_only=True, repr=False)
class Round:
    """What was known after one batch of rows. Round 0 comes before any experiment."""

    number: int
    do: str | None
    """The variable forced in this round's batch; several are joined by `;`."""
    rows: int
    """All rows so far."""
    posterior: Posterior
    recommendation: Recommendation
    left_out: tuple[str, ...] = ()
    """Members of the blanket that did not fit into the local set."""
    entered: tuple[str, ...] = ()
    """Variables that joined the local set in this round."""
    left: tuple[str, ...] = ()
    """Variables that left it."""
    notes: tuple[str, ...] = ()
    l1_error: float | None = None
    target_error: float | None = None
    _memory: Mapping[str, NDArray] = field(default_factory=dict, compare=False)
    """Numeric arrays that the next round's search starts from."""

    @property
    def blanket(self) -> tuple[str, ...]:
        """The local set without the target."""
        return self.posterior.nodes[1:]

    @property
    def entropy(self) -> float:
        """The structure entropy of the local set, in nats."""
        return self.posterior.entropy

    @property
    def target_entropy(self) -> float:
        """The entropy of the target's own pairs, in nats."""
        return float(self.posterior.pair_entropies[0].sum())

    def __repr__(self) -> str:
        action = f"forced {self.do}" if self.do else "observed"
        return f"<Round {self.number}: {action}, {self.rows:,} rows, entropy {self.entropy:.3f}>"
