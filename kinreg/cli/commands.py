"""The commands and their options."""

import json
import sys
import textwrap
from pathlib import Path
from typing import Annotated

import typer

import kinreg
from kinreg.errors import KinregError

app = typer.Typer(
    help="Predict whether galaxies are slow or fast rotators.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

_STUDIES = Path(__file__).parents[1] / "study"

Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a setting. May be repeated."),
]
Folder = Annotated[Path | None, typer.Option(metavar="DIR", help="The folder for the results.")]


def _print_version(wanted: bool) -> None:
    if wanted:
        print(kinreg.__version__)
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command()
def demo(out: Folder = Path("kinreg-demo"), assignments: Assignments = None) -> None:
    """Run a whole study on simulated galaxies."""
    run(_STUDIES / "demo.toml", out, assignments)


@app.command()
def init(file: Annotated[Path, typer.Argument()] = Path("study.toml")) -> None:
    """Write the paper's study as a commented TOML file."""
    from kinreg.tables import atomic_path

    if file.exists():
        raise KinregError(f"{file} already exists. Give another name, or remove it first.")
    with atomic_path(file) as partial:
        partial.write_bytes((_STUDIES / "paper.toml").read_bytes())
    print(f"Wrote {file}. Next: kinreg fetch sami, then kinreg run {file}")


@app.command()
def run(file: Path, out: Folder = None, assignments: Assignments = None) -> None:
    """Run the study in FILE, and write its report, results, tables, figures and model."""
    settings = kinreg.Settings.from_file(file, assignments or ())
    folder = (out or settings.out or Path("kinreg-results")).expanduser().absolute()
    study = kinreg.run(settings.model_copy(update={"out": folder}))
    print(f"\n{study.cuts.to_string(index=False)}\n" if len(study.cuts) else "")
    for finding in study.findings:
        print(textwrap.fill(finding, 100, break_on_hyphens=False), end="\n\n")
    print(f"Report: {folder / 'report.html'}" if settings.report.enabled else f"Results: {folder}")
    if study.failed:
        causes = "".join(f"\n  {name}: {error}" for name, error in study.failed.items())
        raise KinregError(f"the other results are written, but these analyses failed:{causes}")


@app.command()
def schema() -> None:
    """Print the JSON schema of a study file, with the installed plugins, for an editor."""
    from kinreg.settings import study_schema

    print(json.dumps(study_schema(), indent=1))


@app.command()
def predict(
    tables: Annotated[list[Path], typer.Argument(metavar="TABLE...")],
    model: Annotated[str, typer.Option(help="A saved model's file, or its name.")] = "sami-dr3",
    out: Annotated[
        Path | None, typer.Option(help="The output file; for several tables, a folder.")
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=YOURS", help="Map a column, as in log_mass=MSTAR."),
    ] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUE",
            help="Describe the table, as in imf=salpeter or columns.log_mass.scale=linear.",
        ),
    ] = None,
    accept: Annotated[
        list[str] | None,
        typer.Option(metavar="sfr_kind", help="Accept a mismatch that cannot be converted."),
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Copy only these columns and id. By default all."),
    ] = None,
    errors: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=SD", help="An input's error: a number, or a column."),
    ] = None,
    upper_limits: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=FLAG", help="The column that marks an input's upper limits."),
    ] = None,
    missing: Annotated[
        str | None,
        typer.Option(metavar="drop|model", help="With model, predict despite gaps in the inputs."),
    ] = None,
    auxiliary: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="A column that helps to fill gaps.")
    ] = None,
    names: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B,...", help="A name for each column, in place of the file's."),
    ] = None,
    form: Annotated[
        str | None, typer.Option("--format", help="The input's format, such as csv or ascii.ipac.")
    ] = None,
    readme: Annotated[Path | None, typer.Option(help="The input's VizieR ReadMe.")] = None,
    sheet: Annotated[
        str | None,
        typer.Option("--sheet", "--hdu", help="Which of a file's tables, by name or number."),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(help="A Dask scheduler to spread several tables over.")
    ] = None,
) -> None:
    """Predict for each galaxy: CSV on stdout, assumptions on stderr."""
    from kinreg.cli.declaration import declare
    from kinreg.model.loading import load_model
    from kinreg.prediction import predict_file, predict_files

    if len(tables) > 1 and out is None:
        raise KinregError("Several tables need --out, a folder for their predictions.")
    pairs = {"columns": column, "errors": errors, "upper_limits": upper_limits}
    plain = {"missing": missing, "auxiliary": auxiliary, "accept": accept, "keep": keep}
    reading = {"names": ",".join(names or ()), "format": form, "readme": readme, "sheet": sheet}
    given = declare(pairs, plain | reading, assignments or ())
    given["protect"] = [model]
    fitted = load_model(model)
    if out is not None and (len(tables) > 1 or out.is_dir()):
        done = predict_files(fitted, tables, out, scheduler, **given)
    else:
        done = [predict_file(fitted, tables[0], out or sys.stdout.buffer, **given)]
    print(*done, sep="\n", file=sys.stderr)


@app.command()
def fetch(survey: str, assignments: Assignments = None) -> None:
    """Download a survey's tables (sami, manga or sdss) to where `run` finds them."""
    from kinreg.interfaces.survey import Survey
    from kinreg.registry import create
    from kinreg.settings import parse_assignments

    print(*create(Survey, survey, **parse_assignments(assignments or ())).fetch(), sep="\n")


@app.command()
def plugins(name: Annotated[str | None, typer.Argument()] = None) -> None:
    """List what is installed, its settings, and what failed to load. NAME explains one."""
    from kinreg.cli.listing import describe_plugin, list_plugins
    from kinreg.registry import registry

    print(list_plugins(registry()) if name is None else describe_plugin(registry(), name))
