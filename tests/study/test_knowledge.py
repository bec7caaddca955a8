import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import csilcsl_core as cl
from csilcsl_core.support import notation
from reference import slow

ALARM, CANCER = cl.load_network("alarm"), cl.load_network("cancer")
CHAIN = cl.Network.from_edges("a -> b -> c -> d\nloner")
METHODS = pytest.mark.parametrize("method", [cl.Settings(), cl.Settings.paper(observed_rows=500)])


def test_the_exact_sum_takes_only_the_graphs_that_obey():
    data = CANCER.sample(60)
    families = slow.bdeu_families(data, [0, 1, 2, 3], 1.0, 3)
    for f, (child, mask) in enumerate(zip(families.children, families.masks, strict=True)):
        parents = {"ABCD"[v] for v in slow.bits(mask)}
        obeys = [not {"B", "C"} & parents, "D" in parents, "B" not in parents, True][child]
        families.log_weights[f] += 0 if obeys else -np.inf
    expected = slow.edge_matrix(families, slow.enumerate_graphs(families, "uniform"))
    rules = {"required": [("D", "B")], "forbidden": "B -> C", "tiers": [["A"], ["B", "C"]]}
    found = cl.edge_posterior(data, list("ABCD"), "uniform", score="bdeu", **rules)
    assert found.matrix == pytest.approx(expected, abs=1e-9)


@METHODS
def test_a_study_honours_knowledge_even_against_the_rows(method):
    rules = {"required": "FIO2 -> TPR", "forbidden": "TPR -> BP", "tiers": "CATECHOL; TPR"}
    posterior = cl.Study(ALARM, "TPR", method.replace(**rules)).step().posterior
    assert posterior.probability("FIO2", "TPR") == pytest.approx(1)
    assert posterior.probability("TPR", "BP") == posterior.probability("TPR", "CATECHOL") == 0


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"required": "a -> b, b -> a"}, "form a cycle"),
        ({"required": "a -> b", "forbidden": "a -> b"}, "both required and forbidden"),
        ({"required": "a -> b", "tiers": "b; a"}, "earlier tier"),
        ({"tiers": "a; a, b"}, "in two tiers"),
        ({"required": ["a", "b"]}, "must be a list such as"),
        ({"required": "a ->"}, "Cannot read required"),
        ({"costs": {"a": 0}}, "The cost of 'a' must be a number"),
        ({"costs": "a = cheap"}, "Cannot read costs"),
        ({"forceable": ["lonr"]}, "in forceable. Did you mean 'loner'"),
        ({"required": "a -> d, b -> d", "max_parents": 1}, "allow more parents"),
    ],
)
def test_bad_knowledge_names_its_cause(changes, message):
    with pytest.raises(cl.InputError, match=message):
        cl.Study(CHAIN, "b", cl.Settings(**changes))


NAMES = st.text('ab ,;=->→"\nnoe', min_size=1, max_size=5)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.tuples(NAMES, NAMES), max_size=3))
def test_any_name_survives_its_text(pairs):
    costs = [(name, 1 / 3) for name, _ in pairs]
    values = {"edges": pairs, "tiers": pairs, "names": [a for a, _ in pairs], "costs": costs}
    for kind, value in values.items():
        value = notation.checked(kind, kind, value)
        assert notation.checked(kind, kind, notation.written(kind, value)) == value


def test_costs_divide_scores_and_the_reason_says_so():
    free = cl.Study(CHAIN, "b", cl.Settings(score="bdeu")).recommend()
    dear = cl.Study(CHAIN, "b", cl.Settings(score="bdeu", costs={free.do: 50})).recommend()
    assert dear.do != free.do
    assert dear.scores[free.do] == pytest.approx(free.scores[free.do] / 50)
    assert f"{free.do} would tell more, but costs 50" in dear.reason


@pytest.mark.parametrize("strategy", ["information_gain", "target_edges"])
def test_a_variable_outside_the_local_set_can_be_recommended(strategy):
    study = cl.Study(ALARM, "BP", cl.Settings(strategy=strategy, forceable=["MINVOLSET"]))
    assert "MINVOLSET" not in study.rounds[0].blanket
    assert list(study.recommend().scores) == [study.recommend().do] == ["MINVOLSET"]


@METHODS
def test_it_says_when_no_feasible_experiment_can_settle_an_edge(method):
    def cautions(*forceable):
        study = cl.Study(CHAIN, "b", method.replace(score="bdeu", forceable=forceable))
        return " ".join(study.recommend().cautions)

    assert "settle the direction of the edges between b and a, c" in cautions("loner")
    assert "settle" not in cautions("a")


def test_with_nothing_to_force_it_recommends_observing():
    study = cl.Study(CHAIN, "b", cl.Settings(forceable=[]))
    assert study.recommend().do is None
    assert study.step().do is None


def test_it_says_when_no_experiment_is_worth_running():
    study = cl.Study(CHAIN, "b", cl.Settings(score="bdeu"))
    assert not study.recommend().cautions
    study.run()
    assert "No experiment looks worth running" in study.recommend().cautions[0]


def test_a_required_loop_needs_feedback_and_real_values():
    loop, network = "a -> b, b -> a", cl.Network.from_edges("a -> b -> a", continuous=True)
    with pytest.raises(cl.InputError, match=r"cycle: a → b → a.*feedback"):
        cl.Settings(required=loop, feedback=False)
    for source, score in (cl.Network.from_edges("a -> b"), "auto"), (network, "mixture"):
        with pytest.raises(cl.InputError, match=r"cycle.*real values"):
            cl.Study(source, "a", cl.Settings(required=loop, score=score))
    with pytest.raises(cl.InputError, match=r"cycle.*without loops"):
        cl.edge_posterior(network.sample(50), required=loop)


def test_a_required_loop_holds():
    network = cl.Network.from_edges("a -> b -> a", continuous=True)
    study = cl.Study(network, "a", cl.Settings(required="a -> b, b -> a"))
    assert study.rounds[0].posterior.feedback.loc["a", "b"] == pytest.approx(1)
