import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import csilcsl_core as cl
from csilcsl_core.data import conditions_by_file, outline
from data.helpers import DRUGS, LONG, WIDE, melted, noted, plate, read, reals, titles, upload

FILES = Path(__file__).parents[1] / "cases"


def wide(frame=None, **options):
    return cl.Dataset.from_frame(plate() if frame is None else frame, "drug", **WIDE | options)


def long(frame, **options):
    return read(frame.to_csv(index=False), "drug", **LONG | options)


def groups(data):
    return data.unit_of_row.tolist(), data.block_of_row.tolist()


def test_treatments_keep_their_names_and_doses():
    data = wide()
    assert data.variables == ("MEK", "ERK", "P53")
    found = [(c.treatment, c.dose, c.amount, c.forced, c.is_control) for c in data.conditions]
    assert found == [
        ("DMSO", "0", 0, (), True),
        ("trametinib", "0.1", 0.1, ("MEK",), False),
        ("trametinib", "10", 10, ("MEK",), False),
        ("compound 7", "0.1", 0.1, (), False),
        ("compound 7", "10", 10, (), False),
    ]
    assert data.conditions[1].title == "trametinib, dose 0.1"


def test_none_of_a_drug_is_a_control_and_one_amount_is_one_dose():
    data = wide(plate().assign(drug="trametinib", dose=["0", "1.0 nM", "1 nM"] * 10))
    assert [(c.dose, c.is_control) for c in data.conditions] == [("0", True), ("1.0 nM", False)]


@pytest.mark.parametrize(
    ("cell", "do", "treatment", "untargeted"),
    [
        ("A+CD4+", (("A", None), ("CD4+", None)), "", False),
        ("CD4+ + A=low", (("A", "low"), ("CD4+", None)), "", False),
        ("A=1e+3", (("A", "high"),), "", False),
        ("A+ctrl", (("A", None),), "", False),
        ("U0126+Q9", (("A", "low"),), "U0126+Q9", True),
        ("u0126", (("A", "low"),), "U0126", False),
    ],
)
def test_a_plus_names_two(cell, do, treatment, untargeted):
    frame = pd.DataFrame({"A": reals(30), "CD4+": reals(30, 1), "do": cell})
    options = {"observed": "ctrl", "treatments": {"U0126": "A=low", "Q9": None}}
    (found,) = cl.Dataset.from_frame(frame, "do", **options).conditions
    assert (found.do, found.treatment, found.untargeted) == (do, treatment, untargeted)


def test_a_screen_s_unmeasured_target_must_be_declared():
    file = FILES / "screen_labels.csv"
    with pytest.raises(cl.InputError, match=r"'Q9' in row 32.*treatments=\{'Q9': None\}"):
        cl.read_data(file, "perturbation", observed="ctrl")
    data = cl.read_data(file, "perturbation", observed="ctrl", treatments={"Q9": None})
    assert [(c.forced, c.is_control) for c in data.conditions] == [
        ((), True),
        (("A", "B"), False),
        ((), False),
    ]


def changed(column, value, row=2):
    frame = plate()
    frame.loc[row, column] = value
    return frame


@pytest.mark.parametrize(
    ("frame", "options", "cause"),
    [
        (changed("drug", "trametnib"), {}, "row 3. Did you mean 'trametinib'"),
        (changed("drug", "MEK+ERKK"), {}, "'ERKK' of 'MEK\\+ERKK'.*Did you mean 'ERK'"),
        (changed("dose", "high"), {}, "'high' in row 3 is no number"),
        (changed("dose", "-1"), {}, "is negative"),
        (changed("dose", "5 nM"), {}, "not in one unit"),
        (plate(), {"treatments": DRUGS | {"x": "MEKK"}}, "target of 'x'. Did you mean 'MEK'"),
        (plate(), {"treatments": ["trametinib"]}, "must map each name"),
        (plate(), {"unit": "smaple"}, "Did you mean 'sample'"),
        (plate(), {"block": "dose"}, "one role"),
        (changed("drug", "P53"), {"block": "P53"}, "cannot be forced"),
        (plate(), {"long": "MEK"}, "two columns"),
        (pd.concat([plate()] * 40).assign(day=range(1200)), {}, "1,200 blocks.*1,000"),
    ],
)
def test_a_faulty_design_is_refused_with_its_cause(frame, options, cause):
    with pytest.raises(cl.InputError, match=cause):
        wide(frame, **options)


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (plate().assign(sample="s1"), ["single unit"]),
        (plate().query("drug != 'trametinib' or day == 'day 1'"), ["only one block", "trametinib"]),
        (plate().assign(day=lambda f: f.day.mask(f.drug == "trametinib", "x")), ["no control"]),
    ],
)
def test_a_weak_design_is_read_whole_with_a_note(frame, words):
    assert noted(data := wide(frame), *words) and len(data) == len(frame)
    assert not noted(wide(), *words)


