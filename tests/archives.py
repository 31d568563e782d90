"""Simulated galaxies in the archives' formats, and a local server that speaks their protocols.

with serving() as archive:
    create(Survey, "sami", **archive.settings["sami"]).fetch()
"""

import io
import re
import sqlite3
import threading
from contextlib import closing, contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pandas as pd
from astropy.cosmology import FlatLambdaCDM
from astropy.io import votable
from astropy.table import Table

import kinreg

DYNPOP = "SDSSDR17_MaNGA_JAM.fits"


@cache
def truth(selection, n=1500):
    """The galaxies behind the tables, in kinreg's standard conventions, with radii in arcsec."""
    table = kinreg.load_survey("simulated", n=n, selection=selection).table
    scale = FlatLambdaCDM(70, 0.3).kpc_proper_per_arcmin(table.redshift.to_numpy()).value / 60
    circular = 10**table.log_re / scale
    return table.assign(circular=circular, major=circular / np.sqrt(1 - table.ellipticity))


def sami_tables():
    """DR3's tables by name. Every tenth galaxy also has a worse cube, and SDSS photometry."""
    t = truth("sami")
    catid = pd.Series(np.arange(len(t)) + 1000)
    cube, again = catid.astype(str) + "_A", slice(None, None, 10)
    best = pd.DataFrame({"cubeidpub": cube, "catid": catid, "cubefwhm": t.psf_fwhm})
    worse = best[again].assign(cubeidpub=cube[again].str.replace("_A", "_B"))
    star = pd.DataFrame({"cubeidpub": ["7_A"], "catid": 7, "cubefwhm": 2.0, "warnstar": 1})
    cubes = [worse.assign(isbest=False, warnstar=0), best.assign(isbest=True, warnstar=0)]
    mge = pd.DataFrame({"catid": catid, "remge": t.circular, "epsmge_re": t.ellipticity})
    targets = pd.DataFrame(
        {
            "catid": catid,
            "ra_obj": t.ra,
            "dec_obj": t.dec,
            "z_spec": t.redshift,
            "mstar": t.log_mass,
        }
    )
    # H-alpha is not detected in the most passive galaxies.
    sfr = np.where(t.log_sfr - t.log_mass < -12.4, -0.001, 10**t.log_sfr)
    keys = best[["cubeidpub", "catid"]]
    return {
        "CubeObs": pd.concat([*cubes, star.assign(isbest=True)]),
        "samiDR3Stelkin": pd.concat(
            [worse[list(keys)].assign(lambdar_re_mge=0.9), keys.assign(lambdar_re_mge=t.lambda_r)]
        ),
        "MGEPhotomUnregDR3": pd.concat(
            [mge[again].assign(photometry="SDSS", epsmge_re=0.9), mge.assign(photometry="VST")]
        ),
        "InputCatGAMADR3": targets[t.log_sigma5 < 1],
        "InputCatClustersDR3": targets[t.log_sigma5 >= 1].assign(is_mem=1, r_on_rtwo=0.5),
        "DensityCatDR3": keys[["catid"]].assign(
            surfacedensity=10**t.log_sigma5,
            surfacedensityflag=catid % 2,
            surfacedensity_m19=10**t.log_sigma5 / 10,
            surfacedensityflag_m19=0,
        ),
        "SSPAperturesDR3": keys.assign(age_re_mge=10**t.log_age, z_re_mge=t.metallicity),
        "VisualMorphologyDR3": keys[["catid"]].assign(type=np.resize([0, 1.5, 3, 5, -9], len(t))),
        "EmissionLine1compDR3": keys.assign(sfr_re_mge=sfr, sfr_re_mge_err=0.1 * 10**t.log_sfr),
    }


def over_tap(table):
    """Upper-case headers, identifiers as text and booleans as 1 and 0."""
    kinds = {"catid": str, "isbest": int}
    return table.astype({k: v for k, v in kinds.items() if k in table}).rename(columns=str.upper)


def write_sami(folder, dialect="web", without=()):
    for name, table in sami_tables().items():
        if name not in without and dialect == "web":
            exported = {"cubeidpub": "catidpub"} if name == "SSPAperturesDR3" else {}
            table = table.rename(columns=exported).reset_index(drop=True)
            table.to_csv(folder / f"sami_dr3.{name}.csv", na_rep="nan")
        elif name not in without:
            over_tap(table).to_csv(folder / f"{name}.csv", index=False, quoting=2)
    return folder


