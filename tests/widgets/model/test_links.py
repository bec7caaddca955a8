import pytest

import csilcsl_core as cl
from csilcsl_widgets import Dashboard
from csilcsl_widgets.model import links
from csilcsl_widgets.model.snapshot import Snapshot
from widgets.page import act


def asia(**changes):
    return cl.Study(cl.load_network("asia"), "either", cl.Settings.paper(**changes))


def link_of(study):
    return links.write(Snapshot.of(study), len(study.rounds) - 1, False)


def visited(query):
    dashboard = Dashboard(asia())
    masthead = dashboard.children[0]
    act(masthead, "visit", query=query)
    assert not masthead._content["opening"]
    return dashboard.state, masthead._content["query"]


def test_a_link_reopens_the_very_same_study():
    study = asia(seed=3, ess=0.5, blanket_rows=None, forbidden="xray -> either", costs="tub = 2.5")
    for do in (None, {}, {"smoke": "yes", "tub": None}):
        study.step(do=do)
    again = links.read(link_of(study)).study()
    assert (again.settings, again.rounds) == (study.settings, study.rounds)


def test_a_link_keeps_how_the_study_is_looked_at():
    query = "network=cancer&target=D&method=paper&do=A&do=B&round=1&truth=true"
    state, written = visited(f"?{query}&utm_source=mail&token=abc")
    assert (state.error, state.shown, state.truth, written) == (None, 1, True, query)


def test_a_link_takes_the_assumptions_of_its_method_and_keeps_any_others():
    for query, assumed in {
        "method=paper": (False, False),
        "method=adaptive": (True, True),
        "method=adaptive&feedback=false": (True, False),
    }.items():
        study = links.read(f"network=chain&{query}").study()
        assert (study.settings.hidden_causes, study.settings.feedback) == assumed
        assert link_of(study).endswith(query)


def test_an_address_without_parameters_of_ours_asks_for_nothing():
    assert links.read("?voila-theme=dark") is None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("network=alram", "Did you mean 'alarm'"),
        ("target=eithr", "Did you mean 'either'"),
        ("metod=paper", "Did you mean 'method'"),
        ("method=best", "Unknown method"),
        ("seed=x", "whole number"),
        ("seed=1&seed=2", "twice"),
        ("do=lungs", "Did you mean 'lung'"),
        ("do=lung&round=2", "from 0 to 1"),
        ("level=easy&game=0", "from 1 to"),
        ("note=leaf.9", "from 1 to 3"),
        ("tab=nowhere", "Unknown tab"),
        ("observed_rows=9000", "allows each visitor 8,000 rows"),
        ("do=lung&" * 7, "allows each visitor 6 rounds"),
    ],
)
def test_a_bad_parameter_is_explained_and_the_study_kept(query, words, monkeypatch):
    monkeypatch.setenv("CSILCSL_CAPS", "rows=8000,rounds=6")
    state, written = visited(query)
    assert state.error.startswith("This link could not be opened.") and words in state.error
    assert written == "network=asia&target=either&method=paper"


def test_a_link_cannot_name_a_file(tmp_path):
    path = tmp_path / "mine.bif"
    cl.load_network("cancer").save(path)
    with pytest.raises(cl.InputError, match="Unknown network"):
        links.read(f"network={path}")


def test_what_a_link_cannot_carry_is_refused():
    by_hand = asia()
    by_hand.add(by_hand.network.sample(7))
    namesake = cl.Network.from_edges("a -> b", name="asia")
    for study in (
        by_hand,
        cl.Study(by_hand.data, "either", cl.Settings.paper()),
        cl.Study(namesake, "a", cl.Settings.paper()),
        asia(strategy=lambda evidence: {}),
    ):
        with pytest.raises(cl.InputError, match="A link cannot carry"):
            link_of(study)


def test_a_link_keeps_the_note_the_game_and_the_typed_lines():
    study = "network=asia&target=either&method=paper&seed=7"
    draft = "draft_arrows=a+-%3E&draft_strength=0.5&draft_target=a"
    query = f"{study}&note=leaf.2&level=hard&game=42&{draft}"
    state, written = visited(query)
    assert (state.note.title, state.lesson, state.game) == ("Only observe", "leaf", ("hard", 42))
    assert (state.study.settings, written) == (cl.Settings.paper(seed=7), query)
