import numpy as np
import pandas as pd
import pytest

import csilcsl_core as cl
from csilcsl_core.findings import Pair
from csilcsl_core.findings.dependence import PlainTests
from csilcsl_core.findings.showing import Showing
from findings.assay import assay
from findings.batches import as_files

PAPER = cl.Settings.paper()
PLAIN = cl.Settings(hidden_causes=False, feedback=False)


def study_of(target, frame):
    return cl.Study(cl.Dataset.from_frame(frame), target, PAPER)


def noise(rng, shift=0.0, rows=400):
    return pd.DataFrame(rng.normal(shift, size=(rows, 2)), columns=["a", "b"])


def test_drift_makes_a_sure_edge_that_only_the_test_within_conditions_exposes():
    rng = np.random.default_rng(0)
    data = as_files([noise(rng, shift) for shift in (-2, -1, 0, 1, 2)])
    (row,) = cl.trust(cl.Study(data, "a", PAPER)).itertuples()
    assert min(row.probability + row.reverse, row.resampled, row.without_condition) > 0.99
    assert row.verdict == "untrustworthy"
    assert "only between conditions" in row.reason


def test_the_condition_that_an_edge_rests_on_is_named():
    rng = np.random.default_rng(0)
    linked = noise(rng).assign(b=lambda frame: frame.a)
    data = as_files([noise(rng), linked, noise(rng)])
    (row,) = cl.trust(cl.Study(data, "a", PAPER)).itertuples()
    assert (row.verdict, row.rests_on) == ("fragile", "observed (day1.csv)")
    assert "is lost without observed (day1.csv)" in row.reason


def test_a_direction_that_rests_on_one_experiment_is_robust():
    tables = {"a": [0.5, 0.5], "b": [[0.9, 0.1], [0.1, 0.9]]}
    network = cl.Network(dict.fromkeys("ab", ("0", "1")), {"b": ["a"]}, tables)
    study = cl.Study(network, "b", PAPER.replace(observed_rows=300))
    study.step("a")
    (row,) = cl.trust(study).itertuples()
    assert (row.cause, row.verdict, row.rests_on, row.direction_rests_on) == (
        "a",
        "robust",
        "",
        "a",
    )


def test_an_edge_that_two_bins_hide_is_fragile():
    frame = noise(np.random.default_rng(0), rows=1000).assign(b=lambda f: f.a**2 + 0.1 * f.b)
    (row,) = cl.trust(study_of("a", frame)).itertuples()
    assert row.verdict == "fragile"
    assert row.other_bins < 0.5
    assert "is lost with 2 bins" in row.reason


def test_a_faint_edge_fails_resampling():
    cells = [("x", "x")] * 32 + [("x", "y")] * 18 + [("y", "x")] * 18 + [("y", "y")] * 32
    (row,) = cl.trust(study_of("a", pd.DataFrame(cells, columns=["a", "b"]))).itertuples()
    assert row.verdict == "fragile"
    assert f"is lost in {round(16 * (1 - row.resampled))} of 16 resamples" in row.reason


def test_checks_that_do_not_apply_say_so():
    study = cl.Study(cl.load_network("asia").sample(2000), "either", PAPER)
    table = cl.trust(study)
    assert table[["without_condition", "other_bins", "within_p"]].isna().all(axis=None)
    assert table.reason.str.contains("Not checked: drift.*only one.*nothing was binned").all()


def test_an_effect_whose_sign_turns_with_another_parent_shows_within_conditions():
    xor = [[[0.9, 0.1], [0.1, 0.9]], [[0.1, 0.9], [0.9, 0.1]]]
    tables = {"a": [0.5, 0.5], "b": [0.5, 0.5], "c": xor}
    network = cl.Network(dict.fromkeys("abc", ("0", "1")), {"c": ["a", "b"]}, tables)
    data = network.sample(300).join(network.sample(300, "a", seed=1))
    data = data.join(network.sample(300, "b", seed=2))
    assert PlainTests(data).test("a", "c", ["b"]).p_value < 1e-20


def test_true_edges_of_simulated_studies_are_trusted():
    study = cl.Study(cl.load_network("alarm"), "VENTLUNG", PAPER)
    study.run()
    table = cl.trust(study).merge(
        cl.grade_edges(study, study.network)[["cause", "effect", "grade"]]
    )
    right = table[table.grade == "right"]
    assert len(right) >= 8
    assert (right.verdict == "robust").mean() > 0.8
    assert "untrustworthy" not in set(right.verdict)


def test_many_conditions_are_left_out_in_groups_and_progress_can_stop_the_work():
    data = as_files([assay(seed, rows=30) for seed in range(30)])
    study, seen = cl.Study(data, "kinase", PAPER), []
    with cl.on_progress(lambda task, fraction: seen.append(fraction) if "trust" in task else None):
        table = cl.trust(study)
    assert [*dict.fromkeys(seen)] == pytest.approx(np.arange(30) / 30)
    assert table.equals(cl.trust(study))

    def stop(task, fraction):
        raise cl.Stopped

    with cl.on_progress(stop), pytest.raises(cl.Stopped):
        cl.trust(study)


