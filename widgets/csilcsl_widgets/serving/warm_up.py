"""Uses the library as visitors will, so that none of them waits for compiling or importing.

Run as `python -m csilcsl_widgets.serving.warm_up`, it compiles all there is for this computer.
Every start of a server waits for it, so it runs the fewest studies that call every kernel.
"""

import gc
import logging
import pkgutil
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import csilcsl_core as cl
import csilcsl_widgets
from csilcsl_widgets.assets import plotly_library
from csilcsl_widgets.model.tabs import TABS
from csilcsl_widgets.views.bundle import Bundle

# The fewest rows and rounds that still go through all of the code.
_BRIEF: dict[str, Any] = {"observed_rows": 200, "blanket_rows": 200, "batch_rows": 50}
_SMALL = "a -> c <- b"
_WIDE = "hepar2"  # more variables than the search takes, so it first chooses a region

_log = logging.getLogger("csilcsl")


def use_the_library() -> bool:
    """Load or compile every numba kernel, and tell whether all went well."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)  # Or a seventh of the compiling goes on looking for garbage.
    try:
        return all([use_labels(), use_real_values()])
    finally:
        gc.set_threshold(*usual)


def use_labels() -> bool:
    small = cl.Network.from_edges(_SMALL)
    priors = (cl.Settings.paper(prior=prior, **_BRIEF) for prior in ("order", "uniform"))
    return _each(
        *(partial(_simulate, small, settings) for settings in priors),
        lambda: _simulate(cl.load_network(_WIDE), cl.Settings(**_BRIEF)),
        lambda: csilcsl_widgets.export_bytes(_learn_from_data(small), "report.html"),
        partial(_learn_with_gaps, small),
        _sum_in_blocks,
    )


def use_real_values() -> bool:
    return _each(partial(_learn_from_data, cl.Network.from_edges(_SMALL, continuous=True)))


def use_the_dashboard() -> bool:
    """Import what a page may come to need, and fill the caches of the first screen."""
    return _each(_import_every_module, _open_every_tab, plotly_library)


def _each(*tasks: Callable[[], object]) -> bool:
    """A failure costs only time, since a visitor's process does whatever it finds undone."""
    succeeded = True
    for task in tasks:
        try:
            task()
        except Exception:
            _log.exception("Part of the warm-up failed.")
            succeeded = False
    return succeeded


def _simulate(network: cl.Network, settings: cl.Settings) -> None:
    target = network.variables[-1]
    study = cl.Study(network, target, settings)
    study.step(target)
    study.recommend()


def _learn_from_data(network: cl.Network) -> cl.Study:
    first, *_, target = network.variables
    study = cl.Study(network.sample(200, seed=0), target)
    study.add(network.sample(50, do=first, seed=1))
    cl.g2_test(study.data, first, target)
    study.predict(first)
    return study


def _learn_with_gaps(network: cl.Network) -> None:
    frame = network.sample(200, seed=0).to_frame()
    frame.iloc[:2, 0] = None
    cl.Study(cl.Dataset.from_frame(frame), network.variables[-1])


def _sum_in_blocks() -> None:
    """A large local set is summed a block at a time, by a kernel that a small one never needs."""
    data = cl.load_network(_WIDE).sample(50, seed=0)
    cl.edge_posterior(data, data.variables[:17], max_parents=1)


def _import_every_module() -> None:
    not_for_a_page = {"__main__", "cli", "commands", "serving"}
    for package in cl, csilcsl_widgets:
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not_for_a_page.isdisjoint(module.name.split(".")):
                import_module(module.name)


def _open_every_tab() -> None:
    dashboard = csilcsl_widgets.Dashboard()
    try:
        dashboard.state.step()
        for tab in TABS:
            dashboard.state.tab = tab.name
    finally:
        dashboard.close()
        Bundle.shared().close()  # It has no line to a page, so each kernel opens its own.


if __name__ == "__main__":
    raise SystemExit(not use_the_library())
