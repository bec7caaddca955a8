"""Agreement with posteriors that were computed independently."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.posterior import edge_posterior

REFERENCE = Path(__file__).parents[1] / "reference"
EXPECTED = json.loads((REFERENCE / "expected.json").read_text())


@pytest.mark.parametrize("prior", ["order", "uniform"])
@pytest.mark.parametrize("file", EXPECTED)
def test_reference_posteriors(file, prior):
    case = EXPECTED[file]
    frame = pd.read_csv(REFERENCE / file, dtype=str, keep_default_na=False)
    data = Dataset.from_frame(frame, intervention_column="do")
    posterior = edge_posterior(data, case["nodes"], prior, case["ess"], case["max_parents"])
    np.testing.assert_allclose(posterior.matrix, case[prior], rtol=0, atol=1e-10)
