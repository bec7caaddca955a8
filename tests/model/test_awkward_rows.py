"""The score on rows that it was not made for."""

import numpy as np
import pandas as pd
import pytest

import csilcsl_core as cl
from model.tables import ASSAY, above, acyclic, assay, dataset, learned, linked, links

NOISES = {
    "normal": lambda rng, size: rng.normal(size=size),
    "skewed": lambda rng, size: np.exp(1.5 * rng.normal(size=size)),
    "heavy tails": lambda rng, size: rng.standard_cauchy(size),
    "mostly zero": lambda rng, size: np.maximum(rng.normal(size=size) - 0.8, 0),
    "counts": lambda rng, size: rng.poisson(15, size),
}


@pytest.mark.parametrize("kind", NOISES)
@pytest.mark.parametrize("rows", [25, 1000])
def test_noise_makes_no_edge(kind, rows):
    frame = pd.DataFrame(NOISES[kind](np.random.default_rng(0), (rows, 8)))
    record = learned(frame)
    assert not linked(record, 0.9)
    assert len(linked(record, 0.7)) <= (3 if rows < 100 else 0)


@pytest.mark.parametrize("rows", [2000, 20_000, 200_000])
def test_more_rows_make_no_false_edge(rows):
    record = acyclic(assay(rows))
    assert above(record, 0.7) == above(record, 0.3) == ASSAY
    assert linked(learned(assay(rows)), 0.9) == links(ASSAY)


def test_a_slight_misfit_does_not_become_an_edge():
    frame = assay(200_000)
    frame["second"] += 0.015 * frame.other
    assert linked(acyclic(frame), 0.3) == links(ASSAY)


WRONG_MODELS = {
    "levelling off": {"mark": lambda x: 2 * np.tanh(x)},
    "rising and falling": {"mark": lambda x: x**2 / 2},
    "a product": {"grow": lambda a, b: a * b + a + b},
    "heavy tails": {"draw": lambda rng, size: rng.standard_t(3, size)},
    "a sum of skewed parts": {"draw": lambda rng, size: np.exp(0.7 * rng.normal(size=size))},
    "even spreads": {"draw": lambda rng, size: rng.uniform(-2, 2, size)},
}


@pytest.mark.parametrize("kind", WRONG_MODELS)
def test_relations_need_not_be_straight_or_normal(kind):
    record = learned(assay(5000, **WRONG_MODELS[kind]))
    assert linked(record, 0.9) == links(ASSAY)
    assert above(record, 0.9) <= ASSAY


def test_two_effects_of_one_product_are_not_linked():
    frame = assay(3000)[["dose", "temp", "other"]]
    rng = np.random.default_rng(1)
    for name in "a", "b":
        frame[name] = frame.dose * frame.temp + frame.dose + frame.temp + rng.normal(size=3000)
    assert above(acyclic(frame), 0.5) == {(c, e) for c in ("dose", "temp") for e in "ab"}


READINGS = {
    "skewed": lambda frame: np.exp(frame / 2),
    "other units": lambda frame: frame * 1e-9 + 5e-6,
    "huge units": lambda frame: frame * 1e200,
    "floor": lambda frame: frame.assign(growth=frame.growth.clip(lower=-0.5)),
    "floor and ceiling": lambda frame: frame.clip(-1.5, 1.5),
    "slips": lambda frame: frame.assign(growth=frame.growth.mask(frame.index % 400 == 0, 9999)),
    "infinite": lambda frame: frame.assign(growth=frame.growth.mask(frame.index < 3, np.inf)),
    "a tenth missing": lambda frame: frame.mask(np.random.default_rng(1).random(frame.shape) < 0.1),
    "many missing": lambda frame: frame.mask(np.random.default_rng(1).random(frame.shape) < 0.35),
    "one column mostly missing": lambda frame: frame.assign(other=frame.other[:40]),
    "missing where the dose is high": lambda frame: frame.assign(
        growth=frame.growth.mask(frame.dose > 0.5)
    ),
}


@pytest.mark.parametrize("kind", READINGS)
def test_the_way_of_reading_does_not_change_the_graph(kind):
    record = learned(READINGS[kind](assay(3000)))
    assert linked(record, 0.7) >= links(ASSAY)
    assert above(record, 0.9) <= ASSAY
    assert record.posterior.rows == 3000


