import pickle

import pytest

import csilcsl_core as cl

NETWORK = cl.Network.from_edges("a -> t -> b")


class Bench:
    """A laboratory that does not know its own graph."""

    graph = None

    def __init__(self):
        self.asked = []

    def sample(self, rows, do, seed):
        self.asked.append((rows, dict(do or {})))
        return NETWORK.sample(rows, do, seed)


def test_any_object_that_answers_experiments_is_a_laboratory():
    bench = Bench()
    ours, networks = cl.Study(bench, "t"), cl.Study(NETWORK, "t")
    drug = cl.Experiment("drug", do={"a": "yes", "b": None}, rows=30)
    record = ours.step(drug)
    assert bench.asked == [(1000, {}), (30, {"a": "yes", "b": None})]
    assert (record.forced, record.do, record.target_error) == (("a", "b"), "a;b", None)
    assert record.posterior == networks.step(drug).posterior
    assert ours.network is None


def test_a_name_with_a_semicolon_stays_one_name():
    study = cl.Study(cl.Network.from_edges([("a;b", "t")]), "t")
    assert study.step("a;b").forced == ("a;b",)


def test_an_experiment_is_a_value():
    drug = cl.Experiment("drug", do="a", cost=2)
    assert {drug} == {pickle.loads(pickle.dumps(drug)), cl.Experiment("drug", {"a": None}, None, 2)}


@pytest.mark.parametrize("wrong", [{"rows": 0}, {"cost": 0}, {"do": ["a"]}, {"name": " "}])
def test_a_faulty_experiment_is_refused(wrong):
    with pytest.raises(cl.InputError):
        cl.Experiment(**{"name": "drug"} | wrong)
