import re
from collections import Counter
from pathlib import Path

import pytest

import csilcsl_core as cl
from csilcsl_core.comparison.paper import PAPER_TABLES
from csilcsl_core.comparison.reproduction import mixed_rows

pytestmark = pytest.mark.slow

PAPER = Path(__file__).parents[3] / "shared" / "paper.txt"

# Means from an independent implementation: 100 seeds for the tables, 50 for the figures.
TABLES = {
    "Table 1": {(50, 0): 4.31, (500, 0): 1.76, (0, 500): 0.64, (100, 100): 1.69, (500, 500): 0.23},
    "Table 2": {(50, 0): 5.83, (500, 0): 3.58, (0, 500): 0.52, (100, 100): 1.28, (500, 500): 0.46},
}
ENTROPIES = {
    "Figure 6": {"passive": 6.55, "random": 1.63, "symmetric": 1.99, "nonsymmetric": 1.39},
    "Figure 7a": {"symmetric": 1.58},
    "Figure 7b": {"passive": 1.38, "random": 0.44, "symmetric": 1.38, "nonsymmetric": 0.22},
}


@pytest.fixture(scope="module")
def found():
    return cl.reproduce(seeds=20, jobs=1)


def test_the_tables_agree_with_an_independent_implementation(found):
    cells = found.tables.set_index(["experiment", "observed", "forced"])
    assert len(cells) == 48
    assert cells["paper"].notna().all()
    for name, means in TABLES.items():
        for rows, mean in means.items():
            cell = cells.loc[name, *rows]
            assert cell["mean"] == pytest.approx(mean, abs=4 * cell["standard_error"])


def test_the_figures_agree_with_an_independent_implementation(found):
    ends = found.curves.query("round == 6 and measure == 'entropy'")
    for name, means in ENTROPIES.items():
        for arm, mean in means.items():
            end = ends.set_index(["experiment", "arm"]).loc[name, arm]
            assert end["mean"] == pytest.approx(mean, abs=4 * end["standard_error"])


def test_figure_5_always_has_200_rows(found):
    assert set(found.split["observed"] + found.split["forced"]) == {200}
    assert found.split.dropna()["forced"].tolist() == [40, 60, 80]


def test_forced_rows_are_spread_evenly():
    asia = cl.load_network("asia")
    data = mixed_rows(asia, 7, 50, ["tub", "lung", "xray"], seed=0)
    counts = Counter(str(data.conditions[number]) for number in data.condition_of_row)
    assert counts == {"": 7, "tub": 17, "lung": 17, "xray": 16}


@pytest.mark.skipif(not PAPER.exists(), reason="needs the paper")
def test_the_printed_tables_are_the_papers():
    lines = re.findall(r"^\d+\t(.+)$", PAPER.read_text(encoding="utf-8"), re.MULTILINE)
    rows = [tuple(None if cell == "—" else float(cell) for cell in line.split()) for line in lines]
    assert rows == [row for table in PAPER_TABLES for row in table.printed]
