import json
import os
import subprocess
import sys

import pytest

import csilcsl_core as cl
from csilcsl_widgets.cli import main


def test_json_holds_the_study(capsys):
    assert main(["run", "asia", "--target", "either", "--paper", "--seed", "2", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    study = cl.Study(cl.load_network("asia"), "either", cl.Settings.paper(seed=2))
    last = study.run()
    assert printed["entropy"] == pytest.approx(last.entropy)
    assert printed["next"]["do"] == study.recommend().do
    assert [each["do"] for each in printed["rounds"]] == [each.do for each in study.rounds]
    for edge in printed["edges"]:
        exact = last.posterior.probability(edge["cause"], edge["effect"])
        assert edge["probability"] == pytest.approx(exact, abs=1e-9)


def test_text_names_the_edges(capsys):
    assert main(["run", "asia", "--target", "either", "--paper"]) == 0
    assert "  tub -> either\n" in capsys.readouterr().out


@pytest.mark.slow
def test_one_seed_gives_the_same_bytes_in_any_process():
    command = [sys.executable, "-m", "csilcsl_widgets", "run", "alarm", "--target", "TPR", "--json"]
    first, second = (
        subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": salt}) for salt in "12"
    )
    assert first == second


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run alram --target TPR", "Did you mean 'alarm'?"),
        ("run alarm --target tpr", "Did you mean 'TPR'?"),
        ("run alarm --target TPR --observed-rows -5", "observed_rows must be a whole number"),
        ("run alarm --target TPR --ess much", "ess must be a number"),
        ("run alarm", "--target"),
        ("run broken.bif --target a", "line 2"),
    ],
)
def test_a_mistake_gets_one_line(arguments, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "broken.bif").write_text("network x {}\nvariable a { type discrete [ 2 { y, n }; }")
    assert main(arguments.split()) == 2
    printed = capsys.readouterr()
    assert printed.out == ""
    assert len(printed.err.splitlines()) == 1
    assert message in printed.err
