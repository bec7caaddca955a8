from itertools import product

import numpy as np
import pandas as pd
import pytest

import csilcsl_core as cl
from csilcsl_core.data import without_repeats
from data.helpers import noted, upload


def measured(rows, seed=0):
    return pd.DataFrame(
        np.random.default_rng(seed).normal(size=(rows, 4)).round(3), columns=[*"abcd"]
    )


def binary(rows, seed=0, columns=3, share=0.5):
    return pd.DataFrame(np.random.default_rng(seed).random((rows, columns)) < share)


def data(frame, name, **options):
    return cl.read_data(upload(frame.to_csv(index=False), name), **options)


@pytest.mark.parametrize(
    ("whole", "batch", "repeats"),
    [
        (measured(400), lambda t: t, 300),
        (measured(400), lambda t: t.sort_values("b")[[*"dcba"]], 300),
        (measured(400), lambda t: t[299:], 1),
        (binary(400), lambda t: t, 300),
        (binary(400, columns=20), lambda t: t.sort_values(0), 300),
        (binary(400, columns=6), lambda t: t.sort_values([*t.columns]), 300),
        (binary(400).assign(id=range(400)), lambda t: t.sort_values([0, 1, 2]), 300),
    ],
)
def test_only_the_new_rows_of_a_grown_file_are_taken(whole, batch, repeats):
    earlier, later = data(whole[:300], "old.csv"), data(batch(whole), "new.csv")
    joined = earlier.join(later, repeats=True)
    assert len(joined) == 300 + len(later)
    assert noted(joined, f"{repeats} of the {len(later)} rows of new.csv", "old.csv", "twice")
    new = without_repeats(later, earlier)
    assert len(new) == 100
    for once in earlier.join(later), earlier.join(new, repeats=True):
        assert len(once) == 400 and noted(once, "Only the new rows") and not noted(once, "twice")


@pytest.mark.parametrize(
    ("first", "again"),
    [
        (measured(300), lambda t: t.sort_values("a")),
        (measured(300), lambda t: t[40:43]),
        (measured(5), lambda t: t),
        (binary(300), lambda t: t.sort_values([0, 1, 2])),
        (binary(300, columns=2), lambda t: t[:100]),
    ],
)
def test_a_file_with_no_new_row_is_refused(first, again):
    earlier = data(first, "old.csv")
    with pytest.raises(cl.InputError, match=r"All \d+ rows of new.csv repeat those of old.csv"):
        earlier.join(data(again(first), "new.csv", like=earlier))


def test_files_read_together_and_a_study_given_its_own_rows():
    def read(*sizes, **options):
        files = [upload(measured(rows).to_csv(index=False), f"{rows}.csv") for rows in sizes]
        return cl.read_data(files, conditions=["", "a=high"], **options)

    once, twice = read(300, 400), read(300, 400, repeats=True)
    assert len(once) == 400 and noted(once, "300 of the 400 rows of 400.csv", "Only the new rows")
    assert len(twice) == 700 and noted(twice, "300 of the 400 rows of 400.csv", "twice")
    with pytest.raises(cl.InputError, match=r"All 300 rows of 300.csv repeat"):
        read(400, 300)
    study = cl.Study(data(measured(50), "old.csv"), "a", cl.Settings.paper())
    with pytest.raises(cl.InputError, match=r"already holds.*repeats=True"):
        study.add(study.data)
    assert len(study.rounds) == 1 and len(study.data) == 50
    assert study.add(study.data, repeats=True).rows == 100 and noted(study.data, "All 50 rows")


def test_an_old_file_beside_a_new_one_is_left_out():
    files = [upload(measured(50, seed).to_csv(index=False), f"{seed}.csv") for seed in (0, 1)]
    study = cl.Study(data(measured(50), "old.csv"), "a", cl.Settings.paper())
    assert study.add(cl.read_data(files)).rows == 100


def test_a_design_that_is_run_again_keeps_its_rows():
    design = pd.DataFrame([*product([False, True], repeat=8)])
    first, second = (design.assign(grew=binary(256, seed, 1, 0.1)) for seed in (0, 1))
    joined = data(first, "may.csv").join(data(second, "june.csv"))
    assert len(joined) == 512 and noted(joined, "Unless they were measured anew")


def test_simulated_batches_are_kept_whole():
    asia = cl.load_network("asia")
    assert len(cl.Dataset.from_frame(asia.sample(300).to_frame()).join(asia.sample(300))) == 600
    real = cl.Network.from_edges("a -> b; c", continuous=True)
    assert len(real.sample(50).join(real.sample(50, "b"))) == 100


@pytest.mark.parametrize("columns", [1, 2, 4, 8, 12, 16])
def test_repeats_that_chance_explains_get_no_note(columns):
    for seed, (first, second, share) in enumerate(
        [
            (300, 300, 0.5),
            (300, 300, 0.05),
            (1000, 3, 0.2),
            (5, 500, 0.3),
            (4, 4, 0.1),
            (40, 40, 0.2),
        ]
    ):
        for order in (lambda t: t), (lambda t: t.sort_values([*t.columns])):
            a = cl.Dataset.from_frame(order(binary(first, seed, columns, share)))
            b = cl.Dataset.from_frame(order(binary(second, seed + 100, columns, share)))
            assert not noted(a.join(b), "repeat")


def test_a_grown_and_sorted_file_that_chance_could_explain_is_named():
    whole = binary(400, columns=2)
    joined = data(whole[:300], "log.csv").join(data(whole.sort_values([0, 1]), "log.csv"))
    assert len(joined) == 700 and noted(joined, "300 of the 400", "Unless they were measured anew")