@pytest.mark.parametrize("shape", [lambda x: x, np.tanh, lambda x: x**3, np.exp])
@pytest.mark.parametrize("tails", [3, 100])
def test_observation_alone_leaves_a_pairs_direction_open(shape, tails):
    rng = np.random.default_rng(0)
    cause = rng.normal(size=4000)
    frame = pd.DataFrame({"cause": cause, "effect": shape(cause) + rng.standard_t(tails, 4000)})
    record = learned(frame)
    assert linked(record, 0.99)
    assert record.posterior.matrix.max() < 0.7


def test_labels_and_real_values_share_one_graph():
    frame = assay(3000, grow=lambda dose, temp: dose + 2.0 * (abs(temp) < 0.5))
    frame["temp"] = np.array(["cold", "mild", "warm"])[np.digitize(frame.temp, [-0.5, 0.5])]
    frame["second"] = np.where(frame.second > 1, "sick", "well")
    assert above(acyclic(frame), 0.5) == ASSAY


def test_a_label_beside_a_real_value_leaves_the_direction_open():
    frame = assay(3000)[["growth", "first"]].assign(first=lambda f: f["first"] > 0)
    edges = learned(frame).posterior.edges
    assert edges.loc["growth", "first"] == pytest.approx(0.5, abs=0.39)


def test_labels_that_act_only_together_are_linked_beside_a_real_column():
    rng = np.random.default_rng(0)
    a, b = rng.random((2, 1000)) < 0.5
    frame = pd.DataFrame({"c": a ^ b ^ (rng.random(1000) < 0.1), "a": a, "b": b})
    record = learned(frame.assign(x=rng.normal(size=1000)))
    # Any one of the three may be the effect of the others.
    assert len(linked(record) & links(["ab", "ac", "bc"])) >= 2
    assert not above(record, 0.7)


@pytest.mark.parametrize("rows", [0, 1, 2, 5])
def test_a_study_starts_from_next_to_nothing(rows):
    network = cl.Network.from_edges("a -> t -> b", continuous=True)
    study = cl.Study(network, "t", cl.Settings(observed_rows=rows, batch_rows=rows + 1))
    assert study.rounds[0].posterior.matrix.max() < 0.75
    assert np.isfinite(list(study.step().recommendation.scores.values())).all()


def test_a_table_of_labels_alone_is_scored_by_the_mixture():
    network = cl.load_network("asia")
    ours, mixture = (
        cl.Study(network, "lung", cl.Settings(score=s)).step() for s in ("auto", "mixture")
    )
    assert ours == mixture


@pytest.mark.parametrize("kind", WRONG_MODELS)
def test_the_exact_sum_takes_the_score_too(kind):
    edges = cl.edge_posterior(dataset(assay(3000, **WRONG_MODELS[kind]))).edges
    either = (edges + edges.T).stack()
    found, edges = links(either.index[either > 0.7]), edges.stack()
    assert links(edges.index[edges > 0.9]) <= links(ASSAY)
    # No one scale makes a sum of skewed parts straight, and the misfit can leave a link.
    assert found >= links(ASSAY) if "skewed" in kind else found == links(ASSAY)


def test_variables_that_wander_apart_are_not_surely_linked():
    walks = np.random.default_rng(0).normal(size=(2000, 5)).cumsum(axis=0)
    record = learned(pd.DataFrame(walks))
    assert not linked(record, 0.9)
    assert any("wander slowly" in note for note in record.notes)


def test_the_order_of_a_sorted_table_does_not_matter():
    record = learned(assay(3000).sort_values("dose"))
    assert record.posterior.matrix == pytest.approx(learned(assay(3000)).posterior.matrix, abs=0.05)
    assert not record.notes


def test_the_order_of_rows_with_gaps_does_not_matter():
    frame = READINGS["many missing"](assay(400))
    one, other = (learned(frame.sample(frac=1, random_state=k)).posterior for k in (0, 1))
    assert one.matrix == pytest.approx(other.matrix, abs=0.05)
