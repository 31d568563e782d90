"""What a user says about a table's errors, limits and gaps."""

from typing import Any, Literal

from pydantic import Field, field_validator

from kinreg.options import Options


class Uncertainty(Options):
    """How far a table's inputs can be trusted. The same keywords serve fits and predictions.

    Examples
    --------
    >>> Uncertainty(errors={"log_mass": 0.1}, missing="model").missing
    'model'
    """

    errors: dict[str, float | str] = Field(default_factory=dict)
    """One standard deviation of each input named: a number, or the column that holds it."""
    upper_limits: dict[str, str] = Field(default_factory=dict)
    """For each input named, a column that is true where its value is only an upper limit. Cells
    such as `<-1.5`, and VizieR's `l_` columns, are limits without this."""
    missing: Literal["drop", "model"] = "drop"
    """Whether a galaxy that lacks an input is left out, or kept with all that it could be."""
    auxiliary: tuple[str, ...] = ()
    """Columns that help to tell what an uncertain input is, without entering the model."""

    @field_validator("errors", "upper_limits", "auxiliary", mode="before")
    @classmethod
    def _as_typed(cls, value: Any, info: Any) -> Any:
        if info.field_name == "auxiliary":
            return [value] if isinstance(value, str) else () if value is None else value
        return {} if value is None else value

    @field_validator("missing", mode="before")
    @classmethod
    def _not_placeholders(cls, value: Any) -> Any:
        if isinstance(value, list | tuple | dict | int | float):
            raise ValueError(
                'give "drop" or "model". To say which values of a column mean "no value", pass '
                'columns={"NAME": {"missing": [0]}}'
            )
        return value

    @field_validator("errors")
    @classmethod
    def _not_negative(cls, errors: dict[str, float | str]) -> dict[str, float | str]:
        for name, error in errors.items():
            if not isinstance(error, str) and error < 0:
                raise ValueError(
                    f"the error of {name!r} is negative ({error:g}). Give one standard deviation"
                )
        return errors
