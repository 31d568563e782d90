"""Joining MaNGA's catalogues, cube by cube."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from kinreg import Conventions, KinregError, Sample, Survey
from kinreg.archive import download, fetch_folder, find_file, survey_folder
from kinreg.catalogue import Declared, convert, identifiers
from kinreg.catalogue.sfr_table import SfrTable
from kinreg.tables import find_column
from kinreg_manga import catalogues
from kinreg_manga.repeats import best_cubes

# Nearer than this, a redshift says little of distance, and most are failed fits or stars.
_MIN_REDSHIFT = 0.003
_TYPICAL_PSF_FWHM = 2.5
_ARCHIVE = {
    "Pipe3D": "pipe3d/v3_1_1/3.1.1/SDSS17Pipe3D_v3_1_1.fits",
    "drpall": "redux/v3_1_1/drpall-v3_1_1.fits",
}


class Manga(Declared, Survey):
    """MaNGA, from Pipe3D, DynPop, drpall or a catalogue of your own.

    Each column comes whole from the first of yours, DynPop, Pipe3D and drpall that has it.
    `columns` and the conventions beside it describe yours, which is the first file in `path`.
    """

    name = "manga"
    citations = ("Bundy et al. 2015, ApJ, 798, 7", "Abdurro'uf et al. 2022, ApJS, 259, 35")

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
    """What Pipe3D's `ellip` holds. By default DR14's is an eccentricity and DR17's is not used."""
    weight: Literal["esweight", "esrweight", "eweight", "pweight", "psweight", "sweight"] = (
        "esweight"
    )
    """Which of drpall's volume weights becomes `weight`."""
    archive_url: str = "https://data.sdss.org/sas/dr17/manga/spectro"
    """The folder of the Science Archive Server that `kinreg fetch manga` downloads from."""

    @model_validator(mode="after")
    def _describes_a_mapping(self) -> Self:
        stated = [name for name in Declared.model_fields if getattr(self, name) not in (None, {})]
        if stated and not (self.columns and self.path):
            raise ValueError(
                f"{stated[0]} describes a catalogue of your own, so it needs path and columns. "
                "The conventions of Pipe3D, DynPop and drpall are known"
            )
        return self

    def fetch(self) -> list[Path]:
        if isinstance(self.path, tuple):
            raise KinregError("Downloads go to one folder, but the manga path is a list.")
        folder = fetch_folder(self.name, self.path)
        return [
            find_file(folder, catalogues.KNOWN[name][0])
            or download(
                f"{self.archive_url.rstrip('/')}/{place}",
                folder / Path(place).name,
                lambda path: catalogues.recognise(path)[1],
            )
            for name, place in _ARCHIVE.items()
        ]

    def read(self) -> Sample:
        files = self._files()
        gswlc = next((path for path in files if _is_gswlc(path)), None)
        parts = self._catalogues([path for path in files if path != gswlc])
        sample = replace(_joined(parts), sources=tuple(path for path in files if path != gswlc))
        if rates := self.sfr_table or (SfrTable(path=gswlc) if gswlc else None):
            sample = self._with_rates(sample, rates)
        if "psf_fwhm" not in sample.table:
            sample = replace(sample, table=sample.table.assign(psf_fwhm=_TYPICAL_PSF_FWHM)).noting(
                f"Without drpall, a seeing correction assumes {_TYPICAL_PSF_FWHM} arcsec for all."
            )
        sample = self._cut_in_quality(sample)
        if self.one_per_galaxy:
            sample = sample.keep(best_cubes(sample.table), "one cube for each galaxy")
        return sample

    def _files(self) -> list[Path]:
        files: list[Path] = []
        listed = self.path if isinstance(self.path, tuple) else (self.path,)
        for given in listed or (None,):
            place = survey_folder(self.name, given)
            stems = [*(stem for stem, _ in catalogues.KNOWN.values()), catalogues.GSWLC]
            found = [find_file(place, stem) for stem in stems] if place.is_dir() else [place]
            if place.is_dir() and self.columns and not files:
                raise KinregError(f"With columns, path must start with your file, not {place}.")
            files += [path for path in found if path and path not in files]
        if all(map(_is_gswlc, files)):
            raise KinregError(
                f"There is no Pipe3D, DynPop or drpall file in {place}. Run `kinreg fetch manga`, "
                "or give the files themselves as path."
            )
        return files

    def _catalogues(self, files: list[Path]) -> dict[str, Sample]:
        """The catalogues in order of precedence, each under standard names."""
        parts, raw = {}, {}
        if self.columns:
            own, *files = files
            parts[own.name] = _keyed(self.apply(own, sfr_floor=self.sfr_floor), joins=bool(files))
        for path in files:
            name, table = catalogues.recognise(path)
            if name in raw:
                raise KinregError(f"{path} is a second {name} catalogue. Give one of each.")
            raw[name] = table
        if "DynPop" in raw:
            parts["DynPop"] = catalogues.dynpop(raw["DynPop"], self.min_dynpop_quality)
        if "Pipe3D" in raw:
            parts["Pipe3D"] = catalogues.pipe3d(raw["Pipe3D"], self.pipe3d_ellip, raw.get("drpall"))
        if "drpall" in raw:
            parts["drpall"] = catalogues.drpall(raw["drpall"], self.weight)
        return parts

    def _with_rates(self, sample: Sample, rates: SfrTable) -> Sample:
        if isinstance(rates.path, Path) and _is_gswlc(rates.path):
            sample = replace(
                sample,
                sources=(*sample.sources, rates.path),
                citations=(*sample.citations, "Salim et al. 2018, ApJ, 859, 11"),
            )
            rates = rates.model_copy(update={"path": catalogues.gswlc(rates.path)})
        keys = {name: name for name in ("plateifu", "mangaid", "id") if name in sample.table}
        return rates.attach(sample, keys, self.sfr_floor)

    def _cut_in_quality(self, sample: Sample) -> Sample:
        flags = {f"flagged by {name}": reason for name, reason in catalogues.QUALITY.items()}
        marks = sample.table.filter(flags).astype("boolean").fillna(False)
        sample = replace(sample, table=sample.table.drop(columns=list(marks)))
        if not self.quality_cuts:
            return sample
        for flag in marks:
            sample = sample.keep(~marks.loc[sample.table.index, flag], flags[flag])
        if "redshift" not in sample.table:
            return sample
        too_near = sample.table["redshift"] < _MIN_REDSHIFT
        return sample.keep(~too_near, f"redshift is not below {_MIN_REDSHIFT}")


