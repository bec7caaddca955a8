import io

import pytest

import csilcsl_core as cl

WESTERN = ["très", "Größe", "niño", "µM", "°C"]
CASES = [
    *((name, "cp1252") for name in WESTERN),
    *((name, "utf-8") for name in [*WESTERN, "−0.13", "温度", "😀", "a→b", "≥7"]),
    ("温度", "utf-16"),
]


@pytest.mark.parametrize(("name", "encoding"), CASES)
def test_one_accented_word_in_a_long_table_is_read_as_typed(name, encoding):
    text = f"{name},dose\r\n" + "yes,low\r\nno,high\r\n" * 300
    assert cl.read_data(io.BytesIO(text.encode(encoding))).variables == (name, "dose")


@pytest.mark.parametrize(
    ("header", "rows", "encoding"),
    [
        ("лечение,исход", "да,здоров\nнет,болен\n", "cp1251"),
        ("治疗,结果", "是,健康\n否,生病\n", "gbk"),
    ],
)
def test_a_guessed_encoding_gets_a_note(header, rows, encoding):
    data = cl.read_data(io.BytesIO(f"{header}\n{rows * 50}".encode(encoding)))
    assert ",".join(data.variables) == header
    assert "is not UTF-8" in " ".join(data.notes)


def test_an_xml_network_may_declare_its_encoding():
    text = (
        '<?xml version="1.0" encoding="ISO-8859-2"?><smile><nodes><cpt id="příčina">'
        '<state id="a"/><state id="b"/><probabilities>0.5 0.5</probabilities></cpt></nodes></smile>'
    )
    assert cl.load_network(io.BytesIO(text.encode("iso-8859-2"))).variables == ("příčina",)
