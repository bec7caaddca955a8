import asyncio
import io
import json

import networkx as nx
import pandas as pd
import pytest

import csilcsl_core as cl
import csilcsl_widgets as cw
from csilcsl_widgets.model import history
from csilcsl_widgets.model.uploads import Arrival, Upload
from csilcsl_widgets.tabs.your_data import example
from csilcsl_widgets.tabs.your_data.preview import preview
from csilcsl_widgets.tabs.your_data.reading import Reading
from widgets.page import act, downloaded, upload

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("light_checks")]

ANSWERS = {
    "target": "kinase",
    "known": {"required": "", "forbidden": "", "tiers": "", "randomised": ""},
    "forceable": None,
    "costs": [],
    "batch_rows": 200,
}


class Visit:
    """The tab's views, driven by the messages that the page sends."""

    def __init__(self, study=None):
        board = cw.Dashboard(
            study or cl.Study(cl.load_network("chain"), "wet", cl.Settings.paper())
        )
        self.state = board.state
        self.state.tab = "your_data"
        self.steps, *pages = board._pages["your_data"].children[0].children
        (
            self.tables,
            self.question,
            self.graph,
            self.advice,
            self.what_if,
            self.findings,
            self.moves,
            self.plan,
            self.batch,
        ) = (view for page in pages for view in page.children)
        self.workflow = self.steps.workflow

    @property
    def shelf(self):
        return self.steps._content["shelf"]

    def learn(self, **answers):
        act(self.question, "learn", **ANSWERS | answers)

    def add(self, do="stress"):
        files, conditions = example.next_files(do, len(self.state.study.rounds))
        upload(self.batch, "tables", *files)
        for place, text in enumerate(conditions):
            act(self.batch, "condition", place=place, text=text)
        act(self.batch, "go_on")

    def verdicts(self):
        content = json.loads(json.dumps(self.findings._content, allow_nan=False))
        return {(edge["cause"], edge["effect"]): edge["verdict"] for edge in content["edges"]}


@pytest.fixture
def unchecked(monkeypatch):
    """For tests of the steps alone, which never read the findings."""
    monkeypatch.setattr("csilcsl_widgets.tabs.your_data.checks.Checks.start", lambda _: None)


@pytest.fixture
def visit():
    visit = Visit()
    act(visit.tables, "example")
    visit.learn()
    assert visit.state.error is None
    return visit


def csv(name, **columns):
    return Upload(name, pd.DataFrame(columns).to_csv(index=False).encode())


def test_chunks_give_back_the_files_and_a_lost_one_is_noticed():
    arrival = Arrival([("a", 3), ("empty", 0), ("b", 2)])
    assert arrival.add(0, b"12") is None
    with pytest.raises(cl.InputError, match="lost"):
        arrival.add(4, b"5")
    assert arrival.add(2, b"345") == [Upload("a", b"123"), Upload("empty", b""), Upload("b", b"45")]


def test_an_upload_past_the_limit_is_refused_before_its_bytes_come(monkeypatch):
    Arrival([("a", 100 * 2**20)])
    with pytest.raises(cl.InputError, match="100 MB"):
        Arrival([("a", 100 * 2**20), ("b", 1)])
    monkeypatch.setenv("CSILCSL_CAPS", "upload_mb=2")
    with pytest.raises(cl.InputError, match="2 MB"):
        Arrival([("a", 3 * 2**20)])
    assert Visit().tables._most_bytes == 2 * 2**20


def test_the_choices_read_as_the_library_would():
    file = csv("t.csv", a=[*range(1, 40), "n.d."], b=range(0, 400, 10), c=["x", "y"] * 20, do="c")
    reading = Reading(
        (file,),
        ("",),
        missing="n.d., -999",
        bins="4",
        names={"a": "dose"},
        column_bins={"a": "10, 20.5", "b": "2"},
        roles={"do": "treatment", "b": "left out"},
    )
    expected = cl.read_data(
        file.opened(),
        "do",
        missing=["n.d."],
        bins={"a": [10, 20.5]},
        rename={"a": "dose"},
        drop="b",
    )
    shown = preview(reading)
    pd.testing.assert_frame_equal(shown.data.to_frame(), expected.to_frame())
    assert shown.headers == ("a", "b", "c", "do")


