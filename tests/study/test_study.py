import math

import pandas as pd
import pytest

import csilcsl_core as cl

ASIA = cl.load_network("asia")


def asia_study(**changes):
    return cl.Study(ASIA, "either", cl.Settings.paper(**changes))


def h(p):
    return -p * math.log(p) if p > 0 else 0.0


def test_a_run_adds_a_batch_each_round():
    study = asia_study()
    study.run()
    assert [r.rows for r in study.rounds] == [20 + 200 * n for n in range(7)]
    assert [r.do for r in study.rounds[1:]] == [r.recommendation.do for r in study.rounds[:-1]]
    assert study.done
    assert study.step().number == 7


def test_undo_then_step_repeats_the_round():
    study = asia_study(strategy="random")
    study.step()
    second = study.step()
    assert study.undo().number == 1
    assert len(study.data) == 220
    assert study.step() == second


def test_round_0_cannot_be_undone():
    with pytest.raises(cl.InputError, match="nothing to undo"):
        asia_study().undo()


def test_strategies_share_round_0_and_seeds_do_not():
    first = asia_study().rounds[0].posterior
    assert asia_study(strategy="passive").rounds[0].posterior == first
    assert asia_study(seed=1).rounds[0].posterior != first


def test_the_stop_rule_reads_the_entropy():
    study = asia_study(stop_entropy=4.0, max_rounds=50)
    study.run()
    assert study.rounds[-1].entropy <= 4.0 < min(r.entropy for r in study.rounds[:-1])


def test_scores_follow_their_definitions():
    for name, term in {
        "nonsymmetric": lambda a, b: h(a) + h(1 - a),
        "symmetric": lambda a, b: h(a) + h(b) + h(1 - a - b),
    }.items():
        study = asia_study(strategy=name)
        edges = study.rounds[0].posterior.edges
        expected = {x: sum(term(edges.at[x, y], edges.at[y, x]) for y in edges) for x in edges}
        assert study.recommend().scores == pytest.approx(expected)
        assert study.recommend().do == max(expected, key=expected.get)


def test_passive_forces_nothing():
    study = asia_study(strategy="passive")
    assert study.step().do is None
    assert "do" not in study.data.to_frame()


def test_a_tie_goes_to_the_earlier_variable():
    study = asia_study(strategy=lambda evidence: {"xray": 1 + 1e-10, "tub": 1.0, "asia": 0.5})
    assert study.recommend().do == "tub"


@pytest.mark.parametrize("scores", ["tub", {"tubb": 1}, {"tub": math.nan}])
def test_a_faulty_strategy_is_named(scores):
    with pytest.raises(cl.InputError, match="strategy"):
        asia_study(strategy=lambda evidence: scores)


def test_errors_follow_their_definitions():
    record = asia_study(max_local=3).rounds[0]
    nodes, edges = record.posterior.nodes, record.posterior.edges

    def cost(x, y):
        forward, backward = (edges.at[x, y], edges.at[y, x]) if y in nodes else (0, 0)
        if ASIA.graph.has_edge(x, y):
            return 1 - forward
        return 1 - backward if ASIA.graph.has_edge(y, x) else forward + backward

    assert record.l1_error == pytest.approx(sum(cost(x, y) for x in nodes for y in nodes if x < y))
    assert record.target_error == pytest.approx(sum(cost("either", y) for y in ASIA.variables))
    assert len(record.blanket) == 2
    assert record.left_out[0] in record.notes[0]


@pytest.mark.parametrize("preset", [cl.Settings, cl.Settings.paper])
def test_a_study_of_data_learns_what_a_simulation_does(preset):
    settings = preset(blanket_rows=None, observed_rows=2000)
    simulated = cl.Study(ASIA, "dysp", settings)
    lab = cl.Study(simulated.data, "dysp", settings)
    expected = simulated.step()
    record = lab.add(simulated.data.take(slice(2000, None)))
    assert (record.do, record.posterior) == (expected.do, expected.posterior)
    assert record.l1_error is record.target_error is None
    with pytest.raises(cl.InputError, match="add"):
        lab.step()


def test_a_failed_round_leaves_the_study_as_it_was():
    study = asia_study()

    def stop(task, fraction):
        raise cl.Stopped

    with pytest.raises(cl.InputError, match="Did you mean 'lung'"):
        study.step(do="lungs")
    with pytest.raises(cl.InputError, match="lack"):
        study.add(cl.Dataset.from_frame(pd.DataFrame({"tub": ["yes", "no"]})))
    with pytest.raises(cl.Stopped), cl.on_progress(stop):
        study.step()
    assert (len(study.rounds), len(study.data)) == (1, 20)


def test_an_empty_blanket_is_a_result():
    study = asia_study(blanket_rows=0)
    record = study.step()
    assert (record.blanket, record.entropy, record.l1_error) == ((), 0, 0)
    assert record.target_error == 4
    assert "empty" in record.notes[0]


@pytest.mark.slow
@pytest.mark.parametrize("entry", cl.bundled_networks(), ids=lambda entry: entry.name)
def test_the_least_and_most_connected_variables_work_as_targets(entry):
    network = cl.load_network(entry.name)
    by_size = sorted(network.variables, key=lambda name: len(network.blanket(name)))
    for target in (by_size[0], entry.target, by_size[-1]):
        record = cl.Study(network, target, cl.Settings.paper()).step()
        assert record.posterior.nodes[0] == target
        assert len(record.posterior.nodes) <= 14
        assert math.isfinite(record.entropy)
