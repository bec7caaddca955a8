"""Graphviz and LibreOffice read what we write, and we read what LibreOffice writes."""

import json
import shutil
import subprocess
from itertools import pairwise

import openpyxl
import pandas as pd
import pytest

import csilcsl_core as cl
from csilcsl_widgets import export, export_bytes

NAMES = ("=1+1", "<b>x</b> &amp;", 'say "hi", $a$\\', "温度 Größe")
# Commas, double quotes and UTF-8: what LibreOffice's import dialog offers for our files.
CSV_FILTER = "--infilter=CSV:44,34,76"

pytestmark = pytest.mark.slow


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH")


@pytest.fixture(scope="module")
def study():
    tables = {name: [[0.9, 0.1], [0.1, 0.9]] for name in NAMES} | {NAMES[0]: [0.5, 0.5]}
    parents = {effect: [cause] for cause, effect in pairwise(NAMES)}
    network = cl.Network(dict.fromkeys(NAMES, ("0", "1")), parents, tables)
    rows = network.sample(500)
    for seed, name in enumerate(NAMES, 1):
        rows = rows.join(network.sample(200, {name: None}, seed=seed))
    return cl.Study(rows, NAMES[1])


@pytest.fixture(scope="module")
def as_workbook(tmp_path_factory):
    """Has LibreOffice open a CSV file, and save it as a workbook."""
    profile = f"-env:UserInstallation={tmp_path_factory.mktemp('profile').as_uri()}"
    command = [program("soffice"), profile, "--headless", CSV_FILTER, "--convert-to", "xlsx"]

    def convert(file):
        subprocess.run([*command, file], cwd=file.parent, check=True, timeout=120)
        return file.with_suffix(".xlsx")

    return convert


def test_graphviz_draws_our_names_and_edges(study):
    dot = export_bytes(study, "edges.dot")
    run = subprocess.run([program("dot"), "-Tjson"], input=dot, capture_output=True, check=True)
    drawn = json.loads(run.stdout)
    names = ["".join(op.get("text", "") for op in node["_ldraw_"]) for node in drawn["objects"]]
    assert sorted(names) == sorted(NAMES)
    assert {(names[edge["tail"]], names[edge["head"]]) for edge in drawn["edges"]} == set(
        pairwise(NAMES)
    )


def test_libreoffice_reads_our_names_as_text_and_our_numbers_as_numbers(
    study, as_workbook, tmp_path
):
    export(study, tmp_path / "edges.csv")
    workbook = as_workbook(tmp_path / "edges.csv")
    header, *rows = openpyxl.load_workbook(workbook).active.iter_rows(max_col=3)
    assert [cell.value for cell in header] == ["cause", "effect", "probability"]
    assert [[cell.data_type for cell in row] for row in rows] == [["s", "s", "n"]] * 3
    found = {(a.value.removeprefix("'"), b.value): number.value for a, b, number in rows}
    posterior = study.rounds[-1].posterior
    assert found == pytest.approx({e: posterior.probability(*e) for e in pairwise(NAMES)}, abs=1e-5)


def test_we_read_a_workbook_that_libreoffice_wrote(as_workbook, tmp_path):
    table = pd.DataFrame(
        {
            "Größe": [round(0.37 * row, 2) for row in range(60)],
            "温度": ["low", "high", None, "low, rising"] * 15,
            "dose": [0, 1, 2] * 20,
            "forced": [None] * 30 + ["dose"] * 30,
        }
    )
    table.to_csv(source := tmp_path / "rows.csv", index=False)
    expected, found = (cl.read_data(file, "forced") for file in (source, as_workbook(source)))
    pd.testing.assert_frame_equal(found.to_frame(), expected.to_frame())
    assert found.states == expected.states
    assert found.forced_mask([found.index("dose")]).sum() == 30
