"""What may differ between a table and a model, and can only be accepted, not converted."""

from collections.abc import Collection
from typing import Any

from kinreg.catalogue import marks
from kinreg.catalogue.conventions import Conventions
from kinreg.catalogue.sample import Sample
from kinreg.errors import KinregError, suggest

_ACCEPTABLE = ("sfr_kind", "label")


def accepted(accept: Collection[str]) -> Collection[str]:
    """The mismatches that a user's `accept` names."""
    names = [accept] if isinstance(accept, str) else accept
    for name in names:
        if name not in _ACCEPTABLE:
            raise KinregError(f"accept: unknown mismatch {name!r}. {suggest(name, _ACCEPTABLE)}")
    return names


def check_labels(
    target: Conventions | Sample, trained: Conventions, accept: Collection[str] = ()
) -> tuple[str, ...]:
    """Notes on comparing a model's classes with a target's. Other definitions are refused.

    Parameters
    ----------
    target : Sample or Conventions
        A pooled Sample may hold several definitions, and each is checked.
    trained : Conventions
        The model's.
    accept : collection of str
        With "label", another definition is no error.

    Returns
    -------
    tuple of str

    Examples
    --------
    >>> check_labels(Conventions(), Conventions())
    ('Assumed that the labels are defined as those that the model was trained on.',)
    """
    if isinstance(target, Sample):
        each = (Conventions(label=label) for label in _declared(target, "label"))
        return tuple(note for one in each for note in check_labels(one, trained, accept))
    if target.label is None or trained.label is None:
        return ("Assumed that the labels are defined as those that the model was trained on.",)
    if str(target.label) == str(trained.label):
        return ()
    mismatch = f"the labels follow {target.label}, but the model was trained on {trained.label}"
    if "label" in accepted(accept):
        return (f"Accepted that {mismatch}.",)
    raise KinregError(
        f"{mismatch}. Refit the model on labels of the same definition, or compare them anyway "
        'with accept = ["label"].'
    )


def check_sfr(sample: Sample, trained: str | None, accept: Collection[str]) -> list[str]:
    """Notes on a sample's kinds of star-formation rate. One that is not a model's is refused."""
    notes, accept = [], accepted(accept)
    for own in _declared(sample, "sfr_kind"):
        mismatch = (
            f"the star-formation rates are of kind {own!r}, "
            f"but the model was trained on {trained!r}"
        )
        if own is None or trained is None:
            kind = f" ({trained})" if trained else ""
            notes.append(f"Assumed that the star-formation rates are of the model's kind{kind}.")
        elif own != trained and "sfr_kind" in accept:
            notes.append(f"Accepted that {mismatch}.")
        elif own != trained:
            raise KinregError(
                f"{mismatch}. Refit the model on the same kind, convert them by shared galaxies "
                'with kinreg.cross_calibrate, or go ahead with accept = ["sfr_kind"].'
            )
    return notes


def _declared(sample: Sample, key: str) -> list[Any]:
    return marks.declared_values(marks.read_marks(sample.table)[1], key) or [None]
