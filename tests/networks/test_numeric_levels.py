"""A continuous network takes a number as a level."""

import io

import pytest

import csilcsl_core as cl
from csilcsl_core.data import levels_given
from csilcsl_core.networks.faults import with_faults

NET = cl.Network.from_edges("x -> y -> z", continuous=True)


def means(data):
    return dict(zip(data.variables, data.values(range(3)).mean(axis=1), strict=True))


@pytest.mark.parametrize("level", [1.2, "1.2", -3])
def test_a_number_holds_the_variable_and_its_effects_follow_the_weights(level):
    found, weight = means(NET.sample(20_000, {"y": level})), NET.weights("z")["y"]
    assert found == pytest.approx({"x": 0, "y": float(level), "z": weight * float(level)}, abs=0.03)


@pytest.mark.parametrize("fault", ["bent", "soft"])
def test_with_a_fault_the_number_is_in_the_units_of_the_readings(fault):
    laboratory = with_faults(NET, [fault], 0)
    assert means(laboratory.sample(20_000, {"y": 2.5}, 0))["y"] == pytest.approx(2.5, abs=0.03)


def test_a_level_that_cannot_be_is_refused():
    for level in float("nan"), "1e999", True, "lots":
        with pytest.raises(cl.InputError, match="'y'"):
            NET.sample(5, {"y": level})
    with pytest.raises(cl.InputError, match="above 0"):
        with_faults(NET, ["bent"], 0).sample(5, {"y": -1}, 0)
    with pytest.raises(cl.InputError, match="state"):
        cl.load_network("chain").sample(5, {"wet": 1.2})


@pytest.mark.slow
def test_the_best_setting_is_planned_stepped_and_saved_with_its_number():
    study = cl.Study(NET, "z", cl.Settings(strategy="passive"))
    study.step("y")
    best = study.best("max", at_most=1)
    predicted = study.predict(best).loc["z"]
    plan = study.plan(2, confirm=best)
    assert plan[0] == best and plan.cost <= 2 and "prediction" in plan.reasons[0]
    assert f"y={best.levels['y']}" in plan.sheet().iloc[:, 1].tolist()
    with pytest.raises(cl.InputError, match="over the budget"):
        study.plan(0.5, confirm=best)

    new = slice(len(study.data), None)
    study.step(best)
    came = means(study.data.take(new))["z"]
    assert came == pytest.approx(predicted.baseline + predicted["shift"], abs=0.4)
    study.save(file := io.BytesIO())
    ((condition, _),) = levels_given(cl.Study.load(io.BytesIO(file.getvalue())).data, new)
    assert dict(condition.do) == best.levels
