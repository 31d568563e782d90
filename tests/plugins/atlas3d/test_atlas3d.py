import numpy as np
import pytest

import kinreg

INVENTED = {
    3: ["A 1 0.2 0.2 G 0.1 0.1 0.05 0.04 S S", "B 1 0.6 0.5 G 0.8 0.6 0.70 0.60 F F"],
    1: ["A 10.0 20.0 0 0 1 1400 20.0 -24 0.1 -4 1.5", "B 11.0 21.0 0 0 0 700 10.0 -22 0.1 -1 1.0"],
    2: ["B 1 1 .6 .1 1 1 1 .1 .1 90 N N U f", "A 1 1 .2 .1 1 1 1 .1 .1 9 N N NRR/KDC c"],
    15: ["A 2.3 1 2.3 60 0.8 2.5 2 1.6 1.5 1.6 2.0 0.3 0.2 10.5", "B 2 1 2" + " --" * 11],
    20: ["A 2.3 0.1 0.7 0.6 1", "B 2.0 ---- ---- 0.4 0"],
}


@pytest.fixture(scope="module")
def real(shared):
    return kinreg.load_survey("atlas3d", path=shared / "data" / "atlas3d")


def test_emsellem2011_gives_all_260_published_labels(real):
    ours = kinreg.classify(real, "emsellem2011")["slow"]
    published = kinreg.classify(real, "labels", column="published_class", slow="slow")["slow"]
    assert (published.count(), published.sum()) == (260, 36)
    assert ours.equals(published)


def test_the_four_visual_classes(real):
    classes = kinreg.classify(real, "labels", column="visual_class")["kinematic_class"]
    counts = classes.value_counts(sort=False)
    assert counts.index[0] == "regular"
    # Krajnović et al. give 214 regular and 44 non-regular rotators.
    assert counts.tolist() == [171, 43, 19, 25]


def test_invented_tables(tmp_path):
    for paper, rows in INVENTED.items():
        text = "#####\n# A title\n# Galaxy | more |\n" + "".join(f"  {row}\n" for row in rows)
        (tmp_path / f"Author_Atlas3D_Paper{paper}_Table1.txt").write_text(text)
    sample = kinreg.load_survey("atlas3d", path=tmp_path)
    a, b = sample.table.itertuples()
    assert a.log_mass == pytest.approx(11.1 + np.log10(0.61))
    assert a.log_mass_jam == pytest.approx(11.3)
    assert 10**a.log_re == pytest.approx(10**1.5 * 20_000 / 206_265, rel=1e-5)
    assert (a.published_class, a.visual_class) == ("slow", "non_regular_features")
    assert np.isnan([b.log_mass, b.log_re, b.visual_class]).all()
    assert "The table of ATLAS3D paper 7 is absent." in sample.notes


def test_a_folder_without_the_kinematics_is_refused(tmp_path):
    with pytest.raises(kinreg.KinregError, match="Paper3"):
        kinreg.load_survey("atlas3d", path=tmp_path)
