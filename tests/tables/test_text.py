"""Text tables as people save them. Every galaxy here is invented."""

import gzip

import numpy as np
import pandas as pd
import pytest

from kinreg import KinregError
from kinreg.tables import arrow, read_chunks, read_table, sections, text

CLEAN = "id,mass,eps\nA1,10.5,0.25\nB2,11.125,\nC3,9.75,0.5\n"
EXPECTED = {"id": ["A1", "B2", "C3"], "mass": [10.5, 11.125, 9.75], "eps": [0.25, np.nan, 0.5]}
ROWS = CLEAN.split("\n", 1)[1]
SPACED = "A1  10.5   0.25\nB2  11.125  --\n C3\t9.75  0.5\n"

SAME = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "decimal commas and spaces": "id mass eps\n" + SPACED.replace(".", ","),
    "quoted decimal commas": 'id,mass,eps\nA1,"10,5","0,25"\nB2,"11,125",\nC3,"9,75","0,5"\n',
    "padded": CLEAN.replace(",", " ,  "),
    "padded quotes": 'id, "mass", eps\n"A1", "10.5", 0.25\n"B2", 11.125, ""\nC3, 9.75, 0.5\n',
    "skyserver": "#Table1\n" + CLEAN,
    "comments among rows": CLEAN.replace("B2", "# checked, twice, by eye\nB2") + "# end\n",
    "title": "Galaxies of my thesis\n\n" + CLEAN,
    "padded title": "Galaxies,,\nExported,2024,\n,,\n" + CLEAN,
    "title with commas": "Masses, shapes\n" + CLEAN,
    "group header": ",Photometry,\n" + CLEAN,
    "unit row": "id,mass,eps\n,log(Msun),-\n" + ROWS,
    "unit row of dashes": "id,mass,eps\n,-,-\n" + ROWS,
    "empty rows": CLEAN.replace("B2", ",,\n  \n\nB2") + ",,\n",
    "separator after every line": CLEAN.replace("\n", ",\n"),
    "separator after rows only": "id,mass,eps\n" + ROWS.replace("\n", ",\n"),
    "separator after header only": "id,mass,eps,\n" + ROWS,
    "concatenated": CLEAN.replace("C3", "id,mass,eps\nC3"),
    "missing words": CLEAN.replace("11.125,", "11.125,NULL"),
    "fortran": CLEAN.replace("10.5", "1.05D+01"),
    "whitespace": "id mass eps\n" + SPACED,
    "topcat ascii": '# id mass eps\n  A1 10.5 0.25\n  B2 11.125 ""\n  C3 9.75 0.5\n',
    "header among remarks": "# Masses of galaxies\n# id mass eps\n# (1) (2) (3)\n" + SPACED,
    "ruled header": "#####\n# id | mass | eps |\n# | (Msun) | |\n#####\n" + SPACED + "#####\n",
    "commented csv header": "# made in 2024\n#" + CLEAN,
    "remarks as wide as the header": "# Cluster members only\n# id mass eps\n" + SPACED,
    "stray tab": "id mass\teps\nA1 10.5\t0.25\nB2 11.125 --\nC3 9.75 0.5\n",
    "title as wide as the header": "My thesis galaxies\nid mass eps\n" + SPACED,
    "code fence": f"```csv\n{CLEAN}```\n",
    "details of the export": "Source,SAMI\nRows,3\n\n" + CLEAN,
    "concatenated with units": "id,mass,eps\n,Msun,\n".join(["", ROWS[:13], ROWS[13:]]),
    "remark after a gap": "id mass eps\n" + SPACED.replace("B2", "\n# Virgo cluster members\nB2"),
    "markdown": "|id|mass|eps|\n|---|---|---|\n|A1|10.5|0.25|\n|B2|11.125||\n|C3|9.75|0.5|\n",
    "vizier": "#RESOURCE=yCat\n\nid;mass;eps\n ;[Msun]; \n--;------;----\n"
    + ROWS.replace(",", "; "),
    "ipac": "|id  |mass  |eps   |\n|char|double|double|\n|    |      |      |\n"
    "|null|null  |null  |\n A1   10.5   0.25\n B2   11.125 null\n C3   9.75   0.5\n",
}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="galaxies.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_a_file_saved_any_way_reads_like_the_clean_one(saved, content):
    pd.testing.assert_frame_equal(read_table(saved(content)), pd.DataFrame(EXPECTED))


