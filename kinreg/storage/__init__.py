"""Saved models: a file that holds numbers and text, never code."""

from kinreg.storage.archive import SUFFIX, read_model, save_model, shipped_models
from kinreg.storage.manifest import FORMAT_VERSION

__all__ = ["FORMAT_VERSION", "SUFFIX", "read_model", "save_model", "shipped_models"]


def load_model(source):  # type: ignore[no-untyped-def]
    """The old place of `kinreg.load_model`."""
    from kinreg.model.loading import load_model

    return load_model(source)