def test_a_required_edge_is_not_judged():
    data = cl.Dataset.from_frame(noise(np.random.default_rng(0)))
    study = cl.Study(data, "a", cl.Settings(required="b -> a"))
    assert cl.trust(study)[["cause", "verdict"]].to_numpy().tolist() == [["b", "required"]]


def test_with_gaps_and_no_observed_rows_the_forced_ones_still_speak():
    frame = assay(0, rows=600).assign(do=["ligand", "kinase"] * 300)
    frame.loc[frame.do == "kinase", "ligand"] = assay(1, rows=600).ligand
    frame.loc[::11, "marker"] = np.nan
    study = cl.Study(cl.Dataset.from_frame(frame, "do"), "kinase", PLAIN)
    assert cl.trust(study).set_index(["cause", "effect"]).verdict["kinase", "marker"] == "robust"
    sizes = cl.effects(study).query("effect == 'marker' and cause_state == effect_state == 'high'")
    assert sizes.low.item() > 0.6
    assert sizes.forced_rows.item() > 50


def shown(data, cause, effect, *others):
    """How the edge shows, had a score made `cause` and `others` the sure parents of `effect`."""
    required = [(name, effect) for name in (cause, *others)]
    posterior = cl.edge_posterior(data, [effect, cause, *others], required=required)
    return Showing(data, posterior, edges=1).of(Pair(cause, effect, 1.0, 0.0))


@pytest.mark.slow
def test_an_eightfold_effect_is_not_taken_for_drift():
    rng = np.random.default_rng(0)
    frames = [np.exp(0.3 * noise(rng)).assign(a=dose) * [1, 8**dose] for dose in (0, 1)]
    for conditions in ["", "a"], None:
        study = cl.Study(as_files(frames, conditions), "b", cl.Settings(tiers="a; b"))
        (row,) = cl.trust(study).itertuples()
        assert row.verdict == "robust"
        assert "by more than batches drift" in row.reason


def test_a_response_that_the_causes_own_variation_does_not_echo_may_be_a_side_effect():
    rng = np.random.default_rng(0)
    found = shown(as_files([noise(rng), noise(rng) - [2, 7]], ["", "a=low"]), "a", "b")
    assert found.at_best == "fragile"
    assert "side effect" in found.phrase


def test_two_randomised_dials_do_not_pass():
    rng = np.random.default_rng(0)
    frames = [noise(rng) + shift for shift in ([0, 0], [3, 0], [0, 3])]
    frames = [each.assign(sensor=each.a + each.b + noise(rng).a) for each in frames]
    data = as_files(frames, ["", "a", "b"])
    assert shown(data, "a", "b").at_best != "robust"
    assert "only with sensor held fixed" in shown(data, "a", "b", "sensor").phrase
    assert shown(data, "a", "sensor", "b").at_best == "robust"


def test_with_one_condition_noise_is_still_not_robust():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.integers(30, size=600), "b": rng.integers(2, size=600)})
    data = cl.Dataset.from_frame(frame.astype("category"))
    assert shown(data, "a", "b").phrase == "is too faint to show in a plain test"


def test_the_reason_advises_forcing_only_what_can_be_forced():
    rng = np.random.default_rng(0)
    data = as_files([noise(rng, shift) for shift in (-2, -1, 0, 1, 2)])
    for forceable, advises in (None, True), (["b"], False):
        settings = PAPER.replace(forceable=forceable, forbidden="b -> a")
        (reason,) = cl.trust(cl.Study(data, "a", settings)).reason
        assert ("force a" in reason) == advises


def test_a_direction_rests_on_experiments_and_never_on_files_that_are_merely_adjacent():
    network = cl.Network.from_edges("a -> b")
    frames = [network.sample(60, seed=seed).to_frame() for seed in range(26)]
    frames[3:5] = [network.sample(300, "a", seed=s).to_frame().drop(columns="do") for s in (30, 31)]
    data = as_files(frames, ["a" if number in (3, 4) else "" for number in range(26)])
    (row,) = cl.trust(cl.Study(data, "b", PAPER)).itertuples()
    assert row.direction_rests_on == "the 2 conditions that force a"


@pytest.mark.slow
def test_a_large_table_is_learned_again_fewer_times_and_its_true_edges_hold():
    network = cl.load_network("ecoli70")
    data = network.sample(11_000).join(network.sample(500, "lacA", seed=1))
    study, seen = cl.Study(data, "lacA"), []
    with cl.on_progress(lambda task, fraction: seen.append(fraction) if "trust" in task else None):
        table = cl.trust(study)
    assert len(set(seen)) == 8 + 2
    assert table.other_bins.isna().all()
    edges = table.set_index(["cause", "effect"]).loc["lacA"].loc[[*network.graph["lacA"]]]
    # Without the experiment, a hidden cause may explain one of them as well.
    assert (edges.resampled >= 0.75).all() and (edges.plain_p < 1e-6).all()
    assert set(edges.rests_on) <= {"", "lacA (batch 2)"}
    assert edges.resampled.min() == 1