def manga_tables():
    """MaNGA's catalogues by file name, each in its own conventions."""
    t = truth("manga")
    cubes = pd.DataFrame({"plateifu": [f"{8000 + i}-1901" for i in t.index]})
    named = cubes.assign(mangaid=[f"1-{i}" for i in t.index])
    log_nsa_mass = t.log_mass + 2 * np.log10(0.7)
    pipe3d = cubes.assign(
        objra=t.ra,
        objdec=t.dec,
        Re_arc=t.major,
        ellip=np.sqrt(1 - (1 - t.ellipticity) ** 2),
        log_Mass=t.log_mass + np.log10((0.7 / 0.71) ** 2 / 0.61),
        log_SFR_Ha=t.log_sfr + np.log10((0.7 / 0.71) ** 2 / 0.63),
        Lambda_Re=t.lambda_r,
        e_log_Mass=0.09,
        e_log_SFR_Ha=0.06,
        e_Lambda_Re=0.25,
    )
    return {
        "manga.Pipe3D-v2_1_2.fits": pipe3d.assign(
            mangaid="manga-" + cubes.plateifu, redshift=t.redshift, log_Mass=pipe3d.log_Mass - 0.2
        ).rename(columns=str.lower),
        "SDSS17Pipe3D_v3_1_1.fits": pipe3d.assign(
            mangaid=named.mangaid, nsa_redshift=t.redshift, QCFLAG=0, Lambda_Re=0.9
        ),
        DYNPOP: named.assign(
            obj_ra=t.ra,
            obj_dec=t.dec,
            z=t.redshift,
            Lambda_Re=t.lambda_r,
            Eps_MGE=t.ellipticity,
            Re_arcsec_MGE=t.circular,
            nsa_elpetro_mass=log_nsa_mass,
            Qual=1,
            drp3qual=1,
        ),
        "drpall-v3_1_1.fits": named.assign(
            objra=t.ra,
            objdec=t.dec,
            nsa_z=t.redshift,
            nsa_elpetro_mass=10**log_nsa_mass,
            nsa_elpetro_th50_r=t.major,
            nsa_elpetro_ba=1 - t.ellipticity,
            nsa_sersic_n=2.0,
            rfwhm=t.psf_fwhm,
            esweight=t.weight,
            drp3qual=0,
        ),
    }


def as_fits(table):
    buffer = io.BytesIO()
    Table.from_pandas(table).write(buffer, format="fits")
    return buffer.getvalue()


def sdss_tables():
    """The three tables that SkyServer joins. The identifiers exceed a signed 64-bit integer."""
    t = truth("volume", 3000)
    spectrum, bulge = [str(10**19 + 7 * i) for i in t.index], t.quenched == 1
    photo = pd.DataFrame({"objID": [str(1237648720693755918 + i) for i in t.index]})
    log_sfr = t.log_sfr + np.log10(0.67 / 0.63)
    medians = {
        "lgm_tot": t.log_mass + np.log10(0.66 / 0.61),
        "sfr_tot": log_sfr,
        "sfr_fib": log_sfr - 0.6,
    }
    steps = {16: -0.1, 50: 0, 84: 0.2}
    return {
        "SpecObjAll": pd.DataFrame({"specObjID": spectrum, "class": "GALAXY"}).assign(
            bestObjID=photo.objID,
            ra=t.ra,
            dec=t.dec,
            z=t.redshift,
            plate=266 + t.index % 2700,
            zWarning=0,
            sciencePrimary=1,
        ),
        "PhotoObjAll": photo.assign(
            z=16.5,
            petroR50_r=t.circular * 1.1,
            fracDeV_r=np.where(bulge, 0.9, 0.1),
            deVRad_r=t.major.where(bulge, 30),
            expRad_r=t.major.mask(bulge, 30),
            deVAB_r=(1 - t.ellipticity).where(bulge, 0.1),
            expAB_r=(1 - t.ellipticity).mask(bulge, 0.1),
        ),
        "galSpecExtra": pd.DataFrame({"specObjID": spectrum}).assign(
            **{f"{s}_p{p}": medians[s] + step for s in medians for p, step in steps.items()}
        ),
    }


