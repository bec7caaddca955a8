import numpy as np
import pytest

import csilcsl_core as cl
from data.helpers import assert_same
from study.saving import examples

ASIA = cl.load_network("asia")
PAPER = cl.Settings.paper()


def test_relearning_with_no_change_repeats_every_round():
    simulated = cl.Study(ASIA, "either", PAPER)
    simulated.step("smoke")
    for study in (simulated, examples.measured()):
        assert study.relearn().rounds == study.rounds


def test_another_target_and_settings_learn_from_the_same_batches():
    study, settings = examples.measured(PAPER), PAPER.replace(ess=5, observed_rows=3)
    expected = cl.Study(study.data_at(0), "dose", settings)
    expected.add(study.data.take(slice(90, 180)))
    other = study.relearn(target="dose", settings=settings)
    assert other.rounds[:2] == expected.rounds
    assert (study.target, len(other.rounds)) == ("pulse", 3)
    with pytest.raises(cl.InputError, match="Did you mean 'dose'"):
        study.relearn(target="dos")


def test_binning_again_uses_the_rows_of_all_rounds():
    study = examples.measured(PAPER)
    other = study.relearn(bins=2)
    assert [(r.rows, r.do) for r in other.rounds] == [(r.rows, r.do) for r in study.rounds]
    assert_same(other.data, study.data.rebin(2))
    assert_same(other.data_at(0), study.data.rebin(2).take(slice(90)))
    assert len(study.data.states["pulse"]) == 3


def test_undo_takes_back_a_batch_with_its_states_and_notes():
    study = examples.measured(PAPER)
    first = cl.Dataset.from_frame(examples.batch(0), "do", rename={"mg": "dose"})
    assert "glad" in study.data_at(1).states["mood"]
    assert study.data_at(-1) is study.data
    study.undo()
    study.undo()
    assert (study.data.notes, study.data.conditions) == (first.notes, first.conditions)
    assert_same(study.data.rebin(4), first.rebin(4))
    with pytest.raises(cl.InputError, match="round's number"):
        study.data_at(1)


def test_blanket_data_is_what_the_blanket_was_found_from():
    study = cl.Study(ASIA, "either", PAPER)
    study.step()
    found = cl.markov_blanket(study.blanket_data, "either", symmetric=False)
    assert (len(study.blanket_data), set(found.members)) == (5000, set(study.rounds[0].blanket))
    lab = cl.Study(study.data, "either", PAPER)
    assert np.array_equal(lab.blanket_data.codes, study.data.codes)
