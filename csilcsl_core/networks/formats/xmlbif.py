"""XMLBIF, as JavaBayes, Weka, aGrUM, AIspace and pgmpy write it.

    <VARIABLE TYPE="nature"> <NAME>rain</NAME> <OUTCOME>no</OUTCOME> … </VARIABLE>
    <DEFINITION> <FOR>grass</FOR> <GIVEN>rain</GIVEN> <TABLE>0.9 0.1 0 1</TABLE> </DEFINITION>

In version 0.3 a table lists the child's state fastest. Version 0.2 says VALUE and PROBABILITY
instead, and lists the child's state slowest.
"""

from csilcsl_core.errors import InputError
from csilcsl_core.networks.checks import at_line
from csilcsl_core.networks.network import Network

from .draft import Draft, child_slowest, read_numbers, unsupported_node
from .markup import Node

_CHANCE = ("nature", "discrete", "chance")


def read_xmlbif(root: Node, name: str) -> Network:
    """The network in a <BIF> element, called `name`."""
    network = root.one("network", "The file")
    draft = Draft()
    for variable in network.every("variable"):
        with at_line(variable.line):
            _declare(draft, variable)
    for definition in network.every("definition", "probability"):
        with at_line(definition.line):
            old = definition.tag == "probability" and root.get("version", "0.2").strip() < "0.3"
            _define(draft, definition, old)
    return draft.finish(name)


def _declare(draft: Draft, variable: Node) -> None:
    name = variable.one("name", "A variable").words
    for kind in (variable.get("type", "nature"), *(node.words for node in variable.every("type"))):
        if kind.strip().lower() not in _CHANCE:
            raise unsupported_node(name, kind)
    draft.add_variable(name, [state.words for state in variable.every("outcome", "value")])


def _define(draft: Draft, definition: Node, old: bool) -> None:
    child = definition.one("for", "A table").words
    for part in definition:
        # A misspelt GIVEN, or a row that overrides the table, must not pass unseen.
        if part.tag not in ("for", "given", "table", "property"):
            raise InputError(
                f"The definition of {child!r} has a <{part.tag}> element. "
                "Only FOR, GIVEN, TABLE and PROPERTY can be read."
            )
    shape = draft.add_parents(child, [parent.words for parent in definition.every("given")])
    numbers = read_numbers(definition.one("table", repr(child)).words, child, shape)
    draft.add_table(child, child_slowest(numbers, shape) if old else numbers)
