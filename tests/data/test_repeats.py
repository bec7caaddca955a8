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
    ],
)
def test_only_the_new_rows_of_a_grown_file_are_taken(whole, batch, repeats):
    earlier, later = data(whole[:300], "old.csv"), data(batch(whole), "new.csv")
    joined = earlier.join(later)
    assert len(joined) == 300 + len(later)
    assert noted(joined, f"{repeats} of the {len(later)} rows of new.csv", "old.csv", "twice")
    new = without_repeats(later, earlier)
    assert len(new) == 100 and noted(earlier.join(new), "Only the new rows")
    assert not noted(earlier.join(new), "twice")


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
        without_repeats(data(again(first), "new.csv", like=earlier), earlier)


def test_files_read_together_and_a_study_given_its_own_rows():
    files = [upload(measured(rows).to_csv(index=False), f"{rows}.csv") for rows in (300, 400)]
    both = cl.read_data(files, conditions=["", "a=high"])
    assert noted(both, "300 of the 400 rows of 400.csv") and len(without_repeats(both)) == 400
    study = cl.Study(data(measured(50), "old.csv"), "a", cl.Settings.paper())
    assert study.add(study.data).rows == 100 and noted(study.data, "All 50 rows")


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
