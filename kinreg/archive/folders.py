"""Where a survey's files are."""

import os
import re
from pathlib import Path

import platformdirs

from kinreg.errors import KinregError

_TABLE_SUFFIX = r"\.(csv|tsv|ecsv|txt|dat|fits?|vot|votable|xml|parquet)(\.gz)?"


def cache_folder(plugin: str) -> Path:
    """A plugin's own folder under KINREG_CACHE_DIR, or else in the user's cache.

    Parameters
    ----------
    plugin
        The plugin's name.

    Returns
    -------
    Path
        It may not exist yet.

    Examples
    --------
    >>> cache_folder("sami").name
    'sami'
    """
    root = os.environ.get("KINREG_CACHE_DIR") or platformdirs.user_cache_dir("kinreg")
    return Path(root).expanduser() / plugin


def fetch_folder(survey: str, path: Path | None) -> Path:
    """The folder that downloads go to: `path`, or else the survey's cache.

    Parameters
    ----------
    survey
        The survey's name.
    path
        Its setting of that name. A file is an error.

    Returns
    -------
    Path

    Examples
    --------
    >>> fetch_folder("sami", Path("tables")).name
    'tables'
    """
    folder = cache_folder(survey) if path is None else path.expanduser()
    if folder.is_file() or re.search(f"{_TABLE_SUFFIX}$", folder.name, re.IGNORECASE):
        raise KinregError(f"Downloads go to a folder, but the {survey} path is the file {folder}.")
    return folder


def survey_folder(survey: str, path: Path | None) -> Path:
    """Where a survey reads: `path`, or else its cache. It is an error if that does not exist.

    Parameters
    ----------
    survey
        The survey's name.
    path
        Its setting of that name.

    Returns
    -------
    Path

    Examples
    --------
    >>> survey_folder("sami", Path(".")).is_dir()
    True
    """
    if path is None:
        if not cache_folder(survey).is_dir():
            raise KinregError(
                f"There are no {survey} tables in {cache_folder(survey)}. Run "
                f"`kinreg fetch {survey}`, or set the survey's path to where you keep them."
            )
        return cache_folder(survey)
    if not path.expanduser().exists():
        raise KinregError(f"The {survey} survey's path, {path}, does not exist.")
    return path.expanduser()


def find_file(folder: Path, stem: str) -> Path | None:
    """The one table in `folder` with a certain name. Two are an error, since they may differ.

    Parameters
    ----------
    folder
        Where to look.
    stem
        A regular expression for the name, less its suffix, in any letter case.

    Returns
    -------
    Path or None

    Examples
    --------
    >>> find_file(Path("nowhere"), "CubeObs") is None
    True
    """
    if not folder.exists():
        return None
    if not folder.is_dir():
        raise KinregError(f"{folder} is a file. Give the folder that holds the survey's tables.")
    pattern = re.compile(f"(?!\\.)(?:{stem}){_TABLE_SUFFIX}", re.IGNORECASE)
    try:
        found = sorted(path for path in folder.iterdir() if pattern.fullmatch(path.name))
    except OSError as error:
        raise KinregError(f"Cannot list {folder}: {error.strerror}.") from None
    if len(found) > 1:
        names = " and ".join(path.name for path in found)
        raise KinregError(f"{folder} holds {names}, which stand for one table. Keep one of them.")
    return found[0] if found else None