def test_gzip_is_told_by_content(saved):
    table = read_table(saved(gzip.compress(CLEAN.encode()), "download"))
    pd.testing.assert_frame_equal(table, pd.DataFrame(EXPECTED))


@pytest.mark.parametrize(
    "ids",
    [
        ["1237648720693755918", "", "1237648720693755919"],
        ["18446744073709551615", "99999999999999999999", ""],
        ["007", "7", "0070"],
        ["1.10", "1.1", "12E3"],
        ["0x10", "16", "17"],
    ],
)
def test_identifiers_are_exact(saved, ids):
    table = read_table(saved("id,mass\n" + "".join(f"{name},10.5\n" for name in ids)))
    assert table["id"].fillna("").tolist() == ids


def test_whole_numbers_and_truth_values_with_gaps_keep_their_type(saved):
    table = read_table(saved("n,good,x\n123456789012345,TRUE,1\n,,2\n5,false,3\n"))
    assert table["n"].tolist() == [123456789012345, pd.NA, 5]
    assert table["good"].tolist() == [True, pd.NA, False]
    assert table["x"].dtype == np.int64


@pytest.mark.parametrize(
    "content",
    [
        'x,n\n0.5,"1,250"\n-1.5,"20,311,000"\n',
        "x;n\n0,5;1.250\n-1,5;20.311.000\n",
        "x;n\n0,5;1\xa0250\n−1,5;20 311 000\n",
    ],
)
def test_thousands_follow_the_decimal_mark_of_the_file(saved, content):
    assert read_table(saved(content)).to_dict("list") == {"x": [0.5, -1.5], "n": [1250, 20311000]}


def test_a_comma_that_could_be_either_mark_is_not_guessed(saved):
    assert read_table(saved("id\tn\na\t1,250\nb\t2,500\n"))["n"].tolist() == ["1,250", "2,500"]


@pytest.mark.parametrize(
    ("heading", "unit"),
    [
        ("id,re\n,arcsec\n", "arcsec"),
        ("id,re\n,[kpc]\n", "kpc"),
        ("id,re\n,[kpc]\n---,---\n", "[kpc]"),
        ("id,re (kpc)\n", "kpc"),
        ("# id re\n# - (arcsec)\n", "arcsec"),
    ],
)
def test_units_are_kept(saved, heading, unit):
    rows = "a 1.5\nb 2.5\n" if heading.startswith("#") else "a,1.5\nb,2.5\n"
    table = read_table(saved(heading + rows))
    assert table.attrs["units"] == {table.columns[1]: unit}
    assert len(table) == 2


@pytest.mark.parametrize("first", ["A0,oops,0.1", "A0,oops,bad", "M 31,,", "#N/A,10,0.1"])
def test_a_faulty_first_row_is_not_mistaken_for_a_heading(saved, first):
    table = read_table(saved(f"id,mass,eps\n{first}\n{ROWS}"))
    assert (list(table), len(table)) == (["id", "mass", "eps"], 4)


def test_quoted_text_may_hold_anything(saved):
    table = read_table(saved('id,remark,x\na,"one, ""two""\n# three\n,,",1\n# gone\nb,3" wide,2\n'))
    assert table["remark"].tolist() == ['one, "two"\n# three\n,,', '3" wide']


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("mass\n10.5\n11\n", {"mass": [10.5, 11]}),
        ("id,mass\n", {"id": [], "mass": []}),
        ("id,type\na,slow\nb,fast\n", {"id": ["a", "b"], "type": ["slow", "fast"]}),
        (",mass\n0,10.5\n1,11\n", {"col1": [0, 1], "mass": [10.5, 11]}),
        (",type\n0,S0\n1,E\n", {"col1": [0, 1], "type": ["S0", "E"]}),
        ("Re (kpc)\n1\n2\n", {"Re (kpc)": [1, 2]}),
        ('n type\n1 "Sa, pec"\n2 "E, cD"\n', {"n": [1, 2], "type": ["Sa, pec", "E, cD"]}),
        ("re (kpc) age [Z/H]\n1 2 3\n", {"re (kpc)": [1], "age": [2], "[Z/H]": [3]}),
        ("<b>x</b>,y\n1,2\n", {"<b>x</b>": [1], "y": [2]}),
        ("h,m\n1,2\n", {"h": [1], "m": [2]}),
        ("id,mass\nNGC 1 a,10\nNGC 2 b,11\n", {"id": ["NGC 1 a", "NGC 2 b"], "mass": [10, 11]}),
    ],
)
def test_small_and_odd_tables(saved, content, columns):
    assert read_table(saved(content)).to_dict("list") == columns


