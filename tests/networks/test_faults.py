"""Each fault does what its description says, and nothing else."""

import io

import numpy as np
import pytest

import csilcsl_core as cl
from csilcsl_core.networks.faults import with_faults

NET = cl.Network.from_edges("a -> b -> c; d; e; f", continuous=True)
SLOPE = NET.weights("b")["a"]
QUICK = cl.Settings.paper(blanket_rows=300)


def rows(faults, do=None, seed=0, laboratory=0, count=20_000):
    data = with_faults(NET, faults, laboratory).sample(count, do, seed)
    return dict(zip(data.variables, data.values(range(6)), strict=True))


def test_a_softly_forced_variable_keeps_its_parents_and_is_lowered():
    clean, soft = rows([]), rows(["soft"], "b")
    assert soft["b"] == pytest.approx(clean["b"] - 1.5)
    assert soft["c"] == pytest.approx(clean["c"] - 1.5 * SLOPE)
    assert rows(["soft"], {"b": "high"})["b"] == pytest.approx(clean["b"] + 1.5)


def test_drift_shifts_a_batch_and_children_do_not_feel_it():
    shifts = []
    for seed in range(300):
        clean, drifted = rows([], seed=seed, count=2), rows(["drift"], seed=seed, count=2)
        shifts.append([drifted[name] - clean[name] for name in clean])
    first, second = np.moveaxis(shifts, 2, 0)
    assert first == pytest.approx(second)
    assert np.cov(first.T) == pytest.approx(0.25**2 * np.eye(6), abs=0.015)


def test_side_effects_lower_the_same_two_others_and_children_feel_them():
    pairs = set()
    for laboratory in range(8):
        hit = with_faults(NET, ["side_effects"], laboratory).side_effects(["f"])
        assert len(set(hit) - {"f"}) == 2
        pairs.add(frozenset(hit))
        expected = {name: -float(name in hit) for name in NET.variables}
        expected["b"] += SLOPE * expected["a"]
        expected["c"] += SLOPE * expected["b"]
        for seed in (0, 1):
            clean, faulty = (
                rows([], "f", seed, 0, 1),
                rows(["side_effects"], "f", seed, laboratory, 1),
            )
            assert {name: (faulty[name] - clean[name])[0] for name in clean} == pytest.approx(
                expected
            )
    assert len(pairs) > 3


def test_bent_readings_are_skewed_with_heavy_tails_and_follow_a_curve():
    laboratory = with_faults(NET, ["bent"], 0)
    true = {name: np.log(each) / laboratory._skews[name] for name, each in rows(["bent"]).items()}
    knee = laboratory._knees["a", "b"]
    noise = (true["b"] - SLOPE * (knee + 1.6 * np.tanh((true["a"] - knee) / 1.2))) / NET.noise("b")
    assert abs(np.corrcoef(noise, true["a"])[0, 1]) < 0.03
    # Student's t with 5 degrees of freedom lies beyond 4.032 once in a hundred.
    assert (abs(noise) * (5 / 3) ** 0.5 > 4.032).mean() == pytest.approx(0.01, abs=0.003)
    assert (laboratory.sample(5000).codes == 0).mean(axis=1) == pytest.approx(1 / 3, abs=0.05)


def test_in_a_discrete_network_a_fault_takes_in_half_of_the_rows():
    net = cl.load_network("chain")
    _, wet, _ = with_faults(net, ["soft"], 0).sample(20_000, {"wet": "yes"}).codes
    assert wet.mean() == pytest.approx(0.5 + 0.5 * (0.6 * 0.15 + 0.4 * 0.9), abs=0.015)
    rain, wet, slip = with_faults(net, ["side_effects"], 0).sample(20_000, {"wet": "yes"}).codes
    assert (rain.mean(), wet.mean(), slip.mean()) == pytest.approx((0.2, 1, 0.375), abs=0.015)


@pytest.mark.parametrize("fault", ["bent", "drift", "all"])
def test_a_discrete_network_says_what_it_cannot_take(fault):
    with pytest.raises(cl.InputError, match=r"chain is discrete.*soft forcing and side effects"):
        cl.Study(cl.load_network("chain"), "wet", cl.Settings(faults=fault))


def test_faults_are_given_as_a_list_or_as_text():
    assert cl.Settings(faults="Side effects, drift").faults == ("drift", "side_effects")
    assert cl.Settings(faults={"all"}).faults == ("bent", "soft", "drift", "side_effects")
    assert cl.Settings(faults="none").faults == ()
    with pytest.raises(cl.InputError, match="Did you mean 'drift'"):
        cl.Settings(faults=["drfit"])


@pytest.mark.parametrize(("name", "faults"), [("ecoli70", "all"), ("asia", "soft,side_effects")])
def test_a_saved_study_keeps_its_laboratory(name, faults):
    net = cl.load_network(name)
    hidden, target, forced = net.variables[:3]
    study = cl.Study(net, target, QUICK.replace(faults=faults, hide=[hidden], seed=4))
    study.step(forced)
    study.save(file := io.BytesIO())
    loaded, relearned = cl.Study.load(io.BytesIO(file.getvalue())), study.relearn(settings=QUICK)
    for each in (study, loaded, relearned):
        each.step(forced)
        assert each.network.hidden == (hidden,) and each.given_network.hidden == ()
        assert (each.data.values([0, 1, 2]) == study.data.values([0, 1, 2])).all()
    with pytest.raises(cl.InputError, match="need new rows"):
        study.relearn(settings=QUICK.replace(faults="soft"))


def test_a_hidden_variable_is_in_no_row_and_cannot_be_the_target():
    net = cl.load_network("fork")
    study = cl.Study(net, "sunburn", QUICK.replace(hide="sun"))
    assert study.data.variables == ("ice_cream", "sunburn")
    assert not study.network.visible_graph.edges and study.network.hide("sun") is study.network
    with pytest.raises(cl.InputError, match="'sun' is hidden"):
        cl.Study(net, "sun", study.settings)
    with pytest.raises(cl.InputError, match="'sun' is hidden"):
        cl.compare(net, "sun", settings=study.settings)
    with pytest.raises(cl.InputError, match="Did you mean 'sun'"):
        net.hide("snu")
