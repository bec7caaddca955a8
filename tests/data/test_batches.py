"""What was forced, one file per condition, and later batches."""

import pickle

import numpy as np
import pandas as pd
import pytest

import csilcsl_core as cl
from data.helpers import assert_same, cells, csv, noted, read, reals, upload

COIN = ["Yes", "No"] * 15
HIGH = reals(30, 1) + 1000
FIRST = csv(id=range(30), pmek=reals(30), ill=COIN, gene=["AA", "Aa"] * 15, junk=COIN, do=[""] * 30)
DATA = read(FIRST, "do", rename={"pmek": "Mek"}, drop="junk", missing=["n.d.", "NA"])


def forced(data):
    return [str(data.conditions[number]) for number in data.condition_of_row]


def test_interventions_by_name_and_by_number():
    names = read(csv(a=COIN[:4], b=COIN[:4], do=["", "b", "a; b", "NA"]), "do")
    numbers = read(csv(a=COIN[:4], b=COIN[:4], INT=["0", "2.0", "1;2", ""]), "INT")
    assert forced(names) == forced(numbers) == ["", "b", "a;b", ""]
    assert names.forced_mask([0, 1]).tolist() == [[0, 0, 1, 0], [0, 1, 1, 0]]
    assert noted(numbers, "2 is b")


def test_a_name_that_is_a_number_is_a_name():
    assert forced(read("1,0,do\nx,x,0\ny,y,1\nx,y,\n", "do")) == ["0", "1", ""]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Mek,Erk,do\nx,x,\n\ny,y,Mekk\n", "'Mekk' in row 4 of cells.csv. Did you mean 'Mek'"),
        ("a,b,do\nyes,x,\nno,y,a=yess\n", "'yess' of 'a' in row 3.*Did you mean 'yes'"),
        ("a,b,do\nx,x,0\ny,y,3\n", "column 3 is no measurement"),
        ("do,a,b\n0,x,x\n2,y,y\n", "with or without 'do'"),
        ("a,b,do\nx,x,\ny,y,a=x;a=y\n", "in two ways"),
    ],
)
def test_a_faulty_intervention_is_refused_with_its_row(content, cause):
    with pytest.raises(cl.InputError, match=cause):
        read(content, "do")


def test_a_level_counts_whatever_was_read():
    values = np.r_[reals(30), HIGH]
    data = read(csv(Mek=values, do=[""] * 30 + ["Mek=low"] * 30), "do")
    assert noted(data, "Mek=low", "disagree in 30 of 30")
    for each in (data, data.rebin(2), data.rebin(7)):
        assert cells(each, "Mek")[30:] == ["low"] * 30
    bare = read(csv(Mek=values, do=[""] * 30 + ["Mek"] * 30), "do")
    assert "low" not in cells(bare, "Mek")[30:]
    assert noted(bare, "no level", "Mek")


def test_a_level_can_be_a_dose_or_stand_in_for_a_reading():
    text = csv(x=[*reals(28), None, 1], a=[*COIN[:29], None], do=[""] * 28 + ["x=999", "a=Off"])
    data = read(text, "do")
    assert (cells(data, "x")[28], cells(data, "a")[29]) == ("high", "Off")


def test_files_are_binned_together_and_stay_apart():
    texts = [csv(x=reals(30), a=COIN), csv(a=COIN, x=HIGH), csv(x=HIGH + 1000, a=COIN)]
    files = [upload(text, name) for text, name in zip(texts, "ppq", strict=True)]
    data = cl.read_data(files, conditions=["", "", "a=No"])
    assert cells(data, "x") == ["low"] * 30 + ["medium"] * 30 + ["high"] * 30
    assert [each.title for each in data.conditions] == [
        "observed (p)",
        "observed (p (2))",
        "a=No (q)",
    ]
    assert_same(cl.read_data(files, conditions={"q": "a=No"}), data)
    with pytest.raises(cl.InputError, match="r lacks the column 'a'"):
        cl.read_data([*files, upload(csv(x=HIGH), "r")])


