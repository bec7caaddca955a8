import json
import re

import pandas as pd
import pytest

import csilcsl_core as cl
from csilcsl_core.findings import Pair, pairs_of
from csilcsl_widgets import export_bytes
from csilcsl_widgets.cli import main
from csilcsl_widgets.model.knobs import knob_of
from csilcsl_widgets.model.snapshot import Snapshot
from csilcsl_widgets.model.uploads import Upload
from csilcsl_widgets.present.panels import graph_panel
from csilcsl_widgets.present.screens import volcano
from csilcsl_widgets.tabs.your_data import roles
from csilcsl_widgets.tabs.your_data.preview import preview
from csilcsl_widgets.tabs.your_data.reading import CONTROL, Reading
from screens.simulated import annotated, simulated


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    pytest.importorskip("anndata")
    counts, obs, _ = simulated(1, cells=100)
    obs["gene"] = obs.gene.replace({"non-targeting": "mock", "HIDDEN": "<b>R</b>"})
    annotated(counts, obs).write_h5ad(path := tmp_path_factory.mktemp("screen") / "screen.h5ad")
    return path


@pytest.mark.slow
@pytest.mark.usefixtures("light_checks")
def test_learn_tells_the_edges_first_and_can_skip_the_checks(path, capsys, monkeypatch):
    report, saved = path.with_suffix(".html"), str(path.with_suffix(".csilcsl"))
    flags = "--target T --intervention-column gene --guide guide --block lane --observed mock"
    monkeypatch.setattr(cl, "trust", None)
    main(
        ["learn", str(path), *flags.split(), "--no-trust", "--export", str(report), "--save", saved]
    )
    text = capsys.readouterr().out
    assert text.index("At the target: ") < text.index("[unchecked]") < text.index("Regulators of T")
    assert "through A" in text and "nothing moved: DUD" in text
    assert "6 control guides were tested" in text
    page = report.read_text(encoding="utf-8")
    assert page.count("Volcano plot.") == 2 and "Heat map of what moved" in page
    assert "<b>R</b> -> T  [unchecked]" in text and "forced to" not in page
    assert "&lt;b&gt;R" in page and "<b>R</b>" not in page
    main(["learn", saved, "--no-trust", "--json"])
    found = json.loads(capsys.readouterr().out)
    assert found["trust"] is None and "A" in [row["gene"] for row in found["regulators"]]
    _check_the_graphs(cl.Study.load(saved), "<b>R</b>")


def _check_the_graphs(study, unmeasured):
    graph, chance = cl.to_networkx(study), cl.regulators(study).probability[unmeasured]
    assert graph.nodes[unmeasured]["unmeasured"] and graph[unmeasured]["T"]["probability"] == chance
    marks = {
        ".svg": "dashed rim: unmeasured",
        ".dot": 'xlabel="unmeasured"',
        ".graphml": 'key="unmeasured"',
        ".dagitty": f'"{unmeasured}" [latent]',
        ".csv": f"{unmeasured},T,",
    }
    for suffix, mark in marks.items():
        assert mark in export_bytes(study, f"edges{suffix}").decode()
    assert knob_of(study.data, "SILENT").first is None and knob_of(study.data, "C").step
    drawn = graph_panel(Snapshot.of(study, None), 0, {}, False)
    assert {node["name"]: node.get("role") for node in drawn["nodes"]}[unmeasured] == "unmeasured"
    assert unmeasured in drawn["finding"]
    posterior, inside = (
        study.rounds[-1].posterior,
        (e for e in drawn["edges"] if "outside" not in e),
    )
    far = [edge for edge in inside if "T" not in (edge["cause"], edge["effect"])]
    assert all(Pair.of(posterior, e["cause"], e["effect"]).relation for e in far)
    waves = re.findall(r"↔ (\d\.\d+)", export_bytes(study, "edges.svg").decode())
    hidden = {f"{p.confounded:.2f}" for p in pairs_of(posterior) if "T" in (p.cause, p.effect)}
    assert all(float(wave) >= 0.5 or wave in hidden for wave in waves)


def test_a_volcano_names_the_genes_that_pile_up_at_its_top():
    figures = {"log2_fold_change": [-1.1, -1, 0.5], "p_value": [1e-110, 1e-99, 1e-9], "q_value": 0}
    table = pd.DataFrame(figures | {"route": "direct"}, [*"abc"])
    assert [name for *_, name in volcano(table, "")["labels"]] == ["a, b", "c"]


def test_your_data_takes_the_likely_roles_and_asks_for_the_controls(path):
    asked = preview(Reading().with_files([Upload(path.name, path.read_bytes())]))
    assert "no control cells" in asked.problem and "mock" in asked.labels
    found = preview(asked.reading.with_choice("targets", CONTROL, "mock"), last=asked)
    assert found.data.is_screen and len(found.data) == 1500
    assert [*roles.in_force(found, None).values()] == ["treatment", "guide", "block", "size"]
    without = preview(found.reading.with_choice("roles", "left out", "lane"), last=found)
    assert without.data.block_of_row is None
