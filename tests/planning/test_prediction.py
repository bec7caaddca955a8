"""`Study.predict`, `Study.best`, and their track record."""

import io
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import erf

import csilcsl_core as cl
from csilcsl_core.findings import failures_in_words
from csilcsl_core.planning.prediction.mechanisms import Terms
from csilcsl_core.planning.prediction.passing_on import pass_on
from findings import shapes
from findings.truth import true_effect

QUIET = cl.Settings(strategy="passive")


def study_of(frames, target="y", design=None, **settings):
    data = cl.Dataset.from_frame(pd.concat(frames), "do", **design or {})
    return cl.Study(data, target, QUIET.replace(**settings))


def chain(rng, rows, do=""):
    """u → x → m → y, x → y and u → y, in units far from 0 and 1."""
    u, x, m, y = rng.normal(size=(4, rows))
    x = x - 1.5 if do == "x" else x + u
    m = m - 1.5 if do == "m" else m + 0.8 * x
    y = y + m + 0.5 * x + u
    u = pd.Series(u)
    return pd.DataFrame({"y": 500 + 20 * y, "x": 100 + 10 * x, "m": m, "u": u, "do": do})


@cache
def learned_chain():
    rng = np.random.default_rng(0)
    return study_of([chain(rng, 2000), chain(rng, 400, "x"), chain(rng, 400, "m")])


def process(rng, rows, do=""):
    """a and b act only together, c has a best value, and d is idle."""
    a, b, c, d = rng.uniform(-2, 2, (4, rows))
    y = a * b - (c - 0.5) ** 2 / 2 + rng.normal(size=rows)
    return pd.DataFrame({"y": y, "a": a, "b": b, "c": c, "d": d, "do": "a;b;c;d"})


@cache
def learned_process():
    return study_of([process(np.random.default_rng(0), 1000)])


def test_a_shift_comes_by_all_paths_and_in_the_users_units():
    table = learned_chain().predict({"x": 110})
    true = pd.Series({"y": 26, "x": 10, "m": 0.8, "u": 0})
    assert table["shift"][true.index].tolist() == pytest.approx(true.tolist(), rel=0.1, abs=0.01)
    assert table.low.y < 26 < table.high.y < table.low.y + 10
    assert table.baseline.y == pytest.approx(500, abs=3)


def test_what_is_held_passes_nothing_on():
    held = learned_chain().predict({"x": 110, "m": 0})["shift"].y
    parts = cl.split_effect(learned_chain(), {"x": 110})["shift"]
    assert [held, *parts] == pytest.approx([10, 10, 16, 26], abs=2.5)


def test_outside_the_range_seen_it_widens_and_says_so():
    near, far = (learned_chain().predict({"x": level}) for level in (130, 220))
    assert "outside the range seen" in far.note.x and not near.note.x
    assert (far.high - far.low).y / 120 > 2 * (near.high - near.low).y / 30


def test_an_open_direction_is_a_wide_interval_and_a_note():
    x, noise = np.random.default_rng(0).normal(size=(2, 1000))
    row = study_of([pd.DataFrame({"x": x, "y": x + noise, "do": ""})]).predict({"x": 2}).loc["y"]
    assert row.low <= 0 and row.high > 1.8 and "To tell, force x" in row.note


def test_a_loop_comes_to_rest_where_its_equations_say():
    net = cl.Network.from_edges("x -> y, y -> z, z -> y", continuous=True)
    study = cl.Study(net, "y", QUIET)
    study.step([cl.Experiment(name, name, rows=1000) for name in "xyz"])
    table, true = study.predict({"x": 1.5}), net.sample(50_000, {"x": "high"})
    assert table["shift"][[*true.variables]].tolist() == pytest.approx(
        true.values(range(3)).mean(axis=1), abs=0.12
    )


def test_labels_move_as_the_network_says():
    net = cl.load_network("asia")
    study = cl.Study(net, "dysp", QUIET.replace(observed_rows=5000))
    study.step([cl.Experiment(name, name, rows=1000) for name in ("smoke", "bronc", "either")])
    row = study.predict({"smoke": "yes"}).loc["dysp"]
    true = true_effect(net, "smoke", "dysp")[
        net.states["smoke"].index("yes"), net.states["dysp"].index(row.state)
    ]
    assert row.baseline + row["shift"] == pytest.approx(true, abs=0.03)
    assert study.predict({"dysp": "yes"})["shift"].smoke == pytest.approx(0, abs=0.01)


def test_a_treatment_is_predicted_at_a_dose_between_those_given():
    rng, dose = np.random.default_rng(0), np.repeat([0, 0, 1, 4, 16], 100)
    x, y = rng.normal(size=(2, 500)) - np.outer([3, 0], dose / (dose + 4))
    frame = pd.DataFrame({"x": x, "y": y + 2 * x, "dose": dose, "do": "drug"})
    study = study_of([frame], design={"dose": "dose", "treatments": {"drug": "x"}})
    table = study.predict({"drug": 8})
    assert table.low.y < -4 < table.high.y < table.low.y + 3
    assert table.equals(study.predict(cl.Experiment("any", treatment="drug", dose=8)))
    assert "never given above 16" in study.predict({"drug": 100}).note.y


