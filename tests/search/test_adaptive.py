import networkx as nx
import numpy as np
import pytest

import csilcsl_core as cl
from csilcsl_core.networks.generated import random_network
from csilcsl_core.scores.counting import evenly_sampled
from csilcsl_core.study.learner import posterior_again

ALARM, ASIA = cl.load_network("alarm"), cl.load_network("asia")
PLAIN = cl.Settings(score="bdeu", hidden_causes=False, feedback=False)


def with_gaps(data, name, share):
    frame = data.to_frame()
    frame.loc[np.random.default_rng(0).random(len(frame)) < share, name] = None
    return cl.Dataset.from_frame(frame, intervention_column="do" if "do" in frame else None)


@pytest.mark.parametrize("prior", ["order", "uniform"])
def test_where_all_variables_fit_the_result_is_the_plain_exact_sum(prior):
    study = cl.Study(ASIA, "lung", PLAIN.replace(prior=prior, observed_rows=200))
    found = study.step().posterior
    assert set(found.nodes) == set(ASIA.variables)
    expected = cl.edge_posterior(study.data, found.nodes, prior, max_parents=7, score="bdeu")
    assert found.matrix == pytest.approx(expected.matrix, abs=1e-9)


def test_a_small_local_set_comes_close_to_the_sum_over_all_variables():
    data = random_network(14, seed=3).sample(400)
    exact = cl.edge_posterior(data, score="bdeu").edges
    differences = []
    for target in data.variables[:6]:
        found = cl.Study(data, target, PLAIN.replace(max_local=6)).rounds[0].posterior
        differences += [*abs(found.edges - exact.loc[list(found.nodes), list(found.nodes)])[target]]
    assert np.mean(differences) < 0.03


@pytest.mark.slow
def test_it_finds_the_cause_that_the_papers_blanket_misses():
    same_rows = {"observed_rows": 1000, "blanket_rows": None, "max_rounds": 6}
    ours = cl.Study(ALARM, "VENTLUNG", cl.Settings(**same_rows)).run()
    papers = cl.Study(ALARM, "VENTLUNG", cl.Settings.paper(**same_rows)).run()
    assert "KINKEDTUBE" not in papers.blanket
    assert ours.posterior.probability("KINKEDTUBE", "VENTLUNG") > 0.9
    assert ours.target_error < 0.3


def test_a_cause_outside_the_local_set_makes_no_false_edge():
    network = cl.Network.from_edges("t -> a, t -> b, cause -> a, cause -> b", seed=1)
    posterior = (
        cl.Study(network, "t", cl.Settings(max_local=3, observed_rows=5000)).step().posterior
    )
    assert (set(posterior.nodes), posterior.outside) == ({"t", "a", "b"}, ("cause",))
    assert posterior.probability("a", "b") + posterior.probability("b", "a") < 0.05
    assert posterior.probability("cause", "a") + posterior.confounding("cause", "a") > 0.95


@pytest.mark.slow
def test_rounds_say_who_entered_and_left():
    study = cl.Study(ALARM, "CATECHOL", cl.Settings(observed_rows=20, max_rounds=3))
    study.run()
    for before, after in zip(study.rounds, study.rounds[1:], strict=False):
        assert set(after.blanket) == set(before.blanket) - set(after.left) | set(after.entered)
    assert any(record.entered and record.left for record in study.rounds)


def test_undo_then_step_repeats_an_adaptive_round():
    study = cl.Study(ALARM, "HR")
    study.step()
    second = study.step()
    study.undo()
    assert study.step() == second


@pytest.mark.slow
def test_a_target_among_hundreds_of_variables():
    network = random_network(300, seed=1, concentration=0.3)
    target = next(v for v in network.variables if network.graph.degree(v) == 4)
    last = cl.Study(network, target, cl.Settings(max_rounds=3)).run()
    assert set(nx.all_neighbors(network.graph, target)) <= set(last.blanket)
    assert last.target_error < 0.5


@pytest.mark.parametrize("rows", [0, 1])
def test_it_starts_from_next_to_nothing(rows):
    study = cl.Study(ALARM, "HR", cl.Settings(observed_rows=rows))
    assert study.rounds[0].posterior.matrix.max() < 0.5
    assert not study.done
    assert study.step().rows == rows + 200


def test_gaps_in_an_unrelated_column_cost_no_rows():
    data = cl.Network.from_edges("a -> t -> b\nnoise").sample(1000)
    first = cl.Study(with_gaps(data, "noise", 0.8), "t").rounds[0]
    assert first.posterior.rows == 1000
    assert first.posterior.edges["noise"].sum() + first.posterior.edges.loc["noise"].sum() < 0.5
    assert "20% of the local set's values are missing" in first.notes[0]


def test_a_cause_with_gaps_is_not_passed_over_for_its_complete_proxy():
    network = cl.Network.from_edges("proxy -> cause -> t, other -> t", strength=0.9)
    data = network.sample(3000).join(network.sample(600, do="cause", seed=1))
    first = cl.Study(with_gaps(data, "cause", 0.5), "t").rounds[0]
    assert first.posterior.probability("cause", "t") > 0.95
    assert first.posterior.probability("proxy", "t") < 0.1


def test_relearning_a_round_from_its_own_rows_gives_about_the_same():
    study = cl.Study(ALARM, "TPR")
    last = study.step()
    again = posterior_again(study.data, last, study.settings)
    assert again.nodes == last.posterior.nodes
    assert again.matrix[0] == pytest.approx(last.posterior.matrix[0], abs=0.1)


@pytest.mark.slow
def test_the_default_stop_waits_for_settled_edges_and_a_steady_neighbourhood():
    study = cl.Study(ALARM, "HR", cl.Settings(observed_rows=20, max_rounds=30))
    last = study.run()
    assert "settled" in study.stop_reason
    assert last.target_entropy <= study.settings.stop_entropy
    assert not any(record.entered or record.left for record in study.rounds[-2:])


def test_the_search_may_sample_the_rows_but_the_sum_takes_all(monkeypatch):
    monkeypatch.setattr(cl.Score, "most_rows", 500)
    data = ASIA.sample(3000).join(ASIA.sample(100, do="lung", seed=1))
    assert np.bincount(evenly_sampled(data, 500).condition_of_row).tolist() == [400, 100]
    found = cl.Study(data, "lung", PLAIN.replace(max_parents=4)).rounds[0].posterior
    expected = cl.edge_posterior(data, found.nodes, score="bdeu")
    assert found.matrix == pytest.approx(expected.matrix, abs=1e-9)