@pytest.mark.parametrize(
    "content",
    [SPACED, "# any remark\n" + SPACED, "a b c\n" + SPACED, "b c\n" + SPACED, "a b c d\n" + SPACED],
)
def test_names_stand_in_for_the_header(saved, content):
    table = read_table(saved(content), names=list(EXPECTED))
    pd.testing.assert_frame_equal(table, pd.DataFrame(EXPECTED))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (ROWS, "names of the 3 columns"),
        ("# id mass eps\n# name m e\n" + SPACED, "names of the 3 columns"),
        ('"mass" "eps"\n"1" 10.5 0.25\n"2" 11 0.5\n', "header has 2 names.*10.5 0.25.*names="),
        ("id log mass eps\n" + SPACED, "header has 4 names"),
        ("a,b\nr1,1.5,\nr2,2.5,3\n", "header has 2 names"),
        ("a,b\n" + "1,2,\n" * 150 + "r,1,2\n", "line 152: 3 cells"),
        ("mass,eps\n" + ROWS, "header has 2 names"),
        ("id re [kpc]\nNGC 1 3.5\nNGC 2 4.5\n", "header has 2 names"),
        (CLEAN.replace("B2", "#B2"), 'line 3.*a row or a comment.*format="csv"'),
        (CLEAN + "D4,10", "line 5: 2 cells"),
        (CLEAN + "D,4,10,0.3\n", "line 5: 4 cells"),
        (CLEAN + 'D4,10,"0.3\nE5,10,0.2\n', "line 5: a quotation mark"),
        (CLEAN + "Total,31.375,0.75\n", "'Total'"),
        (gzip.compress(CLEAN.encode())[:-12], "cut short"),
        ("<!DOCTYPE html><html>Gateway timeout</html>", "web page"),
        (b"PK\x03\x04....", "zip archive"),
    ],
)
def test_what_cannot_be_read_rightly_is_refused_with_its_cause(saved, content, cause):
    with pytest.raises(KinregError, match=cause) as refusal:
        read_table(saved(content))
    assert "galaxies.csv" in str(refusal.value)


def test_names_never_cost_a_first_row_of_another_width(saved):
    with pytest.raises(KinregError, match="line 1: 4 cells"):
        read_table(saved("NGC A 10.5 0.1\n" + SPACED), names=list(EXPECTED))


def test_a_stated_format_takes_no_remark_for_a_second_header(saved):
    assert (
        len(read_table(saved("# id x\na 1\nb 2\n# second half\nc 3\n"), format="whitespace")) == 3
    )


def test_rows_that_start_with_a_hash_are_read_or_counted(saved):
    for content in ("id,x\n#1,1.5\n#2,2.5\n", "id x\n#1 1.5\n# 3 x\ng 2.5\n"):
        assert read_table(saved(content))["x"].tolist() == [1.5, 2.5]
    assert read_table(saved(CLEAN.replace("B2", "#B2")), format="csv")["id"][1] == "#B2"
    for content in (CLEAN.replace("B2", "# B2"), "id mass eps\n" + SPACED.replace("C3", "#C3")):
        table = read_table(saved(content))
        assert (len(table), table.attrs["notes"][0][:9]) == (2, "Skipped 1")


