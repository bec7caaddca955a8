import io

import networkx as nx
import pandas as pd
import pytest

import csilcsl_core as cl

NAMES = ("Mek", "Erk", "p44/42", "Größe", "=1+1", "NA", "1")
EDGES = [("Mek", "Erk"), ("Erk", "p44/42")]


def edges(reference):
    return sorted(cl.reference_graph(reference, NAMES).edges)


@pytest.mark.parametrize(
    "reference",
    [
        EDGES,
        set(EDGES),
        nx.DiGraph(EDGES),
        nx.DiGraph(EDGES).edges,
        "Mek -> Erk\r\nErk → p44/42\n",
        "Mek -> Erk -> p44/42",
        pd.DataFrame(EDGES),
        pd.DataFrame(EDGES, columns=["from", "to"])[["to", "from"]],
    ],
)
def test_every_form_gives_the_same_graph(reference):
    assert edges(reference) == sorted(EDGES)


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("e.csv", "from,to\nMek,Erk\nErk,p44/42\n", "utf-8"),
        ("e.csv", "Mek,Erk\nErk,p44/42", "utf-8-sig"),
        (
            "e.CSV",
            "Accepted edges;;\r\n\r\nWeight;Target;Source\r\n0,5; Erk ;Mek\r\n1;p44/42;Erk",
            "cp1252",
        ),
        ("e.tsv", "Cause\tEffect\nMek\tErk\n\nErk\tp44/42\nMek\tErk\n", "utf-16"),
        ("e.txt", "Mek -> Erk\nErk -> p44/42\n", "utf-8"),
    ],
)
def test_files_as_people_save_them(name, text, encoding, tmp_path):
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert edges(tmp_path / name) == edges(str(tmp_path / name)) == sorted(EDGES)


def test_a_workbook_keeps_names_that_look_like_numbers_or_gaps(tmp_path):
    pd.DataFrame({"from": [1, "NA"], "to": ["Größe", "Erk"]}).to_excel(
        tmp_path / "e.xlsx", index=False
    )
    assert edges(tmp_path / "e.xlsx") == [("1", "Größe"), ("NA", "Erk")]


def test_a_network_by_object_or_file(tmp_path):
    asia = cl.load_network("asia")
    assert set(cl.reference_graph(asia, asia.variables).edges) == set(asia.graph.edges)
    (tmp_path / "n.bif").write_text(
        "network n {} variable Mek {type discrete [2] {a, b};}"
        "variable Erk {type discrete [2] {a, b};}"
        "probability (Mek) {table 0.5, 0.5;} probability (Erk | Mek) {default 0.5, 0.5;}"
    )
    assert edges(tmp_path / "n.bif") == [("Mek", "Erk")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("from,to\nMek,Erk\nMek,erk2\n", r"'erk2' in row 3\. Did you mean 'Erk'"),
        ("mek,erk\nErk,p44/42\n", "Did you mean 'Mek'"),
        ("regulated,regulator\nErk,Mek\n", "name them from and to"),
        ("from,to\nMek,Erk\nErk,\n", "Row 3 lacks"),
        ("from,to\n", "no edges"),
        ("", "no edges|empty"),
    ],
)
def test_a_doubtful_file_is_refused(text, message, tmp_path):
    (tmp_path / "e.csv").write_text(text)
    with pytest.raises(cl.InputError, match=message):
        edges(tmp_path / "e.csv")


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("Mek -> ERK", "Did you mean 'Erk'"),
        ("Mek -> Mek", "to itself"),
        ("Mek Erk", "Write it like"),
        (nx.Graph(EDGES), "no directions"),
        ("absent.csv", "Cannot open"),
        (3, "must be a list"),
    ],
)
def test_a_mistake_names_its_cause(reference, message):
    with pytest.raises(cl.InputError, match=message):
        edges(reference)


def test_grades():
    asia = cl.load_network("asia")
    study = cl.Study(asia, "either", cl.Settings.paper(batch_rows=1000))
    for name in ("either", "tub", "lung", "bronc", "dysp", "xray"):
        study.step(name)
    assert set(cl.grade_edges(study, asia).grade) == {"right"}

    reference = asia.graph.copy()
    reference.remove_edges_from([("either", "xray"), ("bronc", "dysp")])
    reference.add_edges_from([("xray", "either"), ("either", "asia"), ("lung", "tub")])
    table = cl.grade_edges(study, reference).query("grade != 'right'")
    assert set(zip(table.cause, table.effect, table.grade, strict=True)) == {
        ("either", "xray", "reversed"),
        ("bronc", "dysp", "false"),
        ("lung", "tub", "missed"),
        ("either", "asia", "missed"),
    }


@pytest.mark.parametrize(
    "text",
    [
        "a\tb\t1\na\tc\t0\nb\tb\t0\nb\tc\t1\nb\tother\t0\n",
        "from,to,edge\na,b,TRUE\na,c,FALSE\nb,c,TRUE\n",
        "weight;source;target;note\n0,5;a;b;x\n0,0;a;c;y\n-1;b;c;\n",
        "cause,effect,probability,reverse,oriented\na,b,1,0,1\nb,c,1,0,0\n",
        "```csv\nfrom,to\na,b\n# from the review\nb,c\n```\n",
        "from,to,lag\na,b,0\nb,c,2\n",
    ],
)
def test_a_pair_marked_0_is_no_edge(text):
    found = cl.reference_graph(io.BytesIO(text.encode()), "abc")
    assert list(found.edges) == [("a", "b"), ("b", "c")]


def test_an_unexplained_column_of_0_and_1_is_refused():
    with pytest.raises(cl.InputError, match=r"'inhibits'.*from, to and edge"):
        cl.reference_graph(io.BytesIO(b"from,to,inhibits\na,b,0\nb,c,1\n"), "abc")


def test_a_graph_with_hidden_causes_grades_its_own_study():
    study = cl.Study(cl.Network.from_edges("x <- (h) -> y; z -> y"), "y")
    study.step([cl.Experiment(name, name, rows=1000) for name in "xyz"])
    graph = cl.to_networkx(study)
    assert len(graph) > 3
    assert set(cl.grade_edges(study, graph).grade.dropna()) <= {"right", ""}


def test_a_format_that_is_only_written_is_refused_as_such(tmp_path):
    (path := tmp_path / "edges.dot").write_text('digraph {\n  "a" -> "b";\n}')
    with pytest.raises(cl.InputError, match="format is not read"):
        cl.reference_graph(path, ["a", "b"])
