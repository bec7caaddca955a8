"""Nothing that the page says needs a knowledge of the library, or contradicts its numbers."""

import io
import re

import pytest

import csilcsl_core as cl
from csilcsl_widgets.model.snapshot import Snapshot
from csilcsl_widgets.present.panels import graph_panel
from csilcsl_widgets.tabs.compare.race import Entry, Race
from csilcsl_widgets.tabs.your_data.content import notes

CODE = re.compile(r"[a-z]_[a-z]|\bNone\b|\b(Study|Settings|cl)\.[a-z]")
ASIA = cl.load_network("asia")


@pytest.mark.parametrize("option", cl.Settings.options(), ids=lambda option: option.name)
def test_a_refused_setting_is_called_by_its_label(option):
    refusals = []
    for value in (
        (-1, "nothing", "a ->") if option.names_variables else (None, -1, 1e300, "nothing")
    ):
        try:
            cl.Study(ASIA, "either", cl.Settings.paper().replace(**{option.name: value}))
        except cl.InputError as error:
            refusals.append(error)
    assert refusals
    for error in refusals:
        assert f"“{option.label}”" in error.plain
        # A choice is typed in a link as it is spelled, and a tick box cannot be left empty.
        assert option.kind in ("choice", "several", "bool") or not CODE.search(error.plain)
        assert option.name in str(error)


def test_a_file_that_is_no_study_is_refused_in_plain_words():
    with pytest.raises(cl.InputError, match="not a saved study") as refusal:
        cl.Study.load(io.BytesIO(b"a,b\n1,2\n"))
    assert not CODE.search(refusal.value.plain)


def test_a_batch_is_not_said_to_lack_what_the_study_has():
    observed, batch = ASIA.sample(300), ASIA.sample(100, "lung")
    assert "no observed rows" in " ".join(notes(batch))
    assert notes(batch, observed) == []
    assert notes(batch, ASIA.sample(50, "lung", seed=1)) == notes(batch)


def test_an_exact_tie_has_no_winner():
    runners = frozenset({("paper", "nonsymmetric"), ("paper", "random")})
    race = Race(Entry(ASIA, "either", runners, cl.Settings.paper(max_rounds=0), seeds=2))
    race.run()
    race.collect()
    assert "“Nonsymmetric entropy” and “Random” tie for the lowest" in race.reading("target_error")


def test_the_grade_comes_before_a_short_list_of_those_left_out():
    hub = cl.Network.from_edges("\n".join(f"hub -> child{i}" for i in range(20)))
    study = cl.Study(hub, "hub", cl.Settings.paper(max_local=4, blanket_rows=1000))
    grade, left_out = graph_panel(Snapshot.of(study), 0, {}, graded=True)["notes"]
    assert grade.startswith("True neighbours of hub missed")
    assert left_out.endswith(f"and {len(study.rounds[0].left_out) - 4} more.")
