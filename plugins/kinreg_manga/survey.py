"""The MaNGA survey's settings, files and cuts."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from kinreg import Conventions, KinregError, Sample, Survey, suggest
from kinreg.archive import download, fetch_folder, find_file, survey_folder
from kinreg.catalogue import (
    ColumnSpec,
    Declared,
    SfrTable,
    convert,
    identifiers,
    with_companions,
)
from kinreg.tables import find_column
from kinreg_manga import catalogues
from kinreg_manga.catalogues import Catalogue
from kinreg_manga.joining import flag_column, join_catalogues
from kinreg_manga.repeats import best_cubes

# Nearer than this, a redshift says little of distance, and most are failed fits or stars.
_MIN_REDSHIFT = 0.003
_TYPICAL_PSF_FWHM = 2.5
_ARCHIVE = {
    "Pipe3D": "pipe3d/v3_1_1/3.1.1/SDSS17Pipe3D_v3_1_1.fits",
    "drpall": "redux/v3_1_1/drpall-v3_1_1.fits",
}
_DYNPOP_FILE = "SDSSDR17_MaNGA_JAM.fits"
_LAMBDA_REMEDY = f"run `kinreg fetch manga` for DynPop's, or add {_DYNPOP_FILE} to path"


class Manga(Declared, Survey):
    """MaNGA, from DynPop, Pipe3D, drpall or a catalogue of your own.

    Each column comes whole from the first of yours, DynPop, Pipe3D and drpall that has it, but
    the NSA's masses are preferred to Pipe3D's. `columns` and the conventions beside it describe
    yours, which is the first file in `path`. Without one, they choose other columns of the known
    catalogues, and overrule what kinreg knows of them.
    """

    name = "manga"
    citations = ("Bundy et al. 2015, ApJ, 798, 7",)

    path: Path | tuple[Path, ...] | None = None
    """Catalogues, or folders of them. By default what `kinreg fetch manga` downloaded."""
    sfr_table: SfrTable | None = None
    """Star-formation rates such as GSWLC's, by `plateifu`, `mangaid` or position."""
    min_log_mass: float | None = Field(default=9.5, ge=0, le=14)
    """Keep galaxies above this log stellar mass. 0 keeps all."""
    quality_cuts: bool = True
    """Whether to drop the cubes that a catalogue flags, and those below redshift 0.003."""
    one_per_galaxy: bool = True
    """Whether to keep only one cube of a galaxy that was observed again."""
    min_dynpop_quality: int = Field(default=0, ge=-1, le=3)
    """The lowest `Qual` of DynPop's that passes the quality cuts."""
    pipe3d_ellip: catalogues.Ellip | None = None
    """What Pipe3D's `ellip` holds. By default an eccentricity, as in DR14 and DR17."""
    weight: Literal["esweight", "esrweight", "eweight", "pweight", "psweight", "sweight"] = (
        "esweight"
    )
    """Which of drpall's volume weights becomes `weight`."""
    archive_url: str = "https://data.sdss.org/sas/dr17/manga/spectro"
    """The folder of the Science Archive Server from which Pipe3D and drpall are fetched."""
    dynpop_url: str = (
        "https://raw.githubusercontent.com/manga-dynpop/manga-dynpop.github.io/main/catalogs/JAM/"
        + _DYNPOP_FILE
    )
    """The address from which DynPop's catalogue is fetched."""

    def fetch(self) -> list[Path]:
        if isinstance(self.path, tuple):
            raise KinregError("Downloads go to one folder, but the manga path is a list.")
        folder = fetch_folder(self.name, self.path)
        wanted = {
            name: (f"{self.archive_url.rstrip('/')}/{place}", Path(place).name)
            for name, place in _ARCHIVE.items()
        } | {"DynPop": (self.dynpop_url, _DYNPOP_FILE)}
        return [
            find_file(folder, catalogues.KNOWN[name][0])
            or download(url, folder / file, lambda path: catalogues.recognise(path)[1])
            for name, (url, file) in wanted.items()
        ]

    def read(self) -> Sample:
        files = self._files()
        gswlc = next(filter(_is_gswlc, files), None)
        files = [path for path in files if path != gswlc]
        sample = replace(self._joined(files), sources=tuple(files))
        # An error about a missing column quotes the source, so it will carry the remedy.
        remedy = "" if "lambda_r" in sample.table else f" (for lambda_r, {_LAMBDA_REMEDY})"
        sample.table.attrs["source"] = f"the MaNGA sample{remedy}"
        if remedy:
            sample = sample.noting(f"There is no λ: {_LAMBDA_REMEDY}.")
        if rates := self.sfr_table or (SfrTable(path=gswlc) if gswlc else None):
            keys = {name: name for name in ("plateifu", "mangaid", "id") if name in sample.table}
            sample = rates.attach(sample, keys, **self.nondetections)
        if "psf_fwhm" not in sample.table:
            sample = replace(sample, table=sample.table.assign(psf_fwhm=_TYPICAL_PSF_FWHM)).noting(
                f"Without drpall, a seeing correction assumes {_TYPICAL_PSF_FWHM} arcsec for all."
            )
        return self._cut(sample)

    def _files(self) -> list[Path]:
        files: list[Path] = []
        listed = self.path if isinstance(self.path, tuple) else (self.path,)
        for given in listed or (None,):
            place = survey_folder(self.name, given)
            stems = [*(stem for stem, _ in catalogues.KNOWN.values()), SfrTable.GSWLC_FILE]
            found = [find_file(place, stem) for stem in stems] if place.is_dir() else [place]
            files += [path for path in found if path and path not in files]
        if all(map(_is_gswlc, files)):
            raise KinregError(
                f"There is no Pipe3D, DynPop or drpall file in {place}. Run `kinreg fetch manga`, "
                "or give the files themselves as path."
            )
        return files

    def _joined(self, files: list[Path]) -> Sample:
        if self._is_own(files[0]):
            own, *files = files
            mine = self.apply(own, **self.nondetections)
            parts = [(own.name, _keyed(mine, joins=bool(files)))]
            return join_catalogues(parts + _standardised(self._known(files, False)), 0)
        if self.reading:
            raise KinregError(
                f"{next(iter(self.reading))} describes a catalogue of your own, so it needs path "
                "and columns. The layouts of Pipe3D, DynPop and drpall are known."
            )
        known = self._known(files, masses_as_declared=self.imf is not None)
        chosen = [self._chosen(name, spec, known) for name, spec in self.columns.items()]
        if {"log_mass", "log_sfr", "log_re"}.isdisjoint(map(str.lower, self.columns)):
            first = next(iter(known))
            known[first] = self._redeclared(known[first], known[first].conventions)
        sample = join_catalogues(chosen + _standardised(known), len(chosen))
        stated = self._given("sfr_kind", "lambda_corrections")
        return replace(sample, conventions=sample.conventions.model_copy(update=stated))

    def _is_own(self, path: Path) -> bool:
        published = any(re.match(stem, path.name, re.I) for stem, _ in catalogues.KNOWN.values())
        if published or not self.columns:
            return False
        # A table that was cross-matched with a known catalogue has that one's columns too.
        return bool(self.reading) or "lambda_r" in self.columns or not catalogues.read(path)[0]

    def _known(self, files: list[Path], masses_as_declared: bool) -> dict[str, Catalogue]:
        """The known catalogues, in order of precedence."""
        found = {}
        for path in files:
            name, table = catalogues.recognise(path)
            if name in found:
                raise KinregError(f"{path} is a second {name} catalogue. Give one of each.")
            if name == "DynPop":
                found[name] = catalogues.dynpop(table, self.min_dynpop_quality)
            elif name == "drpall":
                found[name] = catalogues.drpall(table, self.weight, path.name)
            else:
                ellip = self.pipe3d_ellip or "eccentricity"
                found[name] = catalogues.pipe3d(table, ellip, masses_as_declared)
        return {name: found[name] for name in catalogues.KNOWN if name in found}

    def _chosen(
        self, column: str, spec: ColumnSpec, known: dict[str, Catalogue]
    ) -> tuple[str, Sample]:
        """A column that the user maps, from the first known catalogue that has its source."""
        source = (spec.source or column).lower()
        name = next((name for name in known if source in known[name].table), None)
        if name is None:
            raise KinregError(
                f"columns.{column}: there is no column {source!r} in {' or '.join(known)}. A "
                "catalogue of your own goes first in path. "
                + suggest(source, [label for one in known.values() for label in one.table])
            )
        catalogue = known[name]
        if name == "Pipe3D" and source == "lambda_re" and not catalogue.is_dr14:
            raise KinregError(
                "Pipe3D DR17's Lambda_Re is not the observed λ, and finds no slow rotators. "
                f"Remove columns.{column}, and {_LAMBDA_REMEDY}."
            )
        catalogue = self._redeclared(catalogue, catalogue.conventions_of(source))
        mapping = {**catalogue.mapping, column: spec}
        part = replace(catalogue, mapping=mapping, note=f"{column} is its {source}.").standardised(
            **self.nondetections
        )
        part = convert(part, Conventions())
        kept = with_companions(part.table, [find_column(part.table, column)])
        return name, replace(part, table=part.table[["plateifu", *kept]])

    def _redeclared(self, catalogue: Catalogue, conventions: Conventions) -> Catalogue:
        stated = self._given("h", "imf", "size")
        words = ", ".join(f"{name} = {value}" for name, value in stated.items())
        return replace(
            catalogue,
            conventions=conventions.model_copy(update=stated),
            note=f"{catalogue.note} You declare instead: {words}." if stated else catalogue.note,
        )

    def _given(self, *names: str) -> dict[str, Any]:
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    def _cut(self, sample: Sample) -> Sample:
        reasons = {flag_column(name): reason for name, reason in catalogues.QUALITY.items()}
        marks = sample.table.filter(reasons).astype("boolean").fillna(False)
        sample = replace(sample, table=sample.table.drop(columns=list(marks)))
        passes = {reasons[flag]: ~marks[flag] for flag in marks}
        if "redshift" in sample.table:
            too_near = sample.table["redshift"] < _MIN_REDSHIFT
            passes[f"redshift is not below {_MIN_REDSHIFT}"] = ~too_near
        if not self.quality_cuts:
            passes = {}
        # Repeats go first, so that a bad cube of a galaxy with a good one is no galaxy lost.
        if self.one_per_galaxy:
            failures = sum(~passed.to_numpy(dtype=bool) for passed in passes.values())
            best = best_cubes(sample.table, failures)
            sample = sample.keep(best, "one cube for each galaxy", lost=False)
        for reason, passed in passes.items():
            sample = sample.keep(passed.loc[sample.table.index], reason)
        return sample