def test_files_that_disagree_stay_and_are_mended_by_a_new_name():
    visit, coin = Visit(), ["no", "yes", "yes"] * 4
    upload(visit.tables, "tables", csv("1.csv", a=coin, Mek=coin), csv("2.csv", a=coin, pmek=coin))
    assert "lacks the column" in visit.tables._content["problem"]
    assert [column["header"] for column in visit.tables._content["columns"]] == ["a", "Mek", "pmek"]
    act(visit.tables, "go_on")
    assert visit.workflow.step == "data"

    act(visit.tables, "choose", name="names", value="Mek", header="pmek")
    assert visit.tables._content["size"] == "24 rows of 2 variables"
    act(visit.tables, "remove", place=1)
    assert visit.tables._content["size"] == "12 rows of 2 variables"


def test_a_workbook_offers_its_sheets():
    visit, book = Visit(), io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        for sheet, rows in ("old", 3), ("new", 5):
            frame = pd.DataFrame({"a": ["x", "y"] * rows, "b": ["u", "v"] * rows})
            frame.to_excel(writer, sheet_name=sheet, index=False)
    upload(visit.tables, "tables", Upload("book.xlsx", book.getvalue()))
    assert visit.tables._content["sheets"] == ["old", "new"]
    act(visit.tables, "choose", name="sheet", value="new")
    assert visit.tables._content["size"] == "10 rows of 2 variables"


def test_the_findings_are_the_library_s_and_the_example_s_trap_is_avoided(visit):
    study = visit.state.study
    assert visit.verdicts() == cl.trust(study).set_index(["cause", "effect"]).verdict.to_dict()
    assert ("ligand", "dye") not in visit.verdicts()
    assert "hit them directly: dye under" in " ".join(study.rounds[0].notes)

    effects = cl.effects(study).set_index(["cause", "effect", "cause_state", "effect_state"])
    grid = visit.findings._content["effects"][0]
    row = grid["rows"][0]
    expected = effects.loc[grid["cause"], grid["effect"], row["state"], grid["states"][2]]
    assert row["cells"][2] == pytest.approx([*expected[["low", "estimate", "high"]]], abs=1e-4)


def test_the_advice_owns_up_to_an_untrustworthy_edge_at_the_target(visit):
    assert "untrustworthy" not in str(visit.advice._content["cautions"])
    # On bins, the day's weak staining passes for an effect of the ligand.
    study = visit.state.study
    binned = study.settings.replace(score="mixture")
    visit.state.open(lambda: cl.Study(study.data, "dye", binned), tab=None)
    assert visit.verdicts()["ligand", "dye"] == "untrustworthy"
    assert [e["effect"] for e in visit.graph._content["edges"] if e["doubted"]] == ["dye"]
    assert "untrustworthy: ligand → dye" in visit.advice._content["cautions"][-1]


def test_new_bins_and_knowledge_keep_the_batches_and_the_reference(visit):
    act(visit.findings, "reference", text="ligand -> kinase -> marker")
    visit.add()
    act(visit.tables, "choose", name="column_bins", value="2", header="marker")
    known = ANSWERS["known"] | {"forbidden": "ligand -> dye"}
    visit.learn(known=known, forceable=["marker", "dye"], costs=[["dye", 5]])
    study = visit.state.study
    assert [(each.do, each.rows) for each in study.rounds] == [(None, 1200), ("stress", 2000)]
    assert study.data.states["marker"] == ("low", "high")
    assert ("ligand", "dye") not in visit.verdicts()
    assert set(study.recommend().scores) <= {"marker", "dye"}
    assert ["right", "kinase", "marker"] in visit.findings._content["grades"]
    assert visit.question._content["form"]["costs"] == [["dye", 5]]

    visit.learn(known=known | {"required": "ligend -> kinase"})
    assert "Did you mean 'ligand'" in visit.state.error
    assert visit.state.study is study


