"""A study's figures as files, drawn on spare cores while its analyses go on."""

import logging
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import current_process
from pathlib import Path
from typing import Self

from kinreg.analyses.fitted import FittedStudy
from kinreg.cores import available_cores
from kinreg.drawing import style
from kinreg.drawing.files import Files, render
from kinreg.drawing.workers import Workers
from kinreg.interfaces.analysis import Plot
from kinreg.report.contents import file_name, results
from kinreg.report.plots import own_plots

log = logging.getLogger("kinreg")

DPI = 200
_MOST_GALAXIES = 50_000  # since most figures take a copy of them to their worker
_MOST_WORKERS = 3


@dataclass(frozen=True)
class Picture:
    name: str
    plot: Plot
    png: bytes = b""
    width: int = 0
    height: int = 0
    error: str = ""
    """Why it could not be drawn."""

    @property
    def is_wide(self) -> bool:
        return self.width > DPI * (style.COLUMN + style.PAGE) / 2


class Gallery:
    """The figures of one study. Worker processes, if it starts any, end with its `with` block."""

    def __init__(self) -> None:
        self._plots: dict[str, tuple[Plot, bool]] = {}
        self._analyses: set[str] = set()
        self._sent: dict[str, Future[Files | None]] = {}
        self._workers: Workers | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._workers:
            self._workers.stop()

    def prepare(self, galaxies: int) -> None:
        """Start the workers, if there are cores for them and not too many galaxies to send."""
        # A process of a multiprocessing pool may have no children.
        count = 0 if current_process().daemon else min(available_cores() - 1, _MOST_WORKERS)
        if self._workers is None and count and galaxies <= _MOST_GALAXIES:
            with suppress(OSError, NotImplementedError):  # a system without semaphores
                self._workers = Workers(count, preload="kinreg.figures.of_analyses")

    def add(self, study: FittedStudy) -> None:
        """Start on the figures that the study has gained since the last call."""
        self.prepare(len(study.sample))
        self._plan(study)
        for name, task in self._plots.items():
            if self._workers and name not in self._sent:
                self._sent[name] = self._workers.send(*task, DPI)

    def _plan(self, study: FittedStudy) -> None:
        if not self._plots:
            self._plots = {name: (plot, study.simulated) for name, plot in own_plots(study).items()}
        for analysis, result, simulated in results(study):
            if analysis.key not in self._analyses:
                self._analyses.add(analysis.key)
                for name, plot in result.figures.items():
                    self._plots[file_name(analysis, name, self._plots)] = plot, simulated

    def write(self, study: FittedStudy, folder: Path) -> dict[str, list[Picture]]:
        """Write NAME.pdf and NAME.png for each figure. Returns them by section."""
        self.add(study)
        # The workers go on from the first figure, and this process works back from the last.
        waiting = (
            n for n in reversed(self._plots) if n not in self._sent or self._sent[n].cancel()
        )
        drawn = {name: _attempt(*self._plots[name]) for name in waiting}
        folder.mkdir(parents=True, exist_ok=True)
        sections: dict[str, list[Picture]] = {}
        for name, (plot, simulated) in self._plots.items():
            files = drawn.get(name) or self._sent[name].result() or _attempt(plot, simulated)
            if isinstance(files, str):
                log.error("The figure %s could not be drawn. %s", name, files)
                picture = Picture(name, plot, error=files)
            else:
                (folder / f"{name}.pdf").write_bytes(files[0])
                (folder / f"{name}.png").write_bytes(files[1])
                picture = Picture(name, plot, *files[1:])
            sections.setdefault(plot.section, []).append(picture)
        # A figure that names no section comes last.
        return dict(sorted(sections.items(), key=lambda item: item[0] == Plot.section))


def _attempt(plot: Plot, simulated: bool) -> Files | str:
    try:
        return render(plot, simulated, DPI)
    except Exception as error:  # one figure must not cost a study its report
        return f"{type(error).__name__}: {error}"
