import numpy as np
import pandas as pd
import pytest

import csilcsl_core as cl
from findings.truth import true_effect

YES_NO = ("no", "yes")
# The sick take the drug, and fare worse: in observed rows it looks harmful, though it helps.
SIMPSON = cl.Network(
    dict.fromkeys(("sick", "drug", "well"), YES_NO),
    {"drug": ["sick"], "well": ["sick", "drug"]},
    {
        "sick": [0.5, 0.5],
        "drug": [[0.85, 0.15], [0.15, 0.85]],
        "well": [[[0.3, 0.7], [0.1, 0.9]], [[0.9, 0.1], [0.7, 0.3]]],
    },
)


def study_of(target, *batches, **settings):
    data = batches[0]
    for batch in batches[1:]:
        data = data.join(batch)
    return cl.Study(data, target, cl.Settings.paper(**settings))


def edge(study, cause, effect):
    return cl.effects(study).query("cause == @cause and effect == @effect")


def without(data, name):
    return cl.Dataset.from_frame(data.to_frame().drop(columns=name), "do")


def test_the_oracle_matches_a_sum_by_hand():
    assert true_effect(SIMPSON, "drug", "well")[:, 1] == pytest.approx([0.4, 0.6])
    assert true_effect(SIMPSON, "well", "drug")[:, 1] == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize("cause", ["drug", "sick"])
def test_a_confounder_is_adjusted_for_and_a_mediator_is_not(cause):
    forced = [SIMPSON.sample(300, do=name, seed=1) for name in ("sick", "well")]
    rows = edge(study_of("well", SIMPSON.sample(6000), *forced), cause, "well")
    truth = true_effect(SIMPSON, cause, "well").ravel()
    assert rows.estimate.to_numpy() == pytest.approx(truth, abs=0.03)
    assert (rows.high - rows.low).between(0.01, 0.1).all()


def test_rows_that_force_something_else_do_not_shift_the_answer():
    all_sick = SIMPSON.sample(20_000, do={"sick": "yes"}, seed=1)
    study = study_of("well", SIMPSON.sample(4000), all_sick, SIMPSON.sample(300, "well", seed=2))
    assert edge(study, "drug", "well").estimate.tolist() == pytest.approx(
        [0.6, 0.4, 0.4, 0.6], abs=0.03
    )


def test_forced_rows_overrule_observed_ones_with_a_hidden_cause():
    forced = SIMPSON.sample(1000, "drug", seed=1).join(SIMPSON.sample(5000, "well", seed=2))
    data = without(SIMPSON.sample(20_000).join(forced), "sick")
    rows = edge(study_of("well", data), "drug", "well")
    assert rows.estimate.tolist() == pytest.approx([0.6, 0.4, 0.4, 0.6], abs=0.05)
    assert rows.forced_rows.sum() == 2 * 1000


def test_an_open_direction_spans_both_no_effect_and_the_whole_effect():
    tables = {"a": [0.5, 0.5], "b": [[0.9, 0.1], [0.1, 0.9]]}
    network = cl.Network(dict.fromkeys("ab", YES_NO), {"b": ["a"]}, tables)
    table = cl.effects(study_of("b", network.sample(20_000)))
    assert set(table.cause) == {"a", "b"}
    row = table.query("cause == 'a' and cause_state == effect_state == 'yes'").iloc[0]
    assert (row.low, row.high) == pytest.approx((0.5, 0.9), abs=0.03)
    assert row.estimate == pytest.approx(0.7, abs=0.08)  # The direction is sampled.


def test_a_state_that_no_row_shows_gets_a_wide_interval():
    states = {"a": ("x", "y", "never"), "b": YES_NO}
    tables = {"a": [0.5, 0.5, 0], "b": [[0.9, 0.1], [0.1, 0.9], [0.5, 0.5]]}
    network = cl.Network(states, {"b": ["a"]}, tables)
    study = study_of("b", network.sample(1000), network.sample(300, {"a": "x"}, seed=1))
    rows = edge(study, "a", "b").set_index("cause_state")
    assert (rows.high - rows.low)["never"].min() > 0.9


def test_intervals_cover_the_truth_in_a_bundled_network():
    network, errors, covered = cl.load_network("sachs"), [], []
    for seed, target in enumerate(("Mek", "Erk", "Raf", "Jnk")):
        study = cl.Study(network, target, cl.Settings.paper(observed_rows=1000, seed=seed))
        study.run()
        for (cause, effect), rows in cl.effects(study).groupby(["cause", "effect"]):
            truth = true_effect(network, cause, effect).ravel().round(4)
            errors += list(abs(rows.estimate - truth))
            covered += list((rows.low <= truth) & (truth <= rows.high))
    assert len(errors) > 80
    assert np.mean(errors) < 0.03
    assert np.mean(covered) > 0.88


def test_one_seed_gives_one_table_even_with_gaps():
    frame = SIMPSON.sample(2000).to_frame()
    frame.loc[::7, "sick"] = None
    study = study_of("well", cl.Dataset.from_frame(frame))
    table = cl.effects(study)
    assert table.equals(cl.effects(study))
    sums = table.groupby(["cause", "effect", "cause_state"]).estimate.sum()
    assert sums.to_numpy() == pytest.approx(1, abs=1e-3)


def test_no_likely_edge_gives_empty_tables():
    network = cl.Network(dict.fromkeys("ab", YES_NO), {}, dict.fromkeys("ab", (0.5, 0.5)))
    study = study_of("a", network.sample(200))
    assert cl.effects(study).estimate.empty
    assert cl.trust(study).verdict.empty


def test_only_a_study_is_taken():
    with pytest.raises(cl.InputError, match="needs a Study, not Dataset"):
        cl.effects(SIMPSON.sample(5))


def test_a_parent_of_the_cause_is_adjusted_for_though_it_lies_outside_the_blanket():
    chances = {"U": 0.5, "X": [0.15, 0.85], "M": [[0.05, 0.25], [0.7, 0.95]]}
    chances["Y"] = [[0.1, 0.7], [0.3, 0.9]]
    network = cl.Network(
        dict.fromkeys("UXMY", YES_NO),
        {"X": ["U"], "M": ["U", "X"], "Y": ["X", "M"]},
        {name: np.stack([np.subtract(1, p), p], axis=-1) for name, p in chances.items()},
    )
    study = study_of("Y", network.sample(20_000), tiers="U; X; M; Y")
    assert "U" not in study.rounds[-1].blanket
    rows = edge(study, "X", "Y").query("effect_state == 'yes'")
    assert rows.estimate.tolist() == pytest.approx([0.325, 0.660], abs=0.02)


def test_hundreds_of_labels_are_summed_up():
    labels = np.random.default_rng(0).integers(300, size=6000)
    frame = pd.DataFrame({"a": labels, "b": labels}).astype("category")
    table = cl.effects(study_of("b", cl.Dataset.from_frame(frame), required="a -> b"))
    assert len(table) == 40 * 40
    alike = table.query("cause_state == effect_state")
    assert alike.cause_state.iloc[-1] == "(261 others)"
    assert alike.estimate.min() > 0.9
