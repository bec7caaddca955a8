import json

import pandas as pd
import pytest

from csilcsl_widgets.cli import main


@pytest.mark.slow
def test_text_and_files_set_ours_beside_the_papers(capsys, tmp_path):
    assert main(["reproduce", "--seeds", "2", "--jobs", "1", "--out", str(tmp_path)]) == 0
    text, page = capsys.readouterr().out, (tmp_path / "paper.html").read_text(encoding="utf-8")
    cells = pd.read_csv(tmp_path / "tables.csv")
    assert len(cells) == 48
    for cell in cells.itertuples():
        shown = f"{cell.mean:.2f} ± {cell.high - cell.mean:.2f} ({cell.paper:.2f})"
        assert shown in text
        assert shown in page
    assert all(name in text for name in ("Figure 5", "Figure 6", "Figure 7a", "Figure 7b"))
    assert page.count('<div id="chart-') == 4
    assert "<script src" not in page


@pytest.mark.slow
def test_one_seed_gives_the_same_json_without_intervals(capsys):
    outputs = []
    for _ in range(2):
        assert main(["reproduce", "--seeds", "1", "--jobs", "1", "--json"]) == 0
        outputs.append(capsys.readouterr().out)
    assert outputs[0] == outputs[1]
    printed = json.loads(outputs[0])
    assert {row["low"] for name in ("tables", "split", "curves") for row in printed[name]} == {None}


def test_a_mistake_gets_one_line(capsys):
    assert main(["reproduce", "--seeds", "-3"]) == 2
    assert capsys.readouterr().err.startswith("csilcsl: seeds must be a whole number")
