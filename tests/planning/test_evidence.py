import ast
import inspect

import pytest

import csilcsl_core as cl
from csilcsl_core.planning import strategies


def test_the_built_in_strategies_use_nothing_private():
    tree = ast.parse(inspect.getsource(strategies))
    used = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
    assert {"gains", "edges"} <= used
    assert not [name for name in used if name.startswith("_") and not name.endswith("__")]


def test_taking_a_built_in_name_warns(monkeypatch):
    monkeypatch.setitem(strategies._registered, "random", cl.STRATEGIES["random"])

    def random(evidence):
        return {}

    with pytest.warns(UserWarning, match="'random' is a built-in"):
        cl.strategy("Mine")(random)
    assert cl.STRATEGIES["random"].function is random


def test_an_experiment_is_weighed_by_its_rows_and_its_level():
    seen = []
    settings = cl.Settings(score="bdeu", strategy=lambda evidence: seen.append(evidence) or {})
    cl.Study(cl.Network.from_edges("a -> b"), "b", settings)
    tried = [cl.Experiment("few", {"a": "yes"}, 2), cl.Experiment("many", {"a": "yes"}, 300)]
    gains = seen[0].gains([*tried, cl.Experiment("look")])["a"]
    assert gains["many"] > 0.6 > gains["few"] > gains["look"] == pytest.approx(0, abs=1e-6)
