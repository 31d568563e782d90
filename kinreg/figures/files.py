"""A figure as the bytes of its files."""

import io
from collections.abc import Callable
from typing import Any

import matplotlib.style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from kinreg.figures import style

# TrueType, since some publishers refuse matplotlib's default Type 3 fonts.
_FILES: dict[Any, Any] = {"pdf.fonttype": 42}


def render(draw: Callable[[], Figure], dpi: int) -> tuple[bytes, bytes, int, int]:
    """The figure as PDF and as PNG, with the PNG's width and height."""
    pdf, png = io.BytesIO(), io.BytesIO()
    with matplotlib.style.context(["default", style.RC, _FILES]):
        figure = draw()
        figure.set_dpi(dpi)
        # Laid out once: savefig would do it again for each format, after a rehearsal.
        canvas = FigureCanvasAgg(figure)
        figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
        figure.set_layout_engine(None)
        canvas.print_png(png)
        figure.savefig(pdf, format="pdf", dpi=300, metadata={"CreationDate": None})
    return pdf.getvalue(), png.getvalue(), *canvas.get_width_height()
