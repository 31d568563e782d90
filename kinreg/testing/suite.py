"""Which checks apply to a plugin, and running them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from kinreg.errors import KinregError
from kinreg.interfaces.plugin import Plugin
from kinreg.testing import analysis, backend, boundary, common, correction, family, scorer, survey
from kinreg.testing.problems import simulated_galaxies
from kinreg.testing.requirement import ConformanceError, must_work

_BY_KIND = {
    "survey": survey,
    "correction": correction,
    "boundary": boundary,
    "family": family,
    "backend": backend,
    "scorer": scorer,
    "analysis": analysis,
}


@dataclass(frozen=True)
class Check:
    """One named check of one plugin. Calling it raises ConformanceError if the plugin fails."""

    name: str
    subject: str
    run: Callable[[], None]

    def __call__(self) -> None:
        with must_work(f"{self.subject} fails {self.name}"):
            self.run()

    def __str__(self) -> str:
        return f"{self.subject}-{self.name}"


def checks_for(
    plugin: Plugin, *, table: pd.DataFrame | None = None, study: Any = None
) -> list[Check]:
    """The checks that a plugin must pass. None is run yet.

    Parameters
    ----------
    plugin
        An instance, with its settings.
    table
        Galaxies for a boundary or a correction that reads columns of its own.
    study : kinreg.Study, optional
        For an analysis that needs more than a small search and fit on simulated galaxies.

    Returns
    -------
    list of Check

    Examples
    --------
    >>> from kinreg_families import Probit
    >>> [check.name for check in checks_for(Probit())][3:5]
    ['check_parameters', 'check_sums_to_one']
    """
    if not isinstance(plugin, Plugin):
        raise KinregError(f"Give a plugin with its settings, as in MyPlugin(), not {plugin!r}.")

    def run(check: Callable[..., None]) -> None:
        if plugin.kind in {"boundary", "correction"}:
            check(plugin, simulated_galaxies() if table is None else table)
        elif plugin.kind == "analysis":
            check(plugin, analysis.simulated_study() if study is None else study)
        else:
            check(plugin)

    own = _BY_KIND[plugin.kind].CHECKS if plugin.kind in _BY_KIND else ()
    return [
        *(Check(check.__name__, plugin.name, partial(check, plugin)) for check in common.CHECKS),
        *(Check(check.__name__, plugin.name, partial(run, check)) for check in own),
    ]


def check_plugin(plugin: Plugin, *, table: pd.DataFrame | None = None, study: Any = None) -> None:
    """Run every check, and raise one ConformanceError that lists all failures.

    Parameters
    ----------
    plugin, table, study
        As for `checks_for`.

    Examples
    --------
    >>> from kinreg_families import Probit
    >>> check_plugin(Probit())
    """
    failures = []
    for check in checks_for(plugin, table=table, study=study):
        try:
            check()
        except ConformanceError as failure:
            failures.append(failure)
    if failures:
        raise ConformanceError("\n".join(map(str, failures))) from failures[0]
