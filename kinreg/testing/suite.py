"""Which checks apply to a plugin, and running them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pandas as pd

from kinreg.errors import KinregError
from kinreg.interfaces.plugin import Plugin
from kinreg.testing import backend, boundary, common, scorer, survey
from kinreg.testing.requirement import ConformanceError, must_work

_BY_KIND = {"backend": backend, "boundary": boundary, "scorer": scorer, "survey": survey}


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


def checks_for(plugin: Plugin, *, table: pd.DataFrame | None = None) -> list[Check]:
    """The checks that `plugin`, an instance with its settings, must pass. None is run yet.

    `table` gives a boundary galaxies to classify, if it reads more than λ and ε.
    """
    if not isinstance(plugin, Plugin):
        raise KinregError(f"Give a plugin with its settings, as in MyPlugin(), not {plugin!r}.")
    runs = [partial(check, plugin) for check in common.CHECKS]
    if module := _BY_KIND.get(plugin.kind):
        extra = [boundary.galaxies() if table is None else table] if module is boundary else []
        runs += [partial(check, plugin, *extra) for check in module.CHECKS]
    return [Check(run.func.__name__, plugin.name, run) for run in runs]


def check_plugin(plugin: Plugin, *, table: pd.DataFrame | None = None) -> None:
    """Run every check, and raise one ConformanceError that lists all failures."""
    failures = []
    for check in checks_for(plugin, table=table):
        try:
            check()
        except ConformanceError as failure:
            failures.append(failure)
    if failures:
        raise ConformanceError("\n".join(map(str, failures))) from failures[0]
