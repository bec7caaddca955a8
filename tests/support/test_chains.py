"""One grammar reads a network's arrows and a setting's, and each keeps its own marks."""

import pytest

from csilcsl_core import InputError
from csilcsl_core.networks.arrows import read_arrows
from csilcsl_core.support import notation


def in_a_network(text):
    return sorted(read_arrows(text).lines)


def in_a_setting(text):
    return sorted(notation.parse("edges", "required", text))


@pytest.mark.parametrize("read", [in_a_network, in_a_setting])
def test_both_read_chains_quotes_and_separators(read):
    text = 'a -> b → c, "x, ""y""" -> a;; d->e\n\n, f g -> a,'
    assert read(text) == [("a", "b"), ("b", "c"), ("d", "e"), ("f g", "a"), ('x, "y"', "a")]


@pytest.mark.parametrize("read", [in_a_network, in_a_setting])
@pytest.mark.parametrize("text", ["a ->", "-> a", "a -> -> b", '"a -> b', '"" -> a', '"a"b -> c'])
def test_both_refuse_a_broken_chain(read, text):
    with pytest.raises(InputError, match="Cannot read"):
        read(text)


def test_a_network_s_own_marks_are_part_of_a_column_s_name():
    text = "(mg) --> well #2"
    assert in_a_network(text) == [("mg", "well")]
    assert in_a_setting(text) == [("(mg) -", "well #2")]
