"""One description of a result, shown as text in a terminal and as HTML in a notebook."""

import html
from collections.abc import Sequence

import pandas as pd


def _number(value: float) -> str:
    return f"{value:.2f}" if 10 <= abs(value) < 1e7 else f"{value:.3g}"


class Readable:
    """Mix in, define `describe`, and give a dataclass `repr=False`."""

    def describe(self) -> Sequence[str | pd.DataFrame]:
        """Lines of text and small tables, in order."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n".join(
            part if isinstance(part, str) else part.to_string(float_format=_number, na_rep="–")
            for part in self.describe()
        )

    def _repr_html_(self) -> str:
        body = "\n".join(
            f"<p>{html.escape(part)}</p>"
            if isinstance(part, str)
            else part.to_html(float_format=_number, na_rep="–", border=0)
            for part in self.describe()
        )
        # These classes keep a notebook's MathJax away from a $ in a column's name.
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'