def _is_gswlc(path: Path) -> bool:
    return bool(re.match(catalogues.GSWLC, path.name, re.IGNORECASE))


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


def _joined(parts: dict[str, Sample]) -> Sample:
    """The first catalogue's cubes, with each column that it lacks from the next that has it."""
    sample = None
    for name, part in parts.items():
        part = convert(part, Conventions())
        table = part.table.rename(columns={"flagged": f"flagged by {name}"})
        part = replace(part, table=table, notes=tuple(f"{name}: {note}" for note in part.notes))
        sample = part if sample is None else _extended(sample, part, name)
    assert sample is not None
    table = sample.table.reset_index(drop=True)
    if "id" not in table and (keys := list(table.filter(["plateifu", "mangaid"]))):
        table.insert(0, "id", table[keys[0]])
    table.attrs["source"] = "the MaNGA sample"
    return replace(sample, table=table)


def _extended(sample: Sample, part: Sample, name: str) -> Sample:
    new = [column for column in part.table if column not in sample.table]
    taken = [column for column in new if not column.startswith("flagged")]
    if not taken and name != "drpall":
        return sample.noting(f"{name} is not used: it has no column that the others lack.")
    theirs = {"log_sfr": "sfr_kind", "lambda_r": "lambda_corrections"}
    update = {key: getattr(part.conventions, key) for of, key in theirs.items() if of in new}
    sample = sample.noting(*part.notes).join(part, "plateifu", columns=new)
    return replace(sample, conventions=sample.conventions.model_copy(update=update)).noting(
        f"Took {', '.join(taken) or 'only quality flags'} from {name}."
    )