def test_a_nudge_drawn_by_lot_gives_the_effect_of_what_users_choose():
    rng = np.random.default_rng(0)
    nudge, keen, own, noise = rng.integers(2, size=20_000), *rng.normal(size=(3, 20_000))
    feature = (keen + own / 2 + nudge > 0.5) * 1
    frame = pd.DataFrame({"nudge": nudge, "feature": feature, "y": feature + 1.5 * keen + noise})
    study = study_of([frame.assign(do="nudge")])
    off, on = (study.predict({"feature": level}).loc["y"] for level in (0, 1))
    assert on["shift"] - off["shift"] == pytest.approx(1, abs=0.3)
    assert "only through feature" in on.note and on.low < 0.5 < on.high


@pytest.mark.parametrize("shape", shapes.SHAPES)
def test_a_band_covers_a_curve_that_no_line_fits(shape):
    assert np.mean([shapes.covered(shape, seed)[0] for seed in range(2)]) > 0.8


def test_the_best_pair_acts_only_together_and_its_gain_is_as_predicted():
    study = learned_process()
    best = study.best("max")
    a, b = (best.do[name] for name in "ab")
    row = study.predict(best).loc["y"]
    assert a * b > 3.7 and row.low < a * b < row.high
    assert study.best("max", at_most=3).do["c"] == pytest.approx(0.5, abs=0.4)
    assert "d" not in study.best("min", at_most=4).do


def test_a_number_is_aimed_at_and_a_menu_is_chosen_from():
    study = learned_chain()
    row = study.predict(study.best(530, at_most=1)).loc["y"]
    assert row.baseline + row["shift"] == pytest.approx(530, abs=5)
    menu = [cl.Experiment(name, {"x": level}) for name, level in (("up", 120), ("down", 80))]
    with_menu = study.relearn(settings=QUIET.replace(experiments=menu))
    assert [with_menu.best(goal).name for goal in ("max", "min")] == ["up", "down"]


def test_a_number_is_reached_by_a_pair_whose_corners_overshoot_it():
    study = learned_process()
    row = study.predict(study.best(1.0)).loc["y"]
    assert row.baseline + row["shift"] == pytest.approx(1, abs=0.25)


def test_an_answer_does_not_depend_on_the_questions_before_it():
    rows = chain(np.random.default_rng(0), 200), chain(np.random.default_rng(1), 100, "x")
    fresh, asked = study_of(rows), study_of(rows)
    asked.predict({"m": 1})
    assert asked.predict({"u": 1}).equals(fresh.predict({"u": 1}))


def test_among_idle_knobs_the_winner_promises_nothing():
    frame = pd.DataFrame(
        np.random.default_rng(0).normal(size=(200, 13)), columns=[*"yabcdefghijkl"]
    )
    study = study_of([frame.assign(do=";".join("abcdefghijkl"))])
    assert study.predict(study.best("max")).low.y <= 0


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda study: study.predict({"xx": 1}), "Unknown variable 'xx'. Did you mean 'x'"),
        (lambda study: study.predict({"x": "hot"}), "Unknown level 'hot' of 'x'"),
        (lambda study: study.best("most"), "must be 'max', 'min' or a number"),
        (lambda study: study.best("max", at_most=0), "at_most"),
        (lambda study: cl.split_effect(study, {"y": 1}), "y is the target"),
        (lambda _: cl.Study(cl.load_network("chain"), "wet").best("max"), "one of its states"),
    ],
)
def test_a_question_that_does_not_fit_is_refused_with_its_cause(ask, message):
    with pytest.raises(cl.InputError, match=message):
        ask(learned_chain())


def test_the_record_holds_what_was_predicted_then_and_survives_saving():
    study = cl.Study(cl.load_network("chain"), "slip", QUIET)
    before = study.predict({"wet": "yes"})
    study.step({"wet": "yes"})
    study.save(file := io.BytesIO())
    record = cl.track_record(cl.Study.load(io.BytesIO(file.getvalue()))).set_index("variable")
    assert record.predicted.slip == before["shift"].slip and record.in_advance.all()
    assert record.came_true.all() and not failures_in_words(record)


def test_conditions_that_came_together_are_predicted_from_each_other():
    record = cl.track_record(learned_chain())
    assert set(record.forced) == {"x", "m"} and not record.in_advance.any()
    assert record.came_true.all()