class Archive(HTTPServer):
    """TAP, SkyServer and plain files on loopback. `fault` spoils replies that hold rows.

    It spoils them all, or those whose numbers, counted from 1, are in `spoilt`.
    """

    FAULTS = ("error status", "error page", "refusal", "empty", "no rows", "cut", "dropped")
    ROW_LIMITS = ("overflow", "silent limit")

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.fault, self.spoilt, self.requests = None, None, 0
        url = f"http://127.0.0.1:{self.server_port}"
        self.settings = {
            "sami": {"tap_url": f"{url}/vo/tap"},
            "manga": {"archive_url": f"{url}/sas", "dynpop_url": f"{url}/sas/{DYNPOP}"},
            "sdss": {"skyserver_url": f"{url}/SqlSearch"},
        }
        self.sami, self.manga = sami_tables(), manga_tables()
        self.database = sqlite3.connect(":memory:", check_same_thread=False)
        for name, table in sdss_tables().items():
            table.to_sql(name, self.database, index=False)

    def answer(self, path, query):
        if path == "/vo/tap/sync":
            return self._tap(query["QUERY"][0])
        if path == "/SqlSearch" and query["format"] == ["csv"]:
            return self._skyserver(query["cmd"][0])
        return as_fits(self._limited(self.manga[path.rpartition("/")[2]]))

    def _limited(self, table):
        return table[
            : 0 if self.fault == "no rows" else 50 if self.fault in self.ROW_LIMITS else None
        ]

    def _tap(self, adql):
        select, name = re.fullmatch(r"SELECT (.+) FROM sami_dr3\.(\w+)", adql).groups()
        rows = over_tap(self.sami[name])
        rows = self._limited(rows) if select == "*" else pd.DataFrame({"n": [len(rows)]})
        buffer = io.BytesIO()
        votable.from_table(Table.from_pandas(rows)).to_xml(buffer)
        status = '<INFO name="QUERY_STATUS" value="{}"/>'
        first = status.format("ERROR" if self.fault == "refusal" else "OK")
        # As the standard has it, an overflow is declared after the table.
        last = status.format("OVERFLOW") if self.fault == "overflow" and select == "*" else ""
        xml = buffer.getvalue().decode().replace("<TABLE", f"{first}<TABLE", 1)
        return xml.replace("</TABLE>", f"</TABLE>{last}").encode()

    def _skyserver(self, sql):
        if self.fault == "refusal":
            return b'error_message\n"Execution Timeout Expired."\n'
        rows = pd.read_sql(sql, self.database)
        rows = rows if "COUNT(*)" in sql else self._limited(rows)
        return f"#Table1\n{rows.to_csv(index=False)}".encode()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._reply(urlsplit(self.path).query)

    def do_POST(self):
        self._reply(self.rfile.read(int(self.headers["Content-Length"])).decode())

    def _reply(self, query):
        self.server.requests += 1
        fault, path = self.server.fault, urlsplit(self.path).path
        if self.server.spoilt is not None and self.server.requests not in self.server.spoilt:
            fault = None
        body = self.server.answer(path, parse_qs(query))
        whole = len(body)
        if fault == "error status" and path == "/SqlSearch":
            body = b'{"ErrorCode": 500, "ErrorMessage": "Down for maintenance, sorry"}'
        elif fault in ("error page", "error status") or (
            fault == "refusal" and path.startswith("/sas")
        ):
            body = b"<!DOCTYPE html>\n<html><body>Down for maintenance, sorry</body></html>\n"
        elif fault == "empty":
            body = b""
        elif fault in ("cut", "dropped") and "COUNT" not in query and whole > 1000:
            # A text reply loses the end of its last row, and a file its last rows.
            body = body[: whole // 2] if path.startswith("/sas") or "tap" in path else body[:-6]
        self.send_response(503 if fault == "error status" else 200)
        if fault != "cut":
            self.send_header("Content-Length", whole if fault == "dropped" else len(body))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def serving():
    with Archive() as archive, closing(archive.database):
        thread = threading.Thread(target=archive.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield archive
        finally:
            archive.shutdown()
            thread.join()
