import numpy as np
import pandas as pd
import pytest

import csilcsl_core as cl
from data.helpers import noted


def frame(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    dose = rng.normal(size=rows)
    growth = dose + rng.normal(size=rows)
    return pd.DataFrame({"dose": dose, "growth": growth, "site": rng.choice(list("abc"), rows)})


def with_gaps(column):
    return column.mask(np.random.default_rng(1).random(len(column)) < 0.3)


@pytest.mark.parametrize(
    ("original", "copy"),
    [
        ("growth", lambda x: x * 1000),
        ("growth", lambda x: (32 + 1.8 * x).round(1)),
        ("growth", lambda x: 100 - x),
        ("growth", np.exp),
        ("growth", with_gaps),
        ("site", lambda x: x.map({"a": 3, "b": 1, "c": 2})),
        ("site", with_gaps),
    ],
)
def test_a_copy_is_named_and_kept(original, copy):
    table = frame()
    data = cl.Dataset.from_frame(table.assign(twin=copy(table[original])))
    assert data.copies == ((original, "twin"),)
    assert noted(data, f"{original} and twin are copies") and "twin" in data.variables


@pytest.mark.parametrize(
    "other",
    [
        lambda t: t.growth + np.random.default_rng(2).normal(0, 0.05, len(t)),
        lambda t: t.growth.clip(lower=0),
        lambda t: t.growth > 0,
        lambda t: t.site == "a",
        lambda t: t.site.mask(t.index == 7, "d"),
        lambda t: t.site * 0,
    ],
)
def test_a_close_effect_is_no_copy(other):
    table = frame()
    assert cl.Dataset.from_frame(table.assign(other=other(table))).copies == ()


@pytest.mark.parametrize("rows", [3, 13, 40])
def test_chance_makes_no_copies(rows):
    rng = np.random.default_rng(rows)
    cells = np.hstack([rng.random((rows, 150)) < 0.1, rng.normal(size=(rows, 50))])
    assert cl.Dataset.from_frame(pd.DataFrame(cells)).copies == ()


def test_only_different_readings_separate_copies():
    def rows(seed, do, **changes):
        table = frame(seed=seed).eval("mg = growth * 1000").eval("kg = growth / 1000")
        return cl.Dataset.from_frame(table.assign(**changes), conditions=do)

    data = rows(0, "").join(rows(1, "growth=high"))
    assert data.copies == (("growth", "mg", "kg"),)
    assert data.join(rows(2, "mg", mg=frame(seed=9).dose)).copies == (("growth", "kg"),)
