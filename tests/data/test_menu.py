import io

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import csilcsl_core as cl
from csilcsl_core import Experiment
from csilcsl_core.data.menu import forces_text, from_cells, menu_text

MENU = (
    Experiment("U0126", {"Mek": "low"}, 200, 5),
    Experiment("both", {"Mek": "low", "Akt": None}, 3000, 2.5),
    Experiment("control"),
)
WORDS = st.one_of(
    st.text('ab1 ,;:="\n', min_size=1, max_size=4).filter(str.strip),
    st.sampled_from(["none", "observed", "3 rows", "cost 2", "-"]),
)
EXPERIMENTS = st.builds(
    Experiment,
    WORDS,
    st.dictionaries(WORDS, st.none() | WORDS, max_size=2),
    st.none() | st.integers(1, 10**6),
    st.floats(1e-9, 1e12),
)


def read(text):
    return cl.read_menu(io.BytesIO(text.encode()))


@settings(derandomize=True, max_examples=100, deadline=None)
@given(EXPERIMENTS)
def test_any_experiment_reads_back_from_its_text(experiment):
    assert cl.Settings(experiments=menu_text([experiment])).experiments == (experiment,)
    assert from_cells("x", forces_text(experiment), "", "").do == experiment.do


@pytest.mark.parametrize(
    "text",
    [
        "name,do,rows,cost\nU0126,Mek=low,200,$5\nboth,Mek=low;Akt,3000,2.5\ncontrol,observed,,1\n",
        "Our shelf\n\nPrice (€);Treatment;Samples;Forces;Supplier\r\n5;U0126;200;Mek = low;X\r\n"
        '2,5;both;3.000;"Mek=low; Akt";Y\r\n1;control;;none;Z\r\n',
    ],
)
def test_a_menu_is_read_as_people_save_it(text):
    assert read(text) == MENU


def test_a_menu_is_read_from_a_workbook():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Name", "Do", "Rows", "Cost"])
    for each in MENU:
        book.active.append([each.name, forces_text(each), each.rows, each.cost])
    book.save(file)
    assert cl.read_menu(file) == MENU


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,do,rows,cots\na,x,1,1", "no column 'cost', but has 'cots'"),
        ("name,rows,cost\na,1,1", "no column 'do'"),
        ("name,do,rows,cost\na,x,1,1\nb,y,2.5,1", "in row 3 .* rows of 'b' must be a whole"),
        ("name,do,rows,cost\na,x,1,free", "cost of 'a' must be a number"),
        ("name,do,rows,cost\na,x,1,0", "cost of 'a' must be a number"),
        ("name,do,cost\na,x,50\nb,y,", "in row 3 .* no cost, though others do"),
        ("name,do\na,x\na,y", "2 experiments are named 'a'"),
        ("name,do\na,x=low;x=high", "forces 'x' twice"),
        ("name,do\na,x=", "Cannot read what 'a' forces"),
        ("name,do\na,\nb,x", "For a control, write observed"),
        ("do\n" + "x\n" * 1001, "more than 1,000 experiments"),
    ],
    ids=range(11),
)
def test_a_bad_menu_is_refused_with_its_cause(text, cause):
    with pytest.raises(cl.InputError, match=cause):
        read(text)


@pytest.mark.parametrize("text", ["Mek = low", "a: Mek, 3,000 rows", "a: Mek, cost 2,5", "a:"])
def test_unreadable_text_is_refused(text):
    with pytest.raises(cl.InputError, match="Cannot read experiments"):
        cl.Settings(experiments=text)


@pytest.mark.parametrize(
    ("do", "cause"), [("rian", "Did you mean 'rain'"), ({"rain": "yse"}, "Did you mean 'yes'")]
)
def test_a_slip_on_the_menu_is_refused_at_once(do, cause):
    with pytest.raises(cl.InputError, match=f"'hose' cannot be run.*{cause}"):
        cl.Study(cl.load_network("chain"), "wet", cl.Settings(experiments=[Experiment("hose", do)]))


@pytest.mark.parametrize(
    ("text", "do", "rows", "cost"),
    [
        ('do,rows,cost\nB=low,"1,000","$1,200"', {"B": "low"}, 1000, 1200),
        ("do\trows\nB=low\t1,200", {"B": "low"}, 1200, 1),
        ('do,rows,cost\n"B=1,200",20,1200 EUR', {"B": "1200"}, 20, 1200),
        ("do;rows;cost\nB=0,5;1.000;1.200,50 €", {"B": "0.5"}, 1000, 1200.5),
        ("do;rows;cost\nB=low;20;12,- €", {"B": "low"}, 20, 12),
        ("do,rows,cost\nB=low,20,US$ 12", {"B": "low"}, 20, 12),
        ("do;rows;cost\nB = 0,5, C=2;20;1 200", {"B": "0.5", "C": "2"}, 20, 1200),
        ("do\trows\tcost\nB=1,C=2\t20\t£1,200", {"B": "1", "C": "2"}, 20, 1200),
        ("do\trows\tcost\nB=1,5HT=2\t20\t1.125", {"B": "1", "5HT": "2"}, 20, 1.125),
    ],
)
def test_numbers_are_read_as_in_any_table(text, do, rows, cost):
    (only,) = cl.read_menu(io.BytesIO(text.encode()))
    assert (dict(only.do), only.rows, only.cost) == (do, rows, cost)


def test_a_price_that_could_be_read_two_ways_is_refused():
    with pytest.raises(cl.InputError, match=r"row 2.*Write 1200 or 1\.200"):
        cl.read_menu(io.BytesIO("do;cost\nB=low;1,200 €".encode()))