@pytest.mark.parametrize(
    "choice",
    [
        {"name": "bins", "value": "2"},
        {"name": "names", "value": "readout", "header": "marker"},
        {"name": "roles", "value": "left out", "header": "dye"},
    ],
)
def test_a_change_that_waits_while_batches_come_is_learned_with_them_all(unchecked, visit, choice):
    answers = {
        "known": ANSWERS["known"] | {"required": "ligand -> kinase"},
        "costs": [["stress", 5]],
    }
    visit.learn(**answers)
    act(visit.tables, "choose", **choice)
    wanted = visit.workflow.draft.data.states
    visit.add()
    visit.add("ligand")
    assert visit.steps._content["stale"] == "revision"
    form = visit.question._content["form"]
    assert (form["target"], form["known"], form["costs"]) == ("kinase", *answers.values())

    before = visit.state.study.rounds
    visit.learn(**answers)
    study = visit.state.study
    assert (visit.state.error, visit.steps._content["stale"], visit.shelf) == (None, None, [])
    assert [(r.do, r.rows) for r in study.rounds] == [(r.do, r.rows) for r in before]
    assert (len(before), study.data.states) == (3, wanted)


def test_a_batch_is_undone_once_however_often_that_is_asked_and_can_be_redone(unchecked, visit):
    visit.add()
    visit.add("ligand")
    whole = visit.state.study.rounds
    for _ in range(2):
        act(visit.batch, "undo", number=2)
    assert visit.state.study.rounds == whole[:2]
    act(visit.batch, "redo")
    assert (visit.state.study.rounds, len(visit.state.study.data)) == (whole, whole[-1].rows)
    assert not visit.batch._content["can_redo"]


def test_a_full_shelf_refuses_a_new_study_and_drops_none(unchecked, visit, monkeypatch):
    monkeypatch.setattr(history, "MOST_SET_ASIDE", 4)
    _, saved = downloaded(visit.steps, "save")
    visit.state.tab = "study"
    for _ in range(5):
        upload(visit.tables, "study", Upload("k.csilcsl", saved))
    assert (len(visit.shelf), "discard" in visit.state.error) == (4, True)
    act(visit.steps, "discard", key=visit.shelf[0]["key"])
    upload(visit.tables, "study", Upload("k.csilcsl", saved))
    assert (len(visit.shelf), visit.state.error) == (4, None)


def test_a_study_is_unsaved_until_it_is_downloaded_even_when_set_aside(visit):
    state = visit.state
    assert state.unsaved
    downloaded(visit.steps, "save")
    assert not state.unsaved
    visit.add()
    state.restart("chain", method="paper")
    assert state.unsaved
    _, saved = downloaded(visit.steps, "save", key=visit.shelf[0]["key"])
    assert (state.unsaved, len(cl.Study.load(io.BytesIO(saved)).rounds)) == (False, 2)


def test_the_first_files_can_be_read_otherwise_until_a_batch_is_added(unchecked, visit):
    act(visit.tables, "choose", name="roles", value="left out", header="dye")
    assert visit.steps._content["stale"]
    visit.learn()
    assert "dye" not in visit.state.study.data.variables
    assert (visit.steps._content["stale"], visit.shelf) == (None, [])


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (csv("short.csv", ligand=[1.5, 2.5], stress=[1.5, 2.5]), "kinase"),
        (example.first_files()[0][2], "already holds these rows"),
        (Upload("empty.csv", b""), "empty.csv"),
    ],
)
def test_a_bad_batch_leaves_the_study_unchanged(unchecked, visit, file, cause):
    upload(visit.batch, "tables", file)
    assert cause in visit.batch._content["problem"]
    act(visit.batch, "go_on")
    assert cause in visit.state.error
    assert (len(visit.state.study.rounds), len(visit.state.study.data)) == (1, 1200)