def test_what_cannot_be_learned_is_said_while_it_holds():
    data = read(csv(a=COIN, b=COIN), conditions="a")
    assert noted(data, "no observed rows")
    assert noted(data, "a is forced in every row")
    assert cl.edge_posterior(data).probability("a", "b") > 0.99
    assert not data.join(read(csv(a=COIN, b=COIN))).notes


def test_a_tiny_batch_read_on_its_own_is_coded_like_the_old_rows():
    batch = read("gene,do,ill,pmek\naa,,YES,-5\nAA,pmek=medium,yes,500\nAa,,n.d.,500\n")
    data = DATA.join(batch)
    assert cells(data, "Mek")[30:] == ["low", "medium", "high"]
    assert cells(data, "ill")[30:] == ["Yes", "Yes", None]
    assert cells(data, "gene")[30:] == ["aa", "AA", "Aa"]
    assert forced(data)[30:] == ["", "Mek=medium", ""]
    assert noted(data, "gene gains the new state 'aa'")
    assert np.array_equal(data.codes[:, :30], DATA.codes)


def test_a_batch_column_that_looks_like_an_id_keeps_its_values():
    text = csv(pmek=range(1000, 1030), ill=["No"] * 30, gene=["AA"] * 30, extra=COIN)
    assert "pmek" not in read(text).variables
    data = DATA.join(read(text))
    assert cells(data, "Mek")[30:] == ["high"] * 30
    assert noted(data, "one bin", "Mek (high)")
    assert noted(data, "Left out", "'extra'")
    assert_same(DATA.join(read(text, like=DATA)), data)
    assert read(text, like=DATA).states == DATA.states
    assert data.rebin(3).describe()["cut points"][1][1] > 1000


def test_a_batch_may_hold_the_bins_themselves():
    bins = cl.Dataset.from_frame(DATA.to_frame())
    assert_same(DATA.join(bins, repeats=True), DATA.join(DATA, repeats=True))


def test_swapped_names_are_swapped_in_a_batch_too():
    text = csv(a=COIN, b=["p", "q"] * 15)
    data = read(text, rename={"a": "b", "b": "a"})
    for batch in (read(text), data, cl.Dataset.from_frame(data.to_frame()), read(text, like=data)):
        assert cells(data.join(batch), "b") == COIN * 2


def test_each_batch_is_a_condition_but_simulated_rows_need_none():
    data = DATA.join(read(FIRST, "do"), repeats=True).join(read(FIRST, "do"), repeats=True)
    assert [each.label for each in data.conditions] == ["", "cells.csv", "cells.csv (2)"]
    assert len(DATA.take(slice(9)).join(DATA.take(slice(9, None))).conditions) == 1
    asia = cl.load_network("asia")
    assert len(asia.sample(5).join(asia.sample(5, seed=1)).conditions) == 1


def test_simulated_rows_take_a_file_in_another_order():
    sample = cl.load_network("asia").sample(20, do="tub")
    frame = sample.to_frame().iloc[:, ::-1].rename(columns={"lung": "Lung"})
    data = sample.join(read(frame.to_csv(index=False), "do"), repeats=True)
    assert np.array_equal(data.codes[:, 20:], sample.codes)


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"Mek": HIGH, "gene": ["AA"] * 30, "il": COIN}, "lack the column 'ill'. Is it 'il'"),
        ({"Mek": COIN, "gene": ["AA"] * 30, "ill": COIN}, "holds numbers, but also 'Yes' in row 1"),
        ({"Mek": HIGH, "gene": ["AA"] * 30, "ill": HIGH}, "30 new numbers in 'ill'"),
    ],
)
def test_a_batch_that_does_not_fit_leaves_the_study_unchanged(columns, cause):
    study = cl.Study(DATA, "ill", cl.Settings.paper())
    with pytest.raises(cl.InputError, match=cause):
        study.add(cl.Dataset.from_frame(pd.DataFrame(columns)))
    assert (len(study.rounds), study.data) == (1, DATA)


def test_a_dataset_reaches_another_process_with_its_values():
    part = DATA.take(np.arange(30) > 5).take(np.arange(20))
    assert_same(pickle.loads(pickle.dumps(part)).rebin(4), DATA.take(slice(6, 26)).rebin(4))
