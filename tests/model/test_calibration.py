import numpy as np
import pandas as pd
import pytest

from model.prior import stated_and_true


@pytest.mark.slow
def test_on_systems_drawn_from_the_prior_edges_given_p_are_true_about_p_of_the_time():
    edges = pd.concat(map(stated_and_true, range(40)))
    bins = edges.groupby(np.digitize(edges.stated, [0.05, 0.3, 0.7, 0.9]))
    assert len(bins) == 5
    for _, own in bins:
        error = np.sqrt((own.stated * (1 - own.stated)).sum()) / len(own)
        assert own.true.mean() == pytest.approx(own.stated.mean(), abs=3 * error + 0.03)
