import pytest

import csilcsl_core as cl

CHAIN = cl.Network.from_edges("a -> b -> c\nloner")
FUTILE = "No experiment looks worth running"


def settled(**settings):
    plain = cl.Settings(score="bdeu", hidden_causes=False, feedback=False)
    study = cl.Study(CHAIN, "b", plain.replace(**settings))
    study.step("b")
    assert study.rounds[-1].target_entropy < 0.15
    return study.recommend()


def test_a_settled_study_is_told_to_stop_and_not_to_force():
    advice = settled()
    assert FUTILE in advice.cautions[0]
    assert "force" not in advice.reason.lower()
    assert advice.do == next(iter(advice.scores))
    assert advice.reason.startswith("You can stop here")


@pytest.mark.parametrize(
    "settings", [{"strategy": lambda evidence: {"a": 1.4}}, {"costs": {"a": 0.01}}]
)
def test_a_high_score_is_never_called_not_worth_running(settings):
    advice = settled(**settings)
    assert advice.scores["a"] > 1
    assert advice.reason.startswith("Force a")
    assert FUTILE not in " ".join([advice.reason, *advice.cautions])
