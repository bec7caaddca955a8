"""Advice on a posterior that holds feedback."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import entropy

import csilcsl_core as cl
from csilcsl_core.planning.recommendation import recommend
from reference.beliefs import posterior_over

LOOP = "x -> t, t -> x"


def evidence(graphs, forceable="tx"):
    posterior = posterior_over("tx", graphs)
    return cl.Evidence(
        target="t",
        posterior=posterior,
        data=cl.Network.from_edges("x -> t").sample(50),
        batch_rows=50,
        rng=np.random.default_rng(0),
        costs=dict.fromkeys(forceable, 1.0),
        _search=lambda: SimpleNamespace(names=[*"tx"], edges=posterior.matrix),
    )


def test_the_other_end_is_forced_to_test_for_a_loop():
    advice = recommend(cl.STRATEGIES["nonsymmetric"], evidence({"x -> t": 0.7, LOOP: 0.3}))
    assert advice.reason == "Force t: x acts on it, and if x follows in turn, the two form a loop."


def test_a_sure_loop_is_settled_and_no_open_direction():
    advice = recommend(cl.STRATEGIES["symmetric"], evidence({LOOP: 1}, forceable=""))
    assert "can stop here" in advice.reason
    assert not any("direction" in caution for caution in advice.cautions)


def test_the_doubt_about_an_edge_counts_the_loop_as_a_case():
    graphs = {"x -> t": 0.3, "t -> x": 0.2, LOOP: 0.4, "": 0.1}
    scores = cl.STRATEGIES["target_edges"].function(evidence(graphs))
    beside = 0.1 * 0.7 + 0.03 * entropy([0.7, 0.3])
    assert scores["x"] == pytest.approx(entropy([*graphs.values()]) + beside)
    assert [*evidence(graphs)._cases.loc["x"]] == pytest.approx([0.3, 0.2, 0.4, 0, 0.1])
