import json
import os
import re
import subprocess
import sys
from html import unescape

import pytest

import csilcsl_core as cl
from csilcsl_widgets import export_bytes
from csilcsl_widgets.cli import main

RUN = ["run", "asia", "--target", "either", "--paper"]


def parts(page):
    """The words of the page, and the data of its replay."""
    text = page.decode()
    words = re.sub(r"<[^>]+>", " ", text[text.index("<main") : text.index("</main>")])
    replay = json.loads(re.search(r'id="replay">(.*?)</script>', text)[1])
    return " ".join(unescape(words).split()), replay


@pytest.mark.slow
def test_run_reports_every_round_and_one_seed_gives_the_same_bytes(tmp_path):
    study = cl.Study(cl.load_network("asia"), "either", cl.Settings.paper(seed=2))
    study.run()
    page, path = export_bytes(study, "x.html"), tmp_path / "report.html"
    command = [sys.executable, "-m", "csilcsl_widgets", *RUN, "--seed", "2", "--report", path]
    subprocess.run(command, check=True, env=os.environ | {"PYTHONHASHSEED": "7"})
    assert path.read_bytes() == page

    words, replay = parts(page)
    for record, replayed in zip(study.rounds, replay["rounds"], strict=True):
        assert replayed["sentence"] in words
        for edge in replayed["graphs"][0]["edges"]:
            exact = record.posterior.probability(edge["cause"], edge["effect"])
            assert edge["forward"] == pytest.approx(exact, abs=1e-4)
    assert "Seed seed 2" in words


def test_learn_reports_trust_effects_notes_and_assumptions(tmp_path, capsys):
    chain = cl.load_network("chain")
    frame = chain.sample(400).join(chain.sample(200, do="wet", seed=1)).to_frame()
    frame.assign(site="north").to_csv(tmp_path / "days.csv", index=False)
    path = tmp_path / "days.html"
    flags = ["--target", "wet", "--intervention-column", "do", "--reference", "wet -> rain"]
    assert main(["learn", str(tmp_path / "days.csv"), *flags, "--json", "--report", str(path)]) == 0
    out, err = capsys.readouterr()
    printed, (words, _) = json.loads(out), parts(path.read_bytes())
    rain = next(row for row in printed["trust"] if row["cause"] == "rain")
    assert f"Causes of wet rain → wet {rain['probability']:.2f} {rain['verdict']}" in words
    assert "The reference has the reverse, wet → rain." in words
    assert printed["effects"]
    for row in printed["effects"]:
        assert f"{row['estimate']:.2f} ({row['low']:.2f}–{row['high']:.2f})" in words
    notes = re.findall(r"Note: (.*)", err)
    assert notes
    for sentence in (*notes, printed["next"]["reason"], cl.ASSUMPTIONS):
        assert sentence in words


def test_the_headline_names_links_that_fail_a_check():
    chain = cl.load_network("chain")
    data = chain.sample(500).join(chain.sample(300, do="wet", seed=1))
    study = cl.Study(data, "wet", cl.Settings.paper())
    trust = cl.trust(study)
    assert "fail a check" not in parts(export_bytes(study, "x.html", trust=trust))[0]
    trust.loc[(trust.cause == "rain") | (trust.effect == "rain"), "verdict"] = "untrustworthy"
    words, _ = parts(export_bytes(study, "x.html", trust=trust))
    assert "fail a check. Untrustworthy: rain. The reasons" in words


def test_an_empty_blanket_and_a_strategy_of_ones_own_are_reported():
    def mine(evidence):
        return {evidence.target: -1.0}

    study = cl.Study(
        cl.load_network("asia"), "tub", cl.Settings.paper(blanket_rows=0, strategy=mine)
    )
    words, replay = parts(export_bytes(study, "x.html"))
    assert "its blanket is empty" in words
    assert "Strategy strategy mine " in words
    assert replay["pairs"] == []


@pytest.mark.parametrize("command", [RUN, ["learn", "days.csv", "--target", "wet"]])
@pytest.mark.parametrize(
    ("name", "cause"),
    [("gone/x.html", "no such folder"), ("folder.html", "is a folder"), ("days.csv", "in .html")],
)
def test_a_bad_path_is_refused_before_the_work(command, name, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cl, "Study", lambda *_: pytest.fail("The work began."))
    (tmp_path / "folder.html").mkdir()
    assert main([*command, "--report", name]) == 2
    assert cause in capsys.readouterr().err