def test_units_and_blocks_go_wherever_the_rows_go():
    data = wide()
    expected = np.repeat(range(15), 2).tolist(), np.repeat(range(3), 10).tolist()
    renamed = data.rename({"sample": "mouse", "MEK": "Mek"})
    again = cl.Dataset.from_frame(renamed.to_frame(), "do", **renamed.design)
    for each in data, data.rebin(4), data.drop("P53"), pickle.loads(pickle.dumps(data)), again:
        assert groups(each) == expected and titles(each) == titles(data)
    assert groups(data.take(np.array([29, 0]))) == ([14, 0], [2, 0])
    assert again.conditions[1].forced == ("Mek",)


def test_rows_that_name_no_unit_or_block_stand_alone_or_with_their_file():
    bare = plate([4]).drop(columns=["day", "sample"])
    data = wide().join(cl.Dataset.from_frame(bare))
    assert data.unit_of_row[30:].tolist() == [*range(15, 25)]
    assert set(data.block_of_row[30:]) == {3} and noted(data, "lack the unit column")


@pytest.mark.parametrize(
    ("name", "labels", "is_unit"),
    [
        ("animal", [f"m{k}" for k in range(30)], True),
        ("user_id", range(10_000, 10_030), True),
        ("tag", [f"ear-{k}" for k in range(30)], True),
        ("mouse", [1, 2, 3, 4, 5], True),
        ("site", [f"s{k}" for k in range(30)], False),
        ("genotype", [f"g{k}" for k in range(30)], False),
        ("sex", "fm", False),
        ("animal", ["cat", "dog", "hen"], False),
        ("group_id", [1, 2, 3], False),
        ("user_id", range(1000, 1120), False),
    ],
)
def test_an_id_that_repeats_is_the_unit(name, labels, is_unit):
    frame = pd.DataFrame({"y": reals(120), name: np.resize([*labels], 120)})
    data = cl.Dataset.from_frame(frame)
    assert (data.unit_of_row is not None, noted(data, "ID that repeats")) == (is_unit, is_unit)
    assert not (is_unit and name in data.variables)
    assert cl.Dataset.from_frame(frame, unit=False).unit_of_row is None
    assert data.rebin({name: None}).unit_of_row is None


def test_a_long_table_is_the_wide_one():
    data, expected = long(melted(plate()).assign(well=range(90))), wide()
    assert data.variables == expected.variables and noted(data, "single readings", "'well'")
    np.testing.assert_array_equal(data.values([0, 1, 2]), expected.values([0, 1, 2]))
    assert groups(data) == groups(expected) and titles(data) == titles(expected)


def test_a_stray_cell_does_not_split_a_sample_in_silence():
    frame = melted(plate()).assign(remark=["", "smear", *[""] * 88])
    frame.loc[0, "day"] = "DAY 1"
    assert groups(long(frame)) == groups(wide())
    frame.loc[0, "day"] = "dya 1"
    assert noted(long(frame), "in row 2 of", "a slip?")


def test_a_long_table_with_nothing_declared_gets_a_question():
    assert noted(cl.read_data(FILES / "long_table.csv"), "each reading?", "('Target', 'Ct')")
    data = cl.read_data(FILES / "long_table.csv", long=("Target", "Ct"))
    assert (len(data), data.variables, data.values([0])[0, 1]) == (24, (*"ABTDN",), 9.87)
    assert not noted(cl.Dataset.from_frame(plate().drop(columns=["ERK", "P53"])), "reading?")


@pytest.mark.parametrize("repeats", [1, 3])
def test_a_reading_listed_twice_is_refused_and_a_lost_one_is_a_gap(repeats):
    frame = melted(plate(repeats=repeats))
    twice = pd.concat([frame, frame[1:2]])
    with pytest.raises(cl.InputError, match=f"'ERK' in row 3 .*again in row {len(frame) + 2}"):
        long(twice)
    assert len(long(twice, leave_out=[len(frame) + 2])) == 15 * repeats
    assert np.isnan(long(frame.drop(1)).values([0, 1, 2])).sum() == 1


