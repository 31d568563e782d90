"""What users meet of any class of settings: its errors and its help."""

import pydoc

import pytest
from pydantic import field_validator

import kinreg
from kinreg.options import explained
from kinreg_native import Native


class Inner(kinreg.Options):
    """Settings within settings."""

    radius: float = 1.0
    """In effective radii."""


class Outer(kinreg.Options):
    inner: Inner | int = 0
    built: object = None

    @field_validator("built")
    @classmethod
    def build(cls, value):
        return Inner(**value)


def test_a_direct_call_raises_kinregs_error():
    with pytest.raises(kinreg.KinregError, match=r"^Conventions: imf: .*'chabrier'.*not 'x'$"):
        kinreg.Conventions(imf="x")
    with pytest.raises(kinreg.KinregError, match="Did you mean 'imf'"):
        kinreg.Conventions(ifm="kroupa")


def test_nested_settings_keep_their_path_and_unions_their_branches():
    assert Outer(inner=3).inner == 3
    assert Outer(inner={"radius": 2}).inner == Inner(radius=2)
    with pytest.raises(kinreg.KinregError, match=r"^Outer: inner.*radius: "):
        Outer(inner={"radius": "wide"})
    with pytest.raises(kinreg.KinregError, match=r"^Outer: built: Inner: radius: "):
        Outer(built={"radius": "wide"})


def test_a_caller_can_name_the_subject():
    with pytest.raises(kinreg.KinregError, match=r"^--set: radius: "), explained("--set"):
        Inner(radius="wide")


@pytest.mark.parametrize("subject", [Native, Native()])
def test_help_shows_a_plugins_own_settings_and_none_of_pydantics(subject):
    text = pydoc.render_doc(subject, renderer=pydoc.plaintext)
    assert "draws : default 4000" in text
    assert "Posterior draws in all" in text
    assert "fit(self" in text
    assert "model_dump" not in text
    assert len(text.splitlines()) < 200