def test_a_bundled_network_sets_the_study_aside_and_it_comes_back_whole(visit):
    act(visit.findings, "reference", text="ligand -> kinase")
    visit.add()
    own = visit.state.study
    visit.state.tab = "study"
    visit.state.restart("asia", method="paper")
    assert "kinase" in visit.state.note.text
    (aside,) = visit.shelf
    assert (aside["target"], aside["rows"], aside["round"]) == ("kinase", 2000, 1)
    assert not visit.steps._content["open"]["findings"]

    act(visit.steps, "resume", key=aside["key"])
    assert visit.state.study is own
    assert visit.findings._content["reference"] == "ligand -> kinase"
    assert visit.shelf == []


def test_a_study_given_in_code_is_kept_though_the_tab_was_never_opened():
    own = cl.Study(cl.load_network("chain").sample(100), "wet", cl.Settings.paper())
    state = cw.StudyState(own)
    state.restart("fork")
    assert [each["target"] for each in Visit(state).shelf] == ["wet"]


def test_a_saved_simulation_reopens_and_sets_the_other_study_aside(unchecked, visit):
    simulated, file = cl.Study(cl.load_network("fork"), "sun", cl.Settings.paper()), io.BytesIO()
    simulated.step()
    simulated.save(file)
    upload(visit.tables, "study", Upload("cut.csilcsl", file.getvalue()[:-99]))
    assert "damaged" in visit.state.error
    assert visit.workflow.study.target == "kinase"

    upload(visit.tables, "tables", Upload("sun.csilcsl", file.getvalue()))
    assert visit.workflow.study.rounds[-1].entropy == simulated.rounds[-1].entropy
    assert visit.tables._content["mode"] == "simulated"
    assert [each["target"] for each in visit.shelf] == ["kinase"]


def test_downloads_hold_the_study_and_its_verdicts(visit):
    name, saved = downloaded(visit.steps, "save")
    assert (name, len(cl.Study.load(io.BytesIO(saved)).data)) == ("kinase.csilcsl", 1200)
    _, graphml = downloaded(visit.steps, "export", suffix=".graphml")
    graph = nx.read_graphml(io.BytesIO(graphml))
    assert nx.get_edge_attributes(graph, "verdict") == visit.verdicts()


def test_a_typed_reference_is_never_a_path(unchecked, visit, tmp_path):
    (path := tmp_path / "edges.csv").write_text("from,to\nligand,kinase\n")
    act(visit.findings, "reference", text=str(path))
    assert visit.state.error
    assert visit.findings._content["grades"] is None
    upload(visit.findings, "reference", Upload(path.name, path.read_bytes()))
    assert ["right", "ligand", "kinase"] in visit.findings._content["grades"]
    assert visit.graph._content["graded"]


def test_caps_apply_to_rows_batches_and_saved_settings(unchecked, visit, monkeypatch):
    _, saved = downloaded(visit.steps, "save")
    monkeypatch.setenv("CSILCSL_CAPS", "rows=1500")
    visit.add()
    assert "1,500 rows" in visit.state.error
    assert len(visit.state.study.data) == 1200

    monkeypatch.setenv("CSILCSL_CAPS", "local_set=4")
    other = Visit(visit.state.study.relearn(settings=cl.Settings.paper(max_local=4)))
    upload(other.tables, "study", Upload("k.csilcsl", saved))
    assert "4 variables in the local set" in other.state.error
    act(other.tables, "example")
    other.learn()
    assert (other.state.error, other.state.study.settings.max_local) == (None, 4)


def test_actions_sent_at_once_take_effect_in_their_order():
    async def hurry():
        visit = Visit()
        act(visit.tables, "example")
        act(visit.tables, "choose", name="bins", value="2")
        visit.learn()
        while visit.state.busy:
            await asyncio.sleep(0.01)
        return visit

    visit = asyncio.run(hurry())
    assert visit.state.study.data.states["kinase"] == ("low", "high")
    assert visit.findings._content["checked"]


