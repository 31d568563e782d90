"""Analysis: a fitted study in; findings, tables, figures and plain data out."""

import re
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal

import pandas as pd

from kinreg.catalogue import Sample
from kinreg.display import Readable
from kinreg.errors import KinregError
from kinreg.interfaces.plugin import Plugin

Need = Literal["classes", "two_classes", "intervals", "search", "every_subset", "candidates"]

RESERVED_NAMES = frozenset(
    {"seed", "out", "survey", "join", "where", "derive", "training", "boundary", "backend"}
    | {"search", "model", "compute", "report", "format", "format_version", "simulated"}
    | {"findings", "answers", "sample", "wider_search", "skipped", "failed", "settings"}
    | {"versions", "checksums", "files"}
)
"""The keys that a study itself uses in its file and in results.json."""
NAME_PATTERN = r"^[A-Za-z0-9_-]{1,80}$"
"""For whatever becomes part of a file's name."""


class NotApplicable(Exception):
    """An analysis has nothing to work on in this study. The findings give its message.

    Examples
    --------
    >>> str(NotApplicable("The survey has no halo masses."))
    'The survey has no halo masses.'
    """


@dataclass(frozen=True, eq=False)
class Table:
    """A table of results, and how the report and LaTeX show it. The CSV file has all of it.

    Examples
    --------
    >>> Table(pd.DataFrame({"n": [3]}), "Galaxies counted", headings={"n": "Galaxies"}).caption
    'Galaxies counted'
    """

    frame: pd.DataFrame
    caption: str = ""
    _: KW_ONLY
    title: str = ""
    """By default the table's name, in words."""
    headings: Mapping[str, str] = field(default_factory=dict)
    """By column. By default a column's name, in words."""
    decimals: Mapping[str, int] = field(default_factory=dict)
    """By column. By default they follow the column's size."""
    hidden: Collection[str] = ()
    """Columns that only the CSV file has."""
    cells: Mapping[tuple[int, str], str] = field(default_factory=dict)
    """Text to show in place of a value, by its row's position and its column."""


@dataclass(frozen=True, eq=False)
class Plot:
    """A figure yet to be drawn. It is drawn only for a report, in the report's style.

    Examples
    --------
    >>> Plot(lambda ax: ax.plot([1, 2], [3, 4]), "A line").panels
    1
    """

    draw: Callable[..., Any]
    """Is given `panels` matplotlib Axes to draw on. With none, it returns a Figure of its own."""
    title: str
    caption: str = ""
    _: KW_ONLY
    panels: int = 1
    section: str = "Further questions"
    """The heading in the report under which it goes."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AnalysisResult(Readable):
    """What an analysis found. Every part is optional.

    Examples
    --------
    >>> AnalysisResult(findings={"How many galaxies?": "There are 3."}, data={"galaxies": 3})
    How many galaxies? There are 3.
    """

    findings: Mapping[str, str | Iterable[str]] = field(default_factory=dict)
    """Each question, with sentences of which the first answers it. Analyses that give the same
    question share a paragraph."""
    tables: Mapping[str, pd.DataFrame | Table] = field(default_factory=dict)
    """By the name of their files."""
    figures: Mapping[str, Plot] = field(default_factory=dict)
    """By the name of their files."""
    data: Mapping[str, Any] = field(default_factory=dict)
    """What results.json holds under the analysis's name. NumPy and pandas values may be in it."""
    diagnostics: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Named values under headings, for the report's diagnostics."""
    citations: Sequence[str] = ()
    """What to cite for this run, besides the analysis's own `citations`."""
    files: Mapping[str, Callable[[Path], object]] = field(default_factory=dict)
    """Further files, by their path in the results folder, each with the function that writes it."""
    objects: Mapping[str, Any] = field(default_factory=dict)
    """The attributes that the Study gains, named as in the analysis's `provides`."""

    def __post_init__(self) -> None:
        for name, kinds in (
            ("findings", object),
            ("tables", pd.DataFrame | Table),
            ("figures", Plot),
        ):
            parts = getattr(self, name)
            if not isinstance(parts, Mapping) or not all(
                isinstance(part, kinds) for part in parts.values()
            ):
                example = {"findings": "sentences", "tables": "a DataFrame", "figures": "a Plot"}
                raise KinregError(f"{name} must be a dict that gives each key {example[name]}.")
        paths = (part.lstrip(".") for path in self.files for part in re.split(r"[/.]", path))
        for name in (*self.tables, *self.figures, *paths):
            if not (isinstance(name, str) and re.fullmatch(NAME_PATTERN, name)):
                raise KinregError(f"{name!r} cannot name a file. Use letters, digits, _ and -.")
        object.__setattr__(self, "findings", self.answers)

    @property
    def answers(self) -> dict[str, tuple[str, ...]]:
        """The sentences of each question that has any."""
        listed = {
            question: (text,) if isinstance(text, str) else tuple(map(str, text))
            for question, text in self.findings.items()
        }
        return {question: sentences for question, sentences in listed.items() if any(sentences)}

    @property
    def sheets(self) -> dict[str, Table]:
        """Each of `tables` as a Table. A named index becomes its first columns."""
        sheets = {}
        for name, given in self.tables.items():
            table = given if isinstance(given, Table) else Table(given)
            index = table.frame.index
            if any(index.names) or not pd.api.types.is_integer_dtype(index):
                table = Table(**vars(table) | {"frame": table.frame.reset_index()})
            sheets[name] = table
        return sheets

    def describe(self) -> list[str | pd.DataFrame]:
        lines = [" ".join([question, *text]) for question, text in self.answers.items()]
        return [*lines, *(table.frame for table in self.sheets.values())]


