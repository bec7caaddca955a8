"""One small network, written in each format."""

import re

from csilcsl_core.networks.formats.files import network_from_bytes

BIF = """network garden { }
variable rain { type discrete [ 2 ] { no, yes }; }
variable grass { type discrete [ 3 ] { dry, damp, wet }; }
probability ( rain ) { table 0.8, 0.2; }
probability ( grass | rain ) {
  (no) 0.7, 0.3, 0.0;
  (yes) 0.0, 0.1, 0.9;
}
"""
XMLBIF = """<?xml version="1.0" encoding="UTF-8"?>
<BIF VERSION="0.3"><NETWORK><NAME>garden</NAME>
<VARIABLE TYPE="nature"><NAME>rain</NAME><OUTCOME>no</OUTCOME><OUTCOME>yes</OUTCOME></VARIABLE>
<VARIABLE><NAME>grass</NAME>
  <OUTCOME>dry</OUTCOME><OUTCOME>damp</OUTCOME><OUTCOME>wet</OUTCOME></VARIABLE>
<DEFINITION><FOR>rain</FOR><TABLE>0.8 0.2</TABLE></DEFINITION>
<DEFINITION><FOR>grass</FOR><GIVEN>rain</GIVEN><TABLE>0.7 0.3 0.0 0.0 0.1 0.9</TABLE></DEFINITION>
</NETWORK></BIF>
"""
HUGIN = """net { node_size = (80 40); }
node rain { label = "Rain; 100% {sure}"; states = ("no" "yes"); }
node grass { states = ("dry" "damp" "wet"); }
potential (rain) { data = (0.8 0.2); }
potential (grass | rain) {
  data = ((0.7 0.3 0.0)  % when it stays "fine"
          (0.0 0.1 0.9));
}
"""
XDSL = """<?xml version="1.0" encoding="UTF-8"?>
<smile version="1.0" id="garden"><nodes>
<cpt id="rain"><state id="no"/><state id="yes"/><probabilities>0.8 0.2</probabilities></cpt>
<cpt id="grass"><state id="dry"/><state id="damp"/><state id="wet"/>
  <parents>rain</parents><probabilities>0.7 0.3 0.0 0.0 0.1 0.9</probabilities></cpt>
</nodes></smile>
"""
GARDENS = {"bif": BIF, "xmlbif": XMLBIF, "net": HUGIN, "xdsl": XDSL}


def read(text, name="garden.bif"):
    return network_from_bytes(text.encode(), name)


def renamed(rain, no, yes, text=BIF):
    names = {"rain": rain, "no": no, "yes": yes}
    return re.sub(r"\b(rain|no|yes)\b", lambda match: names[match[0]], text)


def assert_garden(net, rain="rain", no="no", yes="yes"):
    assert dict(net.states) == {rain: (no, yes), "grass": ("dry", "damp", "wet")}
    assert net.parents("grass") == (rain,)
    assert net.table(rain).tolist() == [0.8, 0.2]
    assert net.table("grass").tolist() == [[0.7, 0.3, 0], [0, 0.1, 0.9]]
