"""A study's settings: the tables of its file, the layers that override it, and its schema."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
