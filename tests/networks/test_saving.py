import io
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import csilcsl_core as cl


def contents(net):
    families = {v: (net.parents(v), net.table(v).tolist()) for v in net.graph}
    return list(net.graph.nodes(data=True)), families, net.description


@pytest.mark.parametrize("name", ["child", "alarm", "confounded"])
def test_a_saved_network_reads_back_the_same(name, tmp_path):
    net = cl.load_network(name)
    net.save(tmp_path / f"{name}.bif")
    back = cl.load_network(tmp_path / f"{name}.bif")
    assert (back.name, contents(back)) == (name, contents(net))
    assert back.sample(20).to_frame().equals(net.sample(20).to_frame())


ODD = [
    *'"\\,;(){}[]/*| \n\r\0\xa0e\u0301é雨',
    "table",
    "property",
    "//",
    "\\u0041",
    "coding: cp037",
    "\ud800",
]
NAME = st.lists(st.characters() | st.sampled_from(ODD), min_size=1, max_size=8).map("".join)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The file opens here")
@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(NAME, min_size=4, max_size=4, unique=True))
def test_any_names_read_back_the_same(names):
    a, b, c, d = names
    made = cl.Network.from_edges([(a, c), (b, c)], states={a: names, b: [d, c]})
    net = cl.Network(
        made.states, {c: (a, b)}, {v: made.table(v) for v in made.variables}, d, b, hidden=[a]
    )
    file = io.BytesIO()
    net.save(file)
    file.seek(0)
    assert contents(cl.load_network(file)) == contents(net)


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "old.bif"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(cl.InputError, match="No space left"):
        cl.load_network("chain").save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_wrong_destination_or_source_is_refused(tmp_path):
    net = cl.load_network("chain")
    with pytest.raises(cl.InputError, match="saved as BIF"):
        net.save(tmp_path / "chain.xdsl")
    with pytest.raises(cl.InputError, match="Cannot write"):
        net.save(tmp_path / "absent" / "chain.bif")
    with pytest.raises(cl.InputError, match="binary"):
        net.save(io.StringIO())
    with pytest.raises(cl.InputError, match="binary"):
        cl.load_network(io.StringIO())


@pytest.mark.filterwarnings("error")
def test_names_that_other_programs_refuse_get_a_warning():
    cl.Network.from_edges("a_1 -> b-2", states={"a_1": ["0", "1"]}).save(io.BytesIO())
    network = cl.Network.from_edges("wet grass -> slip", states={"slip": ["<5", "more"]})
    with pytest.warns(UserWarning, match="pgmpy or pyAgrum.*'wet grass' and '<5'"):
        network.save(io.BytesIO())