def test_an_edge_whose_prediction_failed_is_not_robust():
    rng = np.random.default_rng(0)
    study = study_of([chain(rng, 1000), chain(rng, 300, "x"), chain(rng, 300, "m")])
    odd = chain(rng, 300, "m")
    study.add(cl.Dataset.from_frame(odd.assign(y=odd.y + 80), "do"))
    assert "y under m" in failures_in_words(cl.track_record(study))
    verdicts = cl.trust(study).set_index(["cause", "effect"])
    assert verdicts.verdict["m", "y"] == "fragile" and "prediction" in verdicts.reason["m", "y"]
    assert verdicts.verdict["x", "m"] == "robust"


def test_of_a_knob_that_never_varied_nothing_is_known():
    frame = chain(np.random.default_rng(0), 300).assign(knob=5)
    row = study_of([frame]).predict({"knob": 6}).loc["y"]
    assert row.low < -frame.y.std() and row.high > frame.y.std() and "never varied" in row.note


@pytest.mark.parametrize("repeats", [2, 10])
def test_a_factorial_in_its_standard_order_keeps_its_interaction(repeats):
    frame = pd.DataFrame(np.repeat([*product([-1, 1], repeat=4)], repeats, 0), columns=[*"abcd"])
    frame["y"] = (
        3 * frame.a * frame.b + 1.5 * frame.c + np.random.default_rng(1).normal(size=len(frame))
    )
    study = study_of([frame.assign(do="a;b;c;d")])
    assert (study.rounds[0].posterior.edges.y[[*"abc"]] > 0.9).all()
    assert study.predict({"a": 1, "b": -1})["shift"].y == pytest.approx(-3, abs=0.7)


def test_a_rate_follows_its_logistic_curve_and_stays_a_rate():
    rng = np.random.default_rng(0)
    a, b = rng.uniform(-1, 1, (2, 2000))
    frame = pd.DataFrame({"a": a, "b": b, "y": 1 * (rng.logistic(size=2000) < 2 * (a + b) - 3)})
    study = study_of([frame.assign(do="a;b")])
    for level in -0.9, 0.9:
        row = study.predict({"a": level, "b": level}).loc["y"]
        rate = 1 / (1 + np.exp(3 - 4 * level))
        assert row.baseline + row["shift"] == pytest.approx(rate, abs=0.01 + rate / 6)


def test_an_amount_that_is_mostly_nothing_moves_as_its_mean_does():
    rng, arm = np.random.default_rng(0), np.arange(6000) % 2
    spend = (rng.random(6000) < 0.2 + 0.2 * arm) * np.exp(3 + rng.normal(size=6000) / 2)
    study = study_of([pd.DataFrame({"arm": arm, "y": spend, "do": "arm"})])
    off, on = (study.predict({"arm": level})["shift"].y for level in (0, 1))
    assert on - off == pytest.approx(spend[arm == 1].mean() - spend[arm == 0].mean(), rel=0.1)


@pytest.mark.parametrize(("back", "shift"), [(0.5, 2), (-2.5, 1 / 3.5), (1.2, None)])
def test_a_loop_rests_at_its_closed_form_or_is_seen_to_run_away(back, shift):
    """x → y ⇄ z, with x pushed by 1."""
    causes, line = np.array([[0, -1], [2, -1], [1, -1]]), np.arange(-1.0, 34)
    terms = Terms(causes, np.ones((1, 3), bool), np.float32([[line, back * line, line]]))
    changes, fixed = np.float32([[[1], [0], [0]]]), np.array([[True, False, False]])
    graph = np.tile([0.0, 32], (3, 1)), np.array([[0, 1, 2]]), np.array([0, 0, 2, 3])
    rests = pass_on(0 * changes, *graph, terms, fixed, changes)
    assert changes[0, 1, 0] == pytest.approx(shift, abs=0.02) if shift else not rests[0]


def test_a_middle_state_gains_where_the_mean_stays():
    rng = np.random.default_rng(0)
    x = rng.normal(size=1000)
    y = 2 * x + rng.normal(size=1000)
    frame = pd.DataFrame({"x": x, "g": np.select([y < -1, y < 1], ["reject", "fair"], "premium")})
    settings = cl.Settings(required="x -> g", hidden_causes=False, feedback=False)
    study = cl.Study(cl.Dataset.from_frame(frame), "g", settings)
    row = study.predict({"x": 0}, "fair").loc["g"]
    assert 0.2 < row.low < erf(0.5**0.5) - erf(0.1**0.5) < row.high < 0.5
    assert study.best("fair").do["x"] == pytest.approx(0, abs=0.4)


def test_past_the_range_a_curve_that_ended_flat_is_in_doubt_too():
    rng = np.random.default_rng(0)
    x = rng.uniform(-3, 3, 2000)
    frame = pd.DataFrame({"x": x, "y": x.clip(max=0) + 0.1 * rng.normal(size=2000), "do": "x"})
    study = cl.Study(cl.Dataset.from_frame(frame, "do"), "y")
    near, far = (study.predict({"x": level}).loc["y"] for level in (2.5, 9))
    assert far.low < near["shift"] < far.high
    assert far.high - far.low > 2 > 4 * (near.high - near.low)
