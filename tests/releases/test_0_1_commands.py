import json
import shlex
from importlib.metadata import entry_points

import pytest

SETTINGS = (
    "--neighbourhood fixed --score bdeu --prior uniform --ess 2 --max-parents 3 --max-local 5 "
    "--alpha 0.01 --symmetric false --batch-rows 50 --stop-on structure --stop-entropy none "
    "--max-rounds 1 --seed 3 "
)
SIMULATION = (
    f"{SETTINGS} --blanket-rows 2000 --observed-rows 100 --required 'lung -> either' "
    "--forbidden 'xray -> either' --tiers 'smoke; lung' --forceable 'lung, tub' --costs 'tub = 5'"
)
STUDY_KEYS = {"target", "settings", "blanket", "edges", "entropy", "rounds", "stop_reason", "next"}
ROUND_KEYS = {
    "number",
    "do",
    "rows",
    "blanket",
    "left_out",
    "entered",
    "left",
    "entropy",
    "target_entropy",
    "l1_error",
    "target_error",
}


@pytest.fixture
def csilcsl(capsys, monkeypatch, tmp_path):
    """Runs a command line in an empty folder, and gives its standard output."""
    main = entry_points(group="console_scripts")["csilcsl"].load()
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        try:
            found = main(shlex.split(line))
        except SystemExit as exit:
            found = exit.code
        output, errors = capsys.readouterr()
        assert found == status, errors
        return json.loads(output) if "--json" in line.split() else output

    return run


def test_help_version_and_a_mistake(csilcsl):
    for command in ("app", "run", "learn", "compare", "reproduce"):
        assert "--json" in csilcsl(f"{command} --help")
    assert csilcsl("--version")[0].isdigit()
    assert csilcsl("run asia --target nothing", status=2) == ""


def test_run(csilcsl, tmp_path):
    found = csilcsl(f"run asia --target either --strategy random {SIMULATION} --json")
    assert set(found) >= STUDY_KEYS and set(found["next"]) >= {"do", "scores", "reason", "cautions"}
    assert set(found["edges"][0]) >= {"cause", "effect", "probability"}
    assert set(found["rounds"][1]) >= ROUND_KEYS
    assert (found["settings"]["ess"], found["rounds"][1]["rows"]) == (2, 150)
    assert "lung" in csilcsl("run asia --target either --paper --report either.html")
    assert b"either" in (tmp_path / "either.html").read_bytes()


def test_learn(csilcsl, lab, tmp_path):
    lab = shlex.quote(lab.as_posix())
    found = csilcsl(
        f"learn {lab}/control.csv {lab}/dosed.csv --condition dosed.csv dose=high --target pulse "
        "--rename mg dose --drop plate --missing n.d. --bins 4 --bins pulse=45,55 --bins site=none "
        f"{SETTINGS} --strategy symmetric --required 'dose -> pulse' --forbidden 'flush -> dose' "
        "--tiers 'dose; flush' --forceable 'dose, pulse' --costs 'pulse = 2' "
        "--reference 'dose -> pulse' --export edges.csv --export edges.svg --report pulse.html "
        "--save pulse.csilcsl --json"
    )
    assert set(found) >= STUDY_KEYS | {"trust", "effects", "reference", "assumptions"}
    assert {"right"} <= {row["grade"] for row in found["reference"]}
    written = {path.name for path in tmp_path.iterdir()}
    assert written == {"edges.csv", "edges.svg", "pulse.html", "pulse.csilcsl"}
    found = csilcsl(f"learn pulse.csilcsl {lab}/week2.csv --condition week2.csv dose=low --json")
    assert [record["rows"] for record in found["rounds"]] == [300, 450]
    workbook = f"{lab}/both.xlsx --sheet Rows --intervention-column treated"
    assert "flush" in csilcsl(f"learn {workbook} --target pulse --paper")


def test_compare(csilcsl, tmp_path):
    found = csilcsl(
        "compare asia --target either --target lung --strategy random,passive "
        f"--strategy symmetric --paper {SIMULATION} --seeds 2 --jobs 1 --out race --json"
    )
    assert set(found) >= {"network", "targets", "seeds", "arms", "means", "baseline", "differences"}
    assert (list(found["arms"]), found["seeds"]) == (["random", "passive", "symmetric"], [3, 4])
    written = {path.name for path in (tmp_path / "race").iterdir()}
    assert written >= {"rounds.csv", "means.csv", "comparison.html"}
    found = csilcsl(
        "compare chain --all-targets --methods --max-rounds 1 --seeds 1 --jobs 1 --json"
    )
    assert (list(found["arms"]), len(found["targets"])) == (["paper", "default"], 3)


@pytest.mark.slow
def test_compare_on_a_cluster(csilcsl):
    distributed = pytest.importorskip("distributed")
    line = "compare chain --target wet --paper --strategy random --seeds 2 --json"
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, processes=False, **options) as cluster:
        there = csilcsl(f"{line} --scheduler {cluster.scheduler_address}")
    assert there == csilcsl(f"{line} --jobs 1")


@pytest.mark.slow
def test_reproduce(csilcsl, tmp_path):
    assert {"tables", "split", "curves"} <= set(
        csilcsl("reproduce --seeds 1 --jobs 1 --out . --json")
    )
    written = {path.name for path in tmp_path.iterdir()}
    assert written >= {"tables.csv", "split.csv", "curves.csv", "paper.html"}
