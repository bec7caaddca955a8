import pickle
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from scipy.stats import entropy

import csilcsl_core as cl
from csilcsl_core.study.metrics import l1_error, target_error
from reference.beliefs import posterior_over

CASES = {"a -> b": 0.2, "b -> a": 0.1, "a -> b, b -> a": 0.6, "": 0.1}
POST = posterior_over("ab", CASES)


def test_each_direction_includes_the_loop():
    np.testing.assert_allclose(POST.edges, [[0, 0.8], [0.7, 0]])
    np.testing.assert_allclose(POST.feedback, [[0, 0.6], [0.6, 0]])
    assert not POST.feedback_matrix.flags.writeable
    assert not replace(POST, mutual=None).feedback.any(axis=None)


def test_the_entropy_is_over_all_cases_of_a_pair():
    assert POST.entropy == pytest.approx(entropy([*CASES.values()]))
    # A hidden cause beside a quarter of a → b, and in half of the graphs with no edge.
    sharing = [[[0, 0.05], [0, 0]], [[0, 0.05], [0, 0]]]
    cases = [0.15, 0.05, 0.1, 0.6, 0.05, 0.05]
    assert replace(POST, sharing=sharing).entropy == pytest.approx(entropy(cases))


def test_feedback_is_part_of_its_state():
    assert pickle.loads(pickle.dumps(POST)) == POST != replace(POST, mutual=POST.mutual / 2)


@pytest.mark.parametrize("mutual", [np.zeros((3, 3)), [[0, 0.5], [0.1, 0]], [[0, 2], [2, 0]]])
def test_feedback_that_does_not_fit_is_refused(mutual):
    families = POST.nodes, POST.offsets, POST.parents, POST.probabilities, 0
    with pytest.raises(cl.InputError, match="feedback"):
        cl.Posterior.from_families(*families, mutual=mutual)


@pytest.mark.parametrize("truth", CASES)
def test_a_pair_costs_all_that_its_true_case_lacks(truth):
    graph = cl.reference_graph(truth or [], "ab")
    assert l1_error(POST, graph) == pytest.approx(1 - CASES[truth])
    assert target_error(POST, graph, "b") == pytest.approx(1 - CASES[truth])


def test_a_partner_in_a_loop_that_was_left_out_costs_1():
    truth = nx.DiGraph(["ab", "ba", "ac", "ca"])
    assert target_error(POST, truth, "a") == pytest.approx(0.4 + 1)
