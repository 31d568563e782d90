"""Figures for a paper. Each takes a result and optional Axes, and returns the Figure.

Without Axes a figure is sized for a journal's column or page. With them it takes their style.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