@pytest.mark.parametrize("like", [False, True])
@pytest.mark.parametrize("shape", [melted, pd.DataFrame])
def test_a_later_batch_inherits_the_design(shape, like):
    data = long(melted(plate())).rename({"MEK": "Mek", "day": "plate"})
    whole = data.join(read(shape(plate([4])).to_csv(index=False), like=data if like else None))
    assert groups(whole) == groups(wide(plate([1, 2, 3, 4])))
    assert [(c.treatment, c.dose, c.do) for c in whole.conditions[5:]] == [
        (c.treatment, c.dose, c.do) for c in data.conditions
    ]
    assert not noted(whole, "each reading?") and not noted(whole, "earlier rows name")


def test_a_later_batch_may_not_contradict_a_target():
    batch = wide(plate([4]), treatments=DRUGS | {"trametinib": "ERK"})
    with pytest.raises(cl.InputError, match="forces ERK, and the earlier ones MEK"):
        wide().join(batch)


def test_values_past_a_limit_are_censored():
    data = cl.read_data(FILES / "below_the_limit.csv")
    columns = [data.index("T"), data.index("D")]
    sides, values = data.censored(columns), data.values(columns)
    assert sides.sum(axis=1).tolist() == [5, -3] and (data.codes >= 0).all()
    assert set(values[0, sides[0] > 0]) == {values[0, sides[0] == 0].max()}
    assert set(values[1, sides[1] < 0]) == {8.5} and set(data.codes[3, sides[1] < 0]) == {0}
    assert noted(data, "'Undetermined'", "above")
    assert data.take(slice(1)).values(columns)[0, 0] == values[0, 0]
    assert (
        not cl.read_data(FILES / "below_the_limit.csv", missing="Undetermined").censored([2]).any()
    )


def test_beside_a_few_numbers_a_bound_is_a_label():
    data = cl.Dataset.from_frame(pd.DataFrame({"children": ["0", "1", "2", ">=3"] * 5}))
    assert ">=3" in data.states["children"] and not data.censored([0]).any()


def two_weeks():
    first, second = (upload(plate([day]).to_csv(index=False), f"week{day}.csv") for day in (1, 2))
    return (data := cl.read_data(first, "drug", **WIDE)).join(cl.read_data(second, like=data))


def test_earlier_rows_can_be_corrected():
    data = two_weeks()
    mended = data.correct({("week2.csv", "compound 7"): "ERK=low"}, leave_out={"week1.csv": [2]})
    assert conditions_by_file(mended) == {
        "week1.csv": {"DMSO": 1, "trametinib": 4, "compound 7": 4},
        "week2.csv": {"DMSO": 2, "trametinib": 4, "ERK=low": 4},
    }
    assert titles(mended)[-1] == "ERK=low, dose 10 (week2.csv)"
    moved = data.correct(treatments={"trametinib": "ERK"}, remove="week1.csv")
    assert moved.forced_mask([0, 1]).sum(axis=1).tolist() == [0, 4]
    np.testing.assert_array_equal(moved.values([0]), data.values([0])[:, 10:])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"conditions": {"week1.csv": "MEK"}}, "several conditions"),
        ({"remove": "week3.csv"}, "Unknown file"),
        ({"remove": ["week1.csv", "week2.csv"]}, "no rows"),
        ({"leave_out": {"week1.csv": [99]}}, "no row 99.*from 2 to 11"),
        ({"leave_out": [2]}, "whose rows"),
        ({"treatments": {"trametnib": "ERK"}}, "Did you mean 'trametinib'"),
    ],
)
def test_a_faulty_correction_is_refused(change, cause):
    with pytest.raises(cl.InputError, match=cause):
        two_weeks().correct(**change)


def test_roles_are_proposed():
    assert outline(upload(melted(plate()).to_csv(index=False))).roles == {
        "drug": "treatment",
        "dose": "dose",
        "day": "block",
        "sample": "unit",
        "readout": "names",
        "value": "values",
    }


def test_a_dose_of_nothing_is_no_control():
    frame = plate()
    with pytest.raises(cl.InputError, match="a dose but no treatment in row 4"):
        cl.Dataset.from_frame(frame.assign(drug=frame.drug.mask(frame.index == 3)), "drug", **WIDE)


def test_a_reading_s_name_in_another_case_is_the_same_variable():
    frame = melted(plate())
    frame.loc[3, "readout"] = "mek"
    data = cl.Dataset.from_frame(frame, "drug", **LONG)
    assert data.variables == ("MEK", "ERK", "P53") and noted(data, "'mek' counts as 'MEK'")


def test_a_sheet_s_blocks_may_change_their_case():
    frame = plate()[["day", "MEK", "ERK"]].rename(columns={"day": "Planned Block"})
    assert cl.Dataset.from_frame(frame).block_of_row.max() == 2