@pytest.mark.parametrize(
    "content",
    [
        "id,mass\na,10.5\nb,11\n\nname,re\na,3.5\n",
        "id,mass\na,10.5\nb,11\nid,re\na,3.5\n",
        "id,mass\na,10.5\nb,11\nname,re,n\na,3.5,4\n",
        "# id mass\na 10.5\nb 11\n# name re\na 3.5\n",
        "Table 1\nid\tmass\na\t10.5\nb\t11\n\nTable 2\nid\tre\tn\na\t3.5\t4\n",
    ],
)
def test_tables_one_after_another_are_never_merged(saved, content):
    with pytest.raises(KinregError, match=r"several tables.*0 \(id, mass\), 1"):
        read_table(saved(content))
    assert read_table(saved(content), hdu=0).to_dict("list") == {
        "id": ["a", "b"],
        "mass": [10.5, 11],
    }
    assert read_table(saved(content), hdu=1)["re"].tolist() == [3.5]


@pytest.mark.parametrize("rows", range(40, 50))
def test_a_second_table_is_found_wherever_the_blocks_end(saved, monkeypatch, rows):
    monkeypatch.setattr(sections, "BLOCK", 64)
    path = saved("id,mass\n" + "a,10.5\n" * rows + "id,r50\n" + "b,3.5\n" * 30)
    assert read_table(path, hdu=0)["mass"].tolist() == [10.5] * rows
    assert read_table(path, hdu=1)["r50"].tolist() == [3.5] * 30


@pytest.mark.parametrize("mark", [",", " "])
def test_errors_and_limits_get_their_columns_in_every_chunk(saved, monkeypatch, mark):
    monkeypatch.setattr(text, "BLOCK", 64)
    rows = ["id,re (kpc),sfr", *["a,1,2"] * 40, "b,1.5 +/- 0.25,<-1.5", "c,-- +/- --,>3"]
    chunks = list(read_chunks(saved("\n".join(rows).replace(",", mark)), rows=10))
    assert list(chunks[0]) == ["id", "re (kpc)", "re (kpc)_err", "sfr", "l_sfr"]
    assert chunks[-1].iloc[0].tolist() == ["b", 1.5, 0.25, -1.5, "<"]
    assert chunks[-1].iloc[1].dropna().tolist() == ["c", 3, ">"]


def test_repeated_names_and_the_word_none_are_kept(saved):
    table = read_table(saved("bar,err,x,err\nNone,1,None,2\nweak,3,5,4\nNULL,5,6,6\n"))
    assert list(table) == ["bar", "err", "x", "err"]
    assert table.iloc[:, [0, 2]].isna().to_numpy().tolist() == [[0, 1], [0, 0], [1, 0]]


def test_a_missing_file_suggests_its_neighbour(saved):
    with pytest.raises(KinregError, match=r"Did you mean 'galaxies\.csv'"):
        read_table(saved(CLEAN).with_name("galaxy.csv"))


@pytest.mark.parametrize("rows", [7, 100, 1000])
def test_chunks_equal_the_whole_though_types_show_late(saved, monkeypatch, rows):
    monkeypatch.setattr(text, "BLOCK", 256)
    early = "".join(f'{i},{i},,1.50,{i},"two\nlines"\n' for i in range(299))
    path = saved(f"name,x,late,code,n,remark\n{early}007,0.5,text,abc,,\n")
    chunks = list(read_chunks(path, rows=rows))
    assert max(map(len, chunks)) == min(rows, 300)
    assert all(chunk.dtypes.equals(chunks[0].dtypes) for chunk in chunks)
    whole = read_table(path)
    pd.testing.assert_frame_equal(pd.concat(chunks), whole)
    assert whole.iloc[1, [0, 1, 3, 4, 5]].tolist() == ["1", 1.0, "1.50", 1, "two\nlines"]


def test_wide_rows_come_in_smaller_chunks(saved, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", 256)
    monkeypatch.setattr(arrow, "_LARGEST_PIECE", 1000)
    chunks = list(read_chunks(saved("n,x\n" + "".join(f"{i},0.5\n" for i in range(500)))))
    assert max(map(len, chunks)) < 150
    assert pd.concat(chunks)["n"].to_dict() == {i: i for i in range(500)}


def test_real_catalogues_match_pandas(shared):
    for path in (shared / "data" / "sami").glob("*.csv"):
        ours, theirs = read_table(path), pd.read_csv(path)
        pd.testing.assert_frame_equal(ours.iloc[:, 1:], theirs.iloc[:, 1:])
    for path in (shared / "data" / "atlas3d").iterdir():
        assert len(read_table(path)) == 260
