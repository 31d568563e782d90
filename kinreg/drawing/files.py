"""A planned figure as the bytes of its files."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING, Any

from kinreg.drawing import style
from kinreg.drawing.canvas import SIMULATED, canvas
from kinreg.interfaces.analysis import Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Files = tuple[bytes, bytes, int, int]
"""A figure as PDF and as PNG, with the PNG's width and height."""

# TrueType, since some publishers refuse matplotlib's default Type 3 fonts.
_FONTS: dict[Any, Any] = {"pdf.fonttype": 42}


def draw(plot: Plot, simulated: bool) -> Figure:
    """The figure, marked as simulated if it is."""
    if plot.panels:
        with canvas(None, simulated, plot.panels, across=3, height=2.4) as drawing:
            plot.draw(*drawing.axes)
        return drawing.figure
    figure = plot.draw()
    texts = [text.get_text() for text in figure.texts] + [a.get_title("left") for a in figure.axes]
    if simulated and not any(SIMULATED in text for text in texts):
        figure.text(0.99, 0.99, SIMULATED, ha="right", va="top", size=7.5, color=style.GREY)
    return figure


def render(plot: Plot, simulated: bool, dpi: int) -> Files:
    """The same figure always gives the same bytes."""
    import matplotlib.style
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    pdf, png = io.BytesIO(), io.BytesIO()
    with matplotlib.style.context(["default", style.RC, _FONTS]):
        figure = draw(plot, simulated)
        figure.set_dpi(dpi)
        # Laid out once: savefig would do it again for each format, after a rehearsal.
        image = FigureCanvasAgg(figure)
        if engine := figure.get_layout_engine():
            engine.execute(figure)
            figure.set_layout_engine(None)
        image.print_png(png)
        figure.savefig(pdf, format="pdf", dpi=300, metadata={"CreationDate": None})
    return pdf.getvalue(), png.getvalue(), *image.get_width_height()
