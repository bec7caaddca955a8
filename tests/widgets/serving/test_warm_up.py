"""What the warm-up misses, every visitor's process compiles or loads for itself."""

import subprocess
import sys

import pytest

from csilcsl_widgets.serving import warm_up

# In a process of its own, where no other test has called a kernel.
MISSED = """
import dataclasses

import csilcsl_core as cl
import csilcsl_widgets
from csilcsl_core.scores import SCORES
from csilcsl_core.support.kernels import Kernel
from csilcsl_widgets.serving import warm_up

def loaded():
    called = [kernel for kernel in Kernel.defined if kernel._compiled]
    return {(k.__name__, s) for k in called for s in k._compiled._dispatcher.signatures}

assert warm_up.use_the_library() and warm_up.use_the_dashboard()
called_by_kernels = {name for k in Kernel.defined for name in k.py_func.__code__.co_names}
print(*(k.__name__ for k in Kernel.defined if not (k._compiled or k.__name__ in called_by_kernels)))

before = loaded()
for settings in cl.Settings(), cl.Settings.paper():
    (alarm := cl.Study(cl.load_network("alarm"), "VENTLUNG", settings)).step()
    alarm.predict("VENTTUBE")
cl.Study(cl.load_network("magic-niab"), "YLD").step()

brief = cl.Settings(observed_rows=200, batch_rows=50)
switches = [field for field in dataclasses.fields(brief) if isinstance(field.default, bool)]
changes = [{each.name: not each.default} for each in switches] + [{"score": s} for s in SCORES]
for continuous in False, True:
    for change in changes:
        pair = cl.Network.from_edges("a -> b", continuous=continuous)
        cl.Study(pair, "b", brief.replace(**change)).step("b")

network = cl.Network.from_edges("w -> x -> y -> x; w <- (h) -> y", continuous=True)
loop = cl.Study(network, "x", brief.replace(faults="all"))
for name in "xy":
    loop.step(name)
loop.predict({"w": 1})
x, y = loop.data.values([loop.data.index(name) for name in "xy"])
mixed = loop.data.to_frame().assign(x=x, y=[None, *y[1:]])
study = cl.Study(cl.Dataset.from_frame(mixed, intervention_column="do"), "x")
csilcsl_widgets.export_bytes(study, "report.html")
print(*loaded() - before)
"""


@pytest.mark.slow
def test_it_reaches_every_kernel_with_the_types_that_studies_use():
    assert subprocess.check_output([sys.executable, "-c", MISSED], text=True).split() == []


def test_a_part_that_fails_is_logged_and_the_rest_goes_on(caplog):
    done = []
    assert not warm_up._each(lambda: 1 / 0, lambda: done.append(True))
    assert done and "ZeroDivisionError" in caplog.text
