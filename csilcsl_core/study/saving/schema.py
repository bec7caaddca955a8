"""The saved format: every key of a study's document, and its type.

A file holds what is written here and nothing else, whatever the classes look like.

- To save a new field, add a line to its part. Give it as its default what older files meant,
  which need not be the class's default. migrations.py says when that needs a new version.
- To save a new class, add a part under `@saves(TheClass)`.
- When a field is renamed in the code, keep its key: `new: int = msgspec.field(name="old")`.
"""

from typing import Self

import msgspec
import numpy as np

from csilcsl_core.data.coding.columns import Coding
from csilcsl_core.data.coding.design import Design
from csilcsl_core.data.coding.scheme import Scheme
from csilcsl_core.data.coding.table import Column, Table
from csilcsl_core.data.conditions import Condition
from csilcsl_core.data.dataset import Extent
from csilcsl_core.data.experiment import Experiment
from csilcsl_core.data.screen import Counts
from csilcsl_core.networks.network import LinearNetwork, Network
from csilcsl_core.planning.recommendation import Recommendation
from csilcsl_core.posterior import Posterior
from csilcsl_core.study.rounds import Round
from csilcsl_core.study.settings import Settings

from .checks import Pieces
from .parts import Part, saves
from .plans import PlanRecord

Array = np.ndarray
"""Numbers in a member of the archive. The document holds the member's name."""
Texts = tuple[str, ...]


@saves(Experiment)
class SavedExperiment(Part):
    name: str
    do: dict[str, str | float | None]
    rows: int | None
    cost: float
    treatment: str = ""
    dose: str = ""
    units: int | None = None


@saves(Settings)
class SavedSettings(Part):
    strategy: str
    neighbourhood: str
    score: str
    prior: str
    ess: float
    max_parents: int
    max_local: int
    alpha: float
    symmetric: bool
    blanket_rows: int | None
    observed_rows: int
    batch_rows: int
    stop_on: str
    stop_entropy: float | None
    max_rounds: int
    seed: int
    required: tuple[tuple[str, str], ...]
    forbidden: tuple[tuple[str, str], ...]
    tiers: tuple[Texts, ...]
    forceable: Texts | None
    costs: tuple[tuple[str, float], ...]
    randomised: Texts = ()
    hidden_causes: bool = False
    hide: Texts = ()
    faults: Texts = ()
    experiments: tuple[SavedExperiment, ...] | None = None
    feedback: bool = False


@saves(Network)
class SavedNetwork(Part):
    states: dict[str, Texts]
    parents: dict[str, Texts]
    tables: dict[str, Array]
    name: str
    description: str
    hidden: Texts

    @classmethod
    def of(cls, network: Network) -> Self:
        states = dict(network.graph.nodes(data="states"))
        parents = {name: network.parents(name) for name in states}
        tables = {name: network.table(name) for name in states}
        return cls(states, parents, tables, network.name, network.description, network.hidden)


@saves(LinearNetwork)
class SavedLinearNetwork(Part):
    weights: dict[str, dict[str, float]]
    noise: dict[str, float]
    name: str
    description: str
    hidden: Texts

    @classmethod
    def of(cls, network: LinearNetwork) -> Self:
        weights = {name: network.weights(name) for name in network.graph}
        noise = {name: network.noise(name) for name in network.graph}
        return cls(weights, noise, network.name, network.description, network.hidden)


@saves(Posterior)
class SavedPosterior(Part):
    nodes: Texts
    offsets: Array
    parents: Array
    probabilities: Array
    rows: int
    outside: Texts
    sharing: Array | None = None
    mutual: Array | None = None


@saves(Recommendation)
class SavedRecommendation(Part):
    do: str | None
    scores: dict[str, float]
    reason: str
    cautions: Texts
    experiment: SavedExperiment | None = None
    unexplored: Texts = ()


@saves(Round)
class SavedRound(Part):
    number: int
    do: str | None
    rows: int
    posterior: SavedPosterior
    recommendation: SavedRecommendation
    left_out: Texts
    entered: Texts
    left: Texts
    notes: Texts
    l1_error: float | None
    target_error: float | None
    _memory: dict[str, Array]
    """Any arrays. The search checks them itself, and starts afresh if it cannot use them."""
    confounding_error: float | None = None
    hits: dict[str, dict[str, float]] = {}  # noqa: RUF012 (msgspec copies it)


@saves(Condition)
class SavedCondition(Part):
    do: tuple[tuple[str, str | None], ...]
    label: str
    treatment: str = ""
    dose: str = ""
    untargeted: bool = False


@saves(Column)
class SavedColumn(Part):
    picks: Array
    texts: Texts
    numbers: Array | None
    declared: bool


@saves(Table)
class SavedTable(Part):
    columns: dict[str, SavedColumn]
    conditions: tuple[SavedCondition, ...]
    condition_of_row: Array
    name: str
    lines: Array | None


@saves(Coding)
class SavedCoding(Part):
    states: Texts
    cuts: tuple[float, ...] | None
    left_out: str
    counts: bool = False


@saves(Design)
class SavedDesign(Part):
    treatments: tuple[SavedCondition, ...] = ()
    dose: str | None = None
    unit: Texts | None = None
    block: Texts = ()
    long: Texts = ()
    unit_is_guessed: bool = False
    size: str | None = None
    guide: str | None = None


@saves(Scheme)
class SavedScheme(Part):
    codings: dict[str, SavedCoding]
    renamed: dict[str, str]
    missing: Texts | None
    intervention_column: str | None
    notes: Texts
    observed: Texts = ()
    design: SavedDesign = msgspec.field(default_factory=SavedDesign)


@saves(Extent)
class SavedExtent(Part):
    rows: int
    states: dict[str, Texts]
    conditions: int
    notes: Texts
    scheme: SavedScheme | None
    conditions_as_read: int


@saves(PlanRecord)
class SavedPlan(Part):
    experiments: tuple[SavedExperiment, ...]
    budget: float
    reasons: Texts
    settles: Texts
    leaves_open: Texts
    summary: Texts
    controls: int
    forecast: tuple[tuple[str, float, int, float, float, float, bool], ...]
    edges: tuple[tuple[str, float, float, float, str | None, int | None], ...]
    sheet_seed: int


@saves(Counts)
class SavedCounts(Part):
    values: Array
    columns: Array
    starts: Array
    cuts: Array
    counted: bool


@saves(Pieces)
class SavedStudy(Part):
    target: str
    settings: SavedSettings
    network: SavedNetwork | None
    history: tuple[tuple[SavedRound, SavedExtent], ...]
    codes: Array
    conditions: tuple[SavedCondition, ...]
    condition_of_row: Array
    as_read: SavedTable | None
    linear_network: SavedLinearNetwork | None = None
    plan: SavedPlan | None = None
    counts: SavedCounts | None = None
    reference: tuple[tuple[str, str], ...] | None = None
