import dataclasses
import inspect
import io
import json
import math
import zipfile

import msgspec
import numpy as np
import pytest

import csilcsl_core as cl
from csilcsl_core.study.saving import archive, migrations, parts, studies
from reference.beliefs import posterior_over
from study.saving import examples

KEPT = sorted(examples.FOLDER.glob("*.csilcsl"))


def opened(file):
    """A file's document, with each array in place of its name."""
    with zipfile.ZipFile(file) as members:

        def with_arrays(entries):
            return {
                key: np.load(io.BytesIO(members.read(value))) if value in names else value
                for key, value in entries.items()
            }

        names = members.namelist()
        return json.loads(members.read("study.json"), object_hook=with_arrays)


def assert_holds(new, old, place="study"):
    """All of `old` is in `new`, under the same keys."""
    if isinstance(old, dict):
        for key in old:
            assert key in new, f"{place}.{key} is lost"
            assert_holds(new[key], old[key], f"{place}.{key}")
    elif isinstance(old, list):
        for number, pair in enumerate(zip(new, old, strict=True)):
            assert_holds(*pair, f"{place}[{number}]")
    else:
        np.testing.assert_array_equal(new, old, place, strict=True)


@pytest.mark.parametrize("part", parts.CLASS_OF, ids=lambda part: part.__name__)
def test_the_schema_has_every_field(part):
    kind = parts.CLASS_OF[part]
    arguments = set(inspect.signature(kind).parameters) - {"forced"}  # read off the rows
    assert arguments == set(part.__struct_fields__), f"Mend {part.__name__} in saving/schema.py."


def test_the_public_records_have_parts():
    assert {cl.Settings, cl.Round, cl.Recommendation, cl.Posterior} <= {*parts.CLASS_OF.values()}


def test_each_earlier_version_has_a_kept_file():
    versions = {opened(file)["version"] for file in KEPT}
    assert versions == set(range(1, migrations.VERSION + 1))


@pytest.mark.parametrize("file", KEPT, ids=lambda file: file.stem)
def test_a_kept_file_opens_whole(file):
    again = io.BytesIO()
    cl.Study.load(file).save(again)
    old = opened(file)
    assert_holds(opened(again)["study"], migrations.migrated(old["study"], old["version"]))


def test_a_continuous_study_with_a_menu_continues():
    study = cl.Study.load(examples.FOLDER / "planned-2.csilcsl")
    assert study.data.real.all() and study.settings.faults == ("drift",)
    assert study.settings.hidden_causes and study.rounds[-1].posterior.confounded.any(axis=None)
    assert study.step(study.settings.experiments[0]).rows == 180


@pytest.mark.parametrize("file", KEPT, ids=lambda file: file.stem)
def test_a_kept_file_keeps_its_settings_whatever_the_defaults_are_now(file):
    old, study = opened(file), cl.Study.load(file)
    expected = old["version"] >= 3 or file.stem == "planned-2", old["version"] >= 3
    assert (study.settings.hidden_causes, study.settings.feedback) == expected
    posterior = study.rounds[-1].posterior
    assert (posterior.sharing is not None, posterior.mutual is not None) == expected


def test_an_older_study_goes_on_without_hidden_causes_or_feedback():
    posterior = cl.Study.load(examples.FOLDER / "simulated-2.csilcsl").step().posterior
    assert posterior.sharing is posterior.mutual is None


def test_a_study_of_a_loop_continues():
    study = cl.Study.load(examples.FOLDER / "looped-3.csilcsl")
    assert set(study.network.graph.edges) == {("a", "b"), ("b", "c"), ("c", "b")}
    assert study.step("a").rows == 250


def saved_again(**changes):
    """A kept study, saved with these changes to its last round and then opened."""
    study, file = cl.Study.load(examples.FOLDER / "looped-3.csilcsl"), io.BytesIO()
    record, extent = study._history[-1]
    study._history[-1] = dataclasses.replace(record, **changes), extent
    study.save(file)
    return cl.Study.load(file).rounds[-1]


def test_feedback_is_saved_and_checked():
    posterior = posterior_over("bc", {"b -> c, c -> b": 0.75, "b -> c": 0.25})
    assert saved_again(posterior=posterior).posterior.feedback.loc["b", "c"] == 0.75
    with pytest.raises(cl.InputError, match=r"damaged.*feedback"):
        saved_again(posterior=dataclasses.replace(posterior, mutual=np.zeros((3, 3))))


def test_a_rounds_memory_may_hold_any_numeric_arrays():
    memory = {
        "cube": np.arange(24, dtype=np.float32).reshape(2, 3, 4).T,
        "flags": np.eye(2, dtype=bool),
        "one": np.array(np.nan),
        "none": np.empty((0, 3), np.uint64),
    }
    assert_holds(dict(saved_again(_memory=memory)._memory), memory)


def test_a_renamed_field_keeps_its_key(monkeypatch):
    monkeypatch.setattr(parts, "CLASS_OF", {})
    monkeypatch.setattr(parts, "_PART_OF", {})

    @dataclasses.dataclass
    class Tally:
        count: int

    @parts.saves(Tally)
    class SavedTally(parts.Part):
        count: int = msgspec.field(name="n")

    file = archive.Archive(archive.packed({"tally": parts.stored(Tally(np.int64(3)))}))
    document = file.document()
    assert document == {"tally": {"n": 3}}
    assert parts.restored(file.value(SavedTally, document["tally"])) == Tally(3)


def test_a_file_passes_through_each_later_migration(monkeypatch):
    def with_seed(change):
        return lambda study: {
            **study,
            "settings": {**study["settings"], "seed": change(study["settings"]["seed"])},
        }

    steps = (*migrations.STEPS, with_seed(lambda seed: seed + 1), with_seed(lambda seed: seed * 10))
    monkeypatch.setattr(migrations, "STEPS", steps)
    monkeypatch.setattr(studies, "VERSION", len(steps) + 1)
    study = cl.Study.load(examples.FOLDER / "knowledge-1.csilcsl")
    assert study.settings.seed == 80
    again = io.BytesIO()
    study.save(again)
    assert cl.Study.load(io.BytesIO(again.getvalue())).settings.seed == 80


def test_an_infinite_number_is_kept():
    file = archive.Archive(archive.packed({"score": math.inf}))
    assert file.value(dict[str, float], file.document()) == {"score": math.inf}