class Analysis(Plugin):
    """A step of a study that follows the fit. Its fields are its table in the study file.

    Only `name` and `run` are required.

    Examples
    --------
    >>> class Count(Analysis):
    ...     name = "count"
    ...
    ...     def run(self, study):
    ...         n = len(study.fit.problem.sample)
    ...         return AnalysisResult(findings={"How many?": f"There are {n}."}, data={"n": n})
    """

    kind = "analysis"
    default: ClassVar[bool] = False
    """True if every study runs it. Otherwise it runs if the study file has its table."""
    needs: ClassVar[tuple[Need, ...]] = ()
    """What a study must have. Without it the analysis is skipped, and the findings say why.
    With "candidates", its rows have the search's candidates even if the search is off."""
    order: ClassVar[int] = 100
    """Analyses run, and are reported, from the least to the greatest. Built-ins are below 100."""
    repeats: ClassVar[bool] = False
    """True if a study may hold several, as the tables [name.FIRST] and [name.SECOND]."""
    strict: ClassVar[bool] = False
    """True if its KinregErrors are mistakes in the settings, which `kinreg.run` raises once the
    other results are written. Any other failure is only reported."""
    provides: ClassVar[tuple[str, ...]] = ()
    """The attributes that a Study takes from the result's `objects`."""
    saved_as: ClassVar[str | None] = None
    """Its key in results.json, if that is not its name."""

    enabled: bool = True
    """Whether a study runs this analysis."""

    _entry: str = ""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        name = vars(cls).get("name", "unnamed")
        if name in RESERVED_NAMES or not re.fullmatch(NAME_PATTERN, str(name)):
            raise KinregError(
                f"An analysis cannot be named {name!r}. Its name is a table of the study file: "
                "use letters, digits, _ and -, and none of the study's own keys."
            )

    @property
    def entry(self) -> str:
        """For an analysis that `repeats`, the name that the study gives to this one."""
        return self._entry

    @property
    def key(self) -> str:
        """Its table in the study file, and its key in a Study's `results` and `targets`."""
        return f"{self.name}.{self.entry}" if self.entry else self.name

    def applies(self, study: Any) -> bool:
        """False if the study does not raise its question. It then leaves no trace, not even a skip.

        Parameters
        ----------
        study : kinreg.analyses.FittedStudy

        Returns
        -------
        bool
        """
        return True

    def read(self) -> Sample | None:
        """Further galaxies that it needs, if any.

        They are read before the first fit, so that an error stops the study early.

        Returns
        -------
        Sample or None
            `run` finds it as `study.targets[self.key]`. The study credits it and checksums its
            files.
        """
        return None

    @abstractmethod
    def run(self, study: Any) -> AnalysisResult:
        """Do the analysis, or raise NotApplicable if there is nothing to work on.

        Parameters
        ----------
        study : kinreg.analyses.FittedStudy
            The settings, sample, search and fit, and the results of the analyses before this one.

        Returns
        -------
        AnalysisResult
        """
