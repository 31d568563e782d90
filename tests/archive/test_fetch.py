"""Downloads, against a local server. No test may reach a real archive."""

import numpy as np
import pytest

import kinreg
from kinreg import KinregError, Survey
from kinreg.archive import cache_folder, connection, download, find_file
from kinreg.registry import create
from tests import archives

SURVEYS = {"sami": "sami", "manga": "manga", "sdss": "volume"}


@pytest.fixture(scope="module")
def server():
    with archives.serving() as running:
        yield running


@pytest.fixture
def archive(server, tmp_path, monkeypatch):
    monkeypatch.setenv("KINREG_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(connection, "RETRY", connection.RETRY.new(backoff_factor=0))
    server.fault, server.spoilt, server.requests = None, None, 0
    return server


def fetch(archive, name, **options):
    return create(Survey, name, **archive.settings[name], **options).fetch()


@pytest.mark.parametrize("name", SURVEYS)
def test_fetched_tables_are_found_and_hold_the_galaxies(archive, name):
    with pytest.raises(KinregError, match=f"kinreg fetch {name}"):
        kinreg.load_survey(name)
    paths = fetch(archive, name)
    assert sorted(paths) == sorted(cache_folder(name).iterdir())
    table = kinreg.load_survey(name).table.sort_values("ra")
    truth = archives.truth("volume", 3000) if name == "sdss" else archives.truth(name)
    truth = truth[truth.redshift <= (0.1 if name == "sdss" else 1)].sort_values("ra")
    columns = ["log_mass", "log_re", "ellipticity", "round"]
    np.testing.assert_allclose(table[columns], truth[columns], atol=1e-5)

    archive.requests = 0
    assert fetch(archive, name) == paths
    assert archive.requests == 0


@pytest.mark.parametrize(
    ("name", "fault"),
    [(name, fault) for name in SURVEYS for fault in archives.Archive.FAULTS]
    + [("sami", "overflow"), ("sami", "silent limit"), ("sdss", "silent limit")],
)
def test_a_spoilt_reply_is_never_kept(archive, name, fault):
    archive.fault = fault
    with pytest.raises(KinregError, match=r"Could not fetch .* from http://127"):
        fetch(archive, name)
    assert not list(cache_folder(name).iterdir())


@pytest.mark.parametrize("name", SURVEYS)
@pytest.mark.parametrize("fault", ["error status", "dropped"])
def test_a_passing_failure_is_retried(archive, name, fault):
    archive.fault, archive.spoilt = fault, {2, 3}
    fetch(archive, name)
    assert len(kinreg.load_survey(name)) >= 1500


@pytest.mark.parametrize("name", SURVEYS)
def test_a_lasting_failure_is_quoted_and_costs_only_the_rest(archive, name, tmp_path):
    whole = [path.read_bytes() for path in fetch(archive, name, path=tmp_path / "at once")]
    needed, archive.requests = archive.requests, 0
    # A query takes two requests, as its rows are counted first.
    last = 1 if name == "manga" else 2
    archive.fault, archive.spoilt = "error status", range(needed - last + 1, 1000)
    with pytest.raises(KinregError, match="503 Service Unavailable: 'Down for maintenance, sorry'"):
        fetch(archive, name)
    archive.fault, archive.requests = None, 0
    paths = fetch(archive, name)
    assert archive.requests == last
    assert [path.read_bytes() for path in paths] == whole
    assert sorted(paths) == sorted(cache_folder(name).iterdir())


def test_a_failed_download_leaves_the_earlier_file(archive, tmp_path):
    url = f"{archive.settings['manga']['archive_url']}/drpall-v3_1_1.fits"
    before = download(url, tmp_path / "drpall.fits").read_bytes()
    archive.fault = "cut"
    with pytest.raises(KinregError):
        download(url, tmp_path / "drpall.fits")
    assert (tmp_path / "drpall.fits").read_bytes() == before


def test_sdss_identifiers_survive_and_a_wider_range_needs_another_fetch(archive):
    fetch(archive, "sdss")
    narrower = kinreg.load_survey("sdss", max_redshift=0.05).table
    assert set(narrower["id"]) < set(archives.sdss_tables()["SpecObjAll"]["specObjID"])
    with pytest.raises(KinregError, match="same min_redshift"):
        kinreg.load_survey("sdss", max_redshift=0.2)
    fetch(archive, "sdss", max_redshift=0.2)
    assert kinreg.load_survey("sdss", max_redshift=0.2).table["redshift"].max() > 0.1


def test_fetch_goes_to_a_folder_and_never_over_a_file(archive, tmp_path):
    assert {path.parent for path in fetch(archive, "manga", path=tmp_path / "a")} == {
        tmp_path / "a"
    }
    with pytest.raises(KinregError, match="folder"):
        fetch(archive, "sdss", path=tmp_path / "mine.csv")


def test_two_files_for_one_table_are_refused(tmp_path):
    for name in ("CubeObs.csv", "cubeobs.fits", "CubeObs.csv.bak"):
        (tmp_path / name).touch()
    with pytest.raises(KinregError, match=r"CubeObs\.csv and cubeobs\.fits,"):
        find_file(tmp_path, "CubeObs")
