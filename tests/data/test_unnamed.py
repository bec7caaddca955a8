"""A column that says what was forced, and that nobody named."""

import pytest

import csilcsl_core as cl
from data.helpers import csv, noted, read, reals, titles

PAPER = cl.Settings.paper()


def table(**more):
    return csv(a=["no", "yes"] * 15, b=["no", "no", "yes"] * 10, **more)


@pytest.mark.parametrize(
    ("name", "control", "cell"),
    [("do", "", "a"), ("Perturbation", "ctrl", "a"), ("setting", "", "a=yes")],
)
def test_a_plain_column_is_taken(name, control, cell):
    text = table(**{name: [control, cell] * 15})
    data = read(text)
    assert data.variables == ("a", "b") and titles(data)[:2] == [control or "observed", cell]
    assert noted(data, repr(name), "taken as the intervention column")
    assert read(text, False).variables == ("a", "b", name)
    assert titles(read(text, drop=name))[1] == "observed"


@pytest.mark.parametrize("like", [False, True])
def test_a_batch_brings_its_own(like):
    first = read(table())
    batch = read(table(do=["", "b"] * 15), like=first if like else None)
    assert titles(first.join(batch, repeats=True))[-1].startswith("b")


@pytest.mark.parametrize(
    "more", [{"INT": [0, 1, 2]}, {"intervention": ["", "pill", ""]}, {"ko": ["", "a", "Q9"]}]
)
def test_nothing_is_learned_from_an_unclear_column(more):
    ((name, cells),) = more.items()
    data = read(text := table(**{name: cells * 10}))
    for learn in lambda: cl.Study(data, "b"), lambda: read(table()).join(data):
        with pytest.raises(cl.InputError, match=f"column '{name}' say what was forced.*row 3"):
            learn()
    for answered in data.drop(name), data.rebin({name: None}), read(text, conditions="a"):
        assert cl.Study(answered, "b", PAPER).rounds[0].rows == 30


def test_a_lone_1_needs_its_target():
    text = table(given=[0, 1] * 15)
    with pytest.raises(cl.InputError, match=r"Was that meant\?.*treatments=\{'1': 'a'\}"):
        cl.Study(read(text, "given"), "b")
    study = cl.Study(read(text, "given", treatments={"1": "b"}), "a", PAPER)
    assert study.data.conditions[1].forced == ("b",)


def test_other_columns_stay_variables():
    more = {"DO": reals(30), "choice": ["a", "b"] * 15, "treatment": ["placebo", "pill"] * 15}
    data = read(table(**more))
    assert data.variables == ("a", "b", *more) and not noted(data, "forced")