def test_each_sheet_becomes_a_condition_and_a_doubt_becomes_a_question():
    visit, rows = Visit(), pd.DataFrame({"a": [*"xyxy"], "b": [*"ppqq"]})
    with pd.ExcelWriter(file := io.BytesIO()) as book:
        for title, given in ("sham", "control"), ("drug", 1), ("spoilt", 0):
            rows.assign(given=given).to_excel(book, sheet_name=title, index=False)
    upload(visit.tables, "tables", Upload("book.xlsx", file.getvalue()))
    act(visit.tables, "choose", name="sheet", value="*")
    act(visit.tables, "remove", place=2)
    act(visit.tables, "choose", name="roles", value="treatment", header="given")
    content = visit.tables._content
    assert [each["name"] for each in content["files"]] == ["book.xlsx [sham]", "book.xlsx [drug]"]
    assert sorted(content["conditions"]) == [["a", 4], ["control", 4, "given"]]
    assert "Was that meant?" in content["questions"][0]


def test_the_reader_can_be_overruled():
    reading = Reading().with_files([Upload("t.txt", "é:1\nü:2\n".encode("mac-roman"))])
    for name, value in ("sep", ":"), ("header", "none"), ("encoding", "mac-roman"):
        reading = reading.with_choice(name, value)
    assert preview(reading).data.states["column 1"] == ("é", "ü")
    assert "Cannot read the header" in preview(reading.with_choice("header", "top")).problem


def test_a_batch_in_other_units_waits_for_an_answer(unchecked, visit):
    rows = len(visit.state.study.data)
    (file, *_), _ = example.next_files("stress", 1)
    table = pd.read_csv(file.opened())
    upload(visit.batch, "tables", csv("next.csv", **table.assign(kinase=table.kinase * 1000)))
    act(visit.batch, "condition", place=0, text="stress")
    assert "other units?" in visit.batch._content["doubt"]
    act(visit.batch, "go_on")
    assert len(visit.state.study.data) == rows
    act(visit.batch, "choose", name="same_units", value=True)
    act(visit.batch, "go_on")
    assert len(visit.state.study.data) == rows + len(table)


def test_an_earlier_file_is_corrected_or_removed_without_starting_again(unchecked, visit):
    visit.add()
    names = [file["name"] for file in visit.tables._content["files"]]
    place, rows = names.index("starved.csv"), len(visit.state.study.data)
    act(visit.tables, "condition", place=place, text="dye=high")
    act(visit.tables, "leave_out", place=place, text="2, 3")
    data = visit.state.study.data
    assert (len(data), data.forced_mask([data.index("dye")]).sum()) == (rows - 2, 398)
    act(visit.tables, "leave_out", place=place, text="2")
    assert "no row 2" in visit.state.error and visit.state.study.data is data
    act(visit.tables, "remove", place=place)
    assert (len(visit.state.study.data), len(visit.state.study.rounds)) == (rows - 400, 2)


def test_a_downloaded_study_keeps_its_reference(unchecked, visit):
    downloaded(visit.steps, "save")
    act(visit.findings, "reference", text="ligand -> kinase")
    assert visit.workflow.opened.unsaved
    upload(visit.tables, "study", Upload("k.csilcsl", downloaded(visit.steps, "save")[1]))
    assert visit.findings._content["reference"] == "ligand -> kinase"
    assert not visit.workflow.opened.unsaved


def test_a_reference_follows_its_columns(unchecked, visit):
    act(visit.findings, "reference", text="ligand -> kinase -> dye")
    act(visit.tables, "choose", name="names", value="EGF", header="ligand")
    act(visit.tables, "choose", name="roles", value="left out", header="dye")
    visit.learn()
    assert visit.findings._content["reference"] == "EGF -> kinase"


def test_a_column_that_was_taken_as_the_treatment_can_be_a_variable():
    reading = Reading().with_files([csv("t.csv", a=[0, 1, 1], b=[1, 0, 1], do=["a", "b", "a"])])
    assert preview(reading).data.variables == ("a", "b")
    assert "do" in preview(reading.with_choice("roles", "variable", "do")).data.variables
