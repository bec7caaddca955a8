import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import csilcsl_core as cl
from csilcsl_widgets.cli import main
from findings.assay import assay

pytestmark = pytest.mark.usefixtures("light_checks")

FIRST = "control.csv blocked.csv --condition blocked.csv kinase=low --target kinase"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assay(0).to_csv("control.csv", index=False)
    assay(1, kinase=-2).to_csv("blocked.csv", index=False)
    assay(2, ligand=0.5).iloc[:, ::-1].to_excel("later.xlsx", index=False)


@pytest.fixture
def learn(capsys):
    def run(arguments):
        code, printed = main(["learn", *shlex.split(arguments)]), capsys.readouterr()
        assert code == 0, printed.err
        return json.loads(printed.out) if "--json" in arguments else printed

    return run


def first_study(**options):
    data = cl.read_data(["control.csv", "blocked.csv"], conditions=["", "kinase=low"], **options)
    return cl.Study(data, "kinase")


def test_text_is_a_report_and_notes_go_to_standard_error(learn):
    printed = learn(f"{FIRST} --reference 'ligand -> kinase, marker -> kinase'")
    trust = cl.trust(first_study()).set_index(["cause", "effect"])
    up, down = trust.loc["ligand", "kinase"], trust.loc["kinase", "marker"]
    for text in (
        f"Causes of kinase\n  {up.probability:.2f}  ligand -> kinase  [{up.verdict}]",
        f"Effects of kinase\n  {down.probability:.2f}  kinase -> marker  [robust]",
        "do(kinase) mean marker",
        "1 reversed: kinase -> marker",
        "Next experiment\n",
        "Hidden causes leave a trace",
    ):
        assert text in printed.out
    assert "Note: kinase is binned" in printed.err
    assert "Note:" not in printed.out


@pytest.mark.slow
def test_json_holds_what_the_library_gives(learn):
    printed, study = learn(f"{FIRST} --bins 4 --json"), first_study(bins=4)
    assert {"target", "edges", "entropy", "rounds", "next", "assumptions"} <= set(printed)
    assert {"entered", "left", "target_entropy"} <= set(printed["rounds"][0])
    assert printed["next"]["cautions"] == list(study.recommend().cautions)
    pd.testing.assert_frame_equal(pd.DataFrame(printed["effects"]), cl.effects(study))
    assert [row["reason"] for row in printed["trust"]] == cl.trust(study).reason.tolist()


@pytest.mark.slow
def test_one_seed_gives_the_same_bytes_in_any_process():
    command = [sys.executable, "-m", "csilcsl_widgets", "learn", *FIRST.split(), "--json"]
    first, second = (
        subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": salt}) for salt in "12"
    )
    assert first == second
    assert b"NaN" not in first


@pytest.mark.slow
def test_a_week_later(learn, capsys):
    learn(f"{FIRST} --max-parents 2 --save s.csilcsl")
    again = "s.csilcsl later.xlsx --condition later.xlsx ligand=high --save s.csilcsl --json"
    printed = learn(again)
    assert [(r["do"], r["rows"]) for r in printed["rounds"]] == [(None, 800), ("ligand", 1200)]
    assert learn("s.csilcsl --json") == printed

    assert main(["learn", *again.split()]) == 2
    assert "already holds these rows" in capsys.readouterr().err
    assert len(cl.Study.load("s.csilcsl").data) == 1200

    changed = learn("s.csilcsl --target marker --bins 2 --seed 5 --json")
    assert (changed["target"], len(changed["rounds"])) == ("marker", 2)
    assert (changed["settings"]["max_parents"], changed["settings"]["seed"]) == (2, 5)
    assert {row["effect_state"] for row in changed["effects"]} == {"low", "high"}


def test_reading_flags(learn):
    frame = pd.concat([assay(0).assign(how=""), assay(1, kinase=-2).assign(how="kinase=low")])
    frame.assign(plate="A", marker=frame.marker.mask(frame.index == 3, -999)).to_csv("all.csv")
    learn(
        "all.csv --intervention-column how --target K --rename kinase K --drop plate "
        "--missing=-999 --bins 2 --bins marker=-1,0,1.5 --save s.csilcsl"
    )
    data = cl.Study.load("s.csilcsl").data
    assert dict(zip(data.variables, data.cardinalities, strict=True)) == {
        "ligand": 2,
        "K": 2,
        "marker": 4,
    }
    assert data.to_frame().marker.isna().sum() == 2
    assert {str(condition) for condition in data.conditions} == {"", "K=low"}


def test_exports(learn):
    learn(f"{FIRST} --export e.csv --export g.svg")
    assert (
        pd.read_csv("e.csv").set_index(["cause", "effect"]).verdict["ligand", "kinase"] == "robust"
    )
    assert ">kinase</text>" in Path("g.svg").read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("control.csv", "--target"),
        ("control.csv --target kinas", "Did you mean 'kinase'?"),
        ("absent.csv --target kinase", "Cannot open"),
        ("control.csv ./control.csv --target kinase", "given twice"),
        (f"{FIRST} --condition blockd.csv ligand", "Did you mean 'blocked.csv'?"),
        (f"{FIRST} --bins few", "Cannot read --bins"),
        (f"{FIRST} --export control.csv", "would overwrite"),
        (f"{FIRST} --export graph.png", ".svg"),
        (f"{FIRST} --save control.csv", ".csilcsl"),
        (f"{FIRST} --save absent/s.csilcsl", "no such folder"),
        (f"{FIRST} --reference 'Ligand -> kinase' --save s.csilcsl", "Did you mean 'ligand'?"),
        ("control.csv s.csilcsl --target kinase", "as the first FILE"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_no_file(arguments, message, capsys):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert main(["learn", *shlex.split(arguments)]) == 2
    printed = capsys.readouterr()
    assert (printed.out, len(printed.err.splitlines())) == ("", 1)
    assert message in printed.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_menu_gets_a_plan_in_text_json_report_and_sheet(learn):
    Path("shelf.csv").write_text("name,do,rows,cost\n<i>feed,ligand=high,20,2\n")
    text = learn(f"{FIRST} --experiments shelf.csv --budget 3 --save s.csilcsl --report r.html").out
    assert "1. <i>feed (ligand = high, 20 rows, cost 2)." in text
    assert "1 experiment, for 2 of a budget of 3." in Path("r.html").read_text("utf-8")
    assert "<i>feed" not in Path("r.html").read_text("utf-8")
    found = learn("s.csilcsl --budget 2 --plan-sheet plan.xlsx --json")
    assert found["next"]["experiment"] == found["settings"]["experiments"][0]
    assert [each["do"] for each in found["plan"]["experiments"]] == [{"ligand": "high"}]
    assert len(pd.read_excel("plan.xlsx")) == 20 + found["plan"]["controls"]
    pd.read_excel("plan.xlsx").assign(kinase=1.5).to_excel("plan.xlsx", index=False)
    assert main(shlex.split("learn s.csilcsl --budget 2 --plan-sheet plan.xlsx --no-trust")) == 2
    assert (pd.read_excel("plan.xlsx").kinase == 1.5).all()


def test_help_has_a_researchers_flags_first_and_the_papers_apart(capsys):
    with pytest.raises(SystemExit):
        main(["learn", "--help"])
    ours, papers = capsys.readouterr().out.split("\nthe paper's method:")
    flags = "condition", "sep", "report", "randomised", "score"
    order = [ours.index(f"\n  --{flag} ") for flag in flags]
    assert order == sorted(order)
    for flag in ("--paper", "--ess", "--alpha"):
        assert flag in papers and flag not in ours
