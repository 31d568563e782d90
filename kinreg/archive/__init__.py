"""For surveys with an archive: downloading its tables, finding them and adding to them."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