def _is_gswlc(path: Path) -> bool:
    return bool(re.match(SfrTable.GSWLC_FILE, path.name, re.IGNORECASE))


def _standardised(known: dict[str, Catalogue]) -> list[tuple[str, Sample]]:
    if "Pipe3D" in known and {"DynPop", "drpall"} & set(known):
        known = known | {"Pipe3D": known["Pipe3D"].without_masses()}
    return [(name, catalogue.standardised()) for name, catalogue in known.items()]


def _keyed(own: Sample, joins: bool) -> Sample:
    """A user's catalogue, with MaNGA's names for identifiers and every convention stated."""
    table = own.to_frame()
    for key in ("plateifu", "mangaid"):
        if label := find_column(table, key, required=False):
            table[key] = identifiers(table.pop(label))
    if joins and "plateifu" not in table:
        raise KinregError(
            "Your catalogue needs a plateifu column to be joined to the others. Map one, as in "
            'columns = { plateifu = "PLATE_IFU" }.'
        )
    # Columns of known conventions may join these, so what was left unstated is settled here.
    standard = {"h": "h = 0.7", "imf": "a Chabrier IMF", "size": "circularised radii"}
    assumed = ", ".join(phrase for name, phrase in standard.items() if name in own.undeclared)
    own = replace(own, table=table, undeclared=tuple({"quenched_log_ssfr"} & set(own.undeclared)))
    return own.noting(f"Assumed {assumed}, since nothing else is declared.") if assumed else own
