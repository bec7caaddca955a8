import numpy as np
import pandas as pd
import pytest

import csilcsl_core as cl
from data.helpers import upload


def rows(count, seed, mean=10):
    return pd.DataFrame(np.random.default_rng(seed).normal(mean, 1, (count, 3)), columns=[*"abc"])


@pytest.mark.parametrize("mean", [0, 10])
@pytest.mark.parametrize("factor", [1000, 1 / 1000, [1, 1000, 1]])
@pytest.mark.parametrize("condition", ["", "a=low"])
def test_a_batch_in_other_units_is_asked_about(mean, factor, condition):
    data = cl.Dataset.from_frame(rows(100, 0, mean))
    batch = cl.Dataset.from_frame(rows(20, 1, mean) * factor, conditions=condition)
    with pytest.raises(cl.InputError, match=r"other units\?.* b \(about .*same_units=True"):
        data.join(batch)
    assert len(data.join(batch, same_units=True)) == 120


def test_a_large_effect_is_no_change_of_units():
    data = cl.Dataset.from_frame(rows(100, 0))
    forced_far = cl.Dataset.from_frame(rows(20, 1) * [1000, 20, 0.2], conditions="a=high")
    beside_controls = pd.concat([rows(5, 2), (rows(20, 3) * 1000).assign(do="a=high")])
    assert len(data.join(forced_far).join(cl.Dataset.from_frame(beside_controls, "do"))) == 145


def test_a_few_values_near_zero_are_no_change_of_units():
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(103, 300))).add_prefix("g")
    assert len(cl.Dataset.from_frame(wide[:100]).join(cl.Dataset.from_frame(wide[100:]))) == 103


@pytest.mark.parametrize(("factor", "offset"), [(10, 0), (0.1, 0), (1, 273.15), (1.8, 32)])
def test_a_known_conversion_is_asked_about_and_an_effect_of_its_size_is_not(factor, offset):
    data, new = cl.Dataset.from_frame(rows(100, 0)), rows(60, 1)
    with pytest.raises(cl.InputError, match=r"other units\?.* b \(about"):
        data.join(cl.Dataset.from_frame(new.assign(b=new.b * factor + offset), conditions="a"))
    shifted = new.assign(b=new.b + 10 * (factor - 1) + offset / 2)
    assert len(data.join(cl.Dataset.from_frame(shifted, conditions="a"))) == 160


def test_files_that_are_read_together_are_asked_about_too():
    tables = {"mg.csv": rows(20, 1) * 1000, "g.csv": rows(100, 0)}
    files = [upload(table.to_csv(index=False), name) for name, table in tables.items()]
    with pytest.raises(cl.InputError, match=r"rows of mg.csv in other units\?.*same_units=True"):
        cl.read_data(files, conditions=["a", ""])
    assert len(cl.read_data(files, conditions=["a", ""], same_units=True)) == 120
