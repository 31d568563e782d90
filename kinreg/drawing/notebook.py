"""A Figure that displays by itself."""

import io

from matplotlib.figure import Figure


class NotebookFigure(Figure):
    """Shows in a notebook even if pyplot was never imported there."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=130)
        return image.getvalue()
