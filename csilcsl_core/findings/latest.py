"""The check that every finding starts with."""

from csilcsl_core.errors import InputError
from csilcsl_core.posterior import Posterior
from csilcsl_core.study.study import Study


def latest_posterior(study: Study) -> Posterior:
    """The posterior of the study's last round."""
    if not isinstance(study, Study):
        raise InputError(
            f"This needs a Study, not {type(study).__name__}. Make one with Study(data, target)."
        )
    return study.rounds[-1].posterior
