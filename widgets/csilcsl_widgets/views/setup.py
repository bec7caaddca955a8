"""The pickers and the settings form."""

from collections.abc import Callable

import csilcsl_core as cl
from csilcsl_core.study import Option
from csilcsl_widgets.assets import script, stylesheet
from csilcsl_widgets.model.presets import is_bundled, method_of
from csilcsl_widgets.model.snapshot import Snapshot
from csilcsl_widgets.present.narration import budget

from .view import Content, View


class Setup(View):
    """Pick the method, network, target, strategy and settings. A change starts a new study.

    Parameters
    ----------
    study : Study or StudyState
        What to show. Views made from one `StudyState` move together.

    Attributes
    ----------
    state : StudyState
        The study, and how it is being looked at.

    Examples
    --------
    >>> import csilcsl_core as cl
    >>> study = cl.Study(cl.load_network("chain"), "wet", cl.Settings.paper())
    >>> setup = Setup(study)
    >>> setup.state.restart(target="slip")  # as picking it does
    >>> setup.state.study.target
    'slip'
    """

    _esm = script("setup.js")
    _css = stylesheet("setup.css")
    _follows = ("truth", "busy", "error")

    def _describe(self, snapshot: Snapshot) -> Content:
        simulated = snapshot.network is not None
        return {
            "method": method_of(snapshot.settings),
            "budget": budget(snapshot.settings, simulated),
            "pickers": {
                "network": _network_picker(snapshot),
                "target": {
                    "value": snapshot.target,
                    "choices": [[name, name] for name in sorted(snapshot.variables, key=str.lower)],
                    "help": "",
                },
                "strategy": _strategy_picker(snapshot.settings),
            },
            "options": [
                _field(option, snapshot.settings)
                for option in cl.Settings.options()
                if option.name != "strategy" and (simulated or not option.simulation_only)
            ],
            "truth": self._graded(snapshot),
            "graded_by": "truth" if simulated else snapshot.reference is not None and "reference",
            "busy": self.state.busy,
            "refused": self.state.error is not None,
        }

    def _actions(self) -> dict[str, Callable[..., object]]:
        return {
            "restart": self.state.restart,
            "names": self._set_names,
            "truth": lambda on: self.state.set_trait("truth", on),
        }

    def _set_names(self, name: str, text: str) -> None:
        option = next(option for option in cl.Settings.options() if option.name == name)
        self.state.restart(**{name: option.parse(text.strip() or "none")})


def _network_picker(snapshot: Snapshot) -> Content:
    choices = [[entry.name, entry.title, entry.group] for entry in cl.bundled_networks()]
    network = snapshot.network
    if network is None:
        size = f"{len(snapshot.data):,} rows of {len(snapshot.variables):,} variables."
        return {"value": "", "choices": [["", "Your data"], *choices], "help": size}
    if is_bundled(network):
        return {"value": network.name, "choices": choices, "help": network.description}
    return {"value": "", "choices": [["", network.name], *choices], "help": network.description}


def _strategy_picker(settings: cl.Settings) -> Content:
    choices = [[name, strategy.label] for name, strategy in cl.STRATEGIES.items()]
    if isinstance(settings.strategy, str):
        description = cl.STRATEGIES[settings.strategy].description
        return {"value": settings.strategy, "choices": choices, "help": description}
    return {"value": "", "choices": [["", "Your function"], *choices], "help": ""}


def _field(option: Option, settings: cl.Settings) -> Content:
    value = getattr(settings, option.name)
    if option.names_variables:
        value = "" if value is None else option.text(value)
    return {
        "name": option.name,
        "label": option.label,
        "help": option.help,
        "kind": "text" if option.names_variables else option.kind,
        "choices": list(option.choices),
        "lowest": option.lowest,
        "highest": option.highest,
        "blank": option.none_means,
        "value": value,
    }
