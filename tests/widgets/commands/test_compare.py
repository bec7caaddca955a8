import json
import os
import subprocess
import sys

import pandas as pd
import pytest

import csilcsl_core as cl
from csilcsl_widgets.cli import main

QUICK = ["--paper", "--max-rounds", "2", "--seeds", "2", "--jobs", "1"]
EITHER = ["compare", "asia", "--target", "either", *QUICK]

ODD_NAMES = """network "<i>n</i>" {}
variable "=1+1" { type discrete [ 2 ] { y, n }; }
variable "<b>x</b>" { type discrete [ 2 ] { y, n }; }
probability ( "=1+1" ) { table 0.5, 0.5; }
probability ( "<b>x</b>" | "=1+1" ) { (y) 0.9, 0.1; (n) 0.1, 0.9; }
"""


@pytest.mark.slow
def test_json_holds_the_librarys_means(capsys):
    assert main([*EITHER, "--strategy", "random,passive", "--seed", "4", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["seeds"], list(printed["arms"])) == ([4, 5], ["random", "passive"])
    asia, settings = cl.load_network("asia"), cl.Settings.paper(max_rounds=2)
    results = cl.compare(
        asia, "either", ["random", "passive"], settings=settings, seeds=[4, 5], jobs=1
    )
    pd.testing.assert_frame_equal(pd.DataFrame(printed["means"]), cl.mean_curves(results))


@pytest.mark.slow
def test_the_table_has_every_strategy(capsys):
    assert main(EITHER) == 0
    table = capsys.readouterr().out.split("\n\n")[1].splitlines()[2:]
    assert [line.split()[0] for line in table] == list(cl.STRATEGIES)
    assert all(line.count("±") == 4 for line in table)


def test_methods_share_the_budget_and_the_papers_stays_the_papers(capsys):
    extra = ["--methods", "--observed-rows", "100", "--max-parents", "2", "--seeds", "1", "--json"]
    assert main([*EITHER, *extra]) == 0
    printed = json.loads(capsys.readouterr().out)
    paper, default = (cl.Settings(**printed["arms"][name]) for name in ("paper", "default"))
    assert paper == cl.Settings.paper(observed_rows=100, max_rounds=2, blanket_rows=None)
    assert default == cl.Settings(observed_rows=100, max_rounds=2, max_parents=2)
    assert printed["means"][0]["low"] is None


def test_names_stay_text_in_the_files(tmp_path):
    (tmp_path / "odd.bif").write_text(ODD_NAMES)
    arguments = [str(tmp_path / "odd.bif"), "--all-targets", "--strategy", "random", *QUICK]
    assert main(["compare", *arguments, "--out", str(tmp_path / "new" / "out")]) == 0
    rounds = pd.read_csv(tmp_path / "new" / "out" / "rounds.csv")
    assert set(rounds["target"]) == {"'=1+1", "<b>x</b>"}
    page = (tmp_path / "new" / "out" / "comparison.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;x&lt;/b&gt;" in page
    assert not any(text in page for text in ("<b>x</b>", "<i>n</i>", "<script src"))


@pytest.mark.slow
def test_one_seed_gives_the_same_bytes_in_any_process(tmp_path, capsys):
    arguments = [*EITHER, "--strategy", "random", "--strategy", "symmetric", "--json", "--out"]
    main([*arguments, str(tmp_path / "here")])
    command = [sys.executable, "-m", "csilcsl_widgets", *arguments, str(tmp_path / "there")]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": "1"}, text=True)
    assert printed == capsys.readouterr().out
    for name in ("rounds.csv", "means.csv", "comparison.html"):
        assert (tmp_path / "here" / name).read_bytes() == (tmp_path / "there" / name).read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "--target --all-targets is required"),
        ("--target eiter", "Did you mean 'either'?"),
        ("--target either --strategy randm", "Did you mean 'random'?"),
        ("--target either --methods --strategy random", "not both"),
        ("--target either --methods --blanket-rows 500", "the same rows"),
        ("--target either --seeds 0", "seeds must be a whole number"),
        ("--target either --scheduler=", "scheduler must be an address"),
        ("--target either --out taken", "Cannot write to 'taken'"),
    ],
)
def test_a_mistake_gets_one_line(arguments, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "taken").touch()
    assert main(["compare", "asia", *arguments.split()]) == 2
    printed = capsys.readouterr()
    assert (printed.out, len(printed.err.splitlines())) == ("", 1)
    assert message in printed.err
